package rank

import (
	"context"

	"github.com/orderly/orderly/loader/internal/months"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// identify finds the stored row that each rival of a day is a copy of.
func (c *contest) identify(ctx context.Context, day *stored.Day, rivals []*rival) error {
	numberStaged(c.Copies[day.Date], day, rivals)
	if err := numberShown(ctx, c.table, c.Days, c.Staged.Months, day, rivals); err != nil {
		return err
	}
	for _, r := range rivals {
		known := 0 <= r.number && int(r.number) < len(day.Rows)
		if r.where != stored.Staged {
			if !known || day.Rows[r.number].Where != r.where || day.Rows[r.number].TID != 0 {
				c.moves.deleteUnknown(r) // put there, or moved there, by hand
				continue
			}
			day.Rows[r.number].TID = r.tid
		} else if !known {
			continue
		}
		row := &day.Rows[r.number]
		if r.competes = row.Held() && !row.Ranked && (r.where == stored.Staged || !row.Refresh); r.competes {
			row.Ranked, r.shownAs, r.offeredBy = true, row.Label, c.Offerers[row.Offerer]
			r.Place, r.Dropped, r.Replaced = row.Top, row.Dropped, row.Replaced
		}
	}
	return nil
}

// stagedAs returns the label by which statements find a staged row.
func stagedAs(c stored.Copy) stored.Place { return stored.Place{File: c.File, Line: c.ID} }

// numberStaged numbers the rivals of a day that are staged.
func numberStaged(copies []*stored.Copies, day *stored.Day, rivals []*rival) {
	staged := map[stored.Place]*rival{}
	for _, r := range rivals {
		if r.where == stored.Staged {
			staged[r.label], r.number = r, stored.NoNumber
		}
	}
	for _, h := range copies {
		for number, c := range h.Rows(len(day.Rows)) {
			if r := staged[stagedAs(c)]; r != nil {
				r.number = number
			}
		}
	}
}

// numberShown numbers the rivals of a day that are in the table.
func numberShown(ctx context.Context, t table.Table, days *stored.Days, attached months.Set, day *stored.Day, rivals []*rival) error {
	month := attached[day.Date.Month()]
	var shown []*rival
	var labels []stored.Place
	for _, r := range rivals {
		if r.where == stored.Shown {
			if r.number = stored.NoNumber; month != nil && r.in == month.Start {
				shown, labels = append(shown, r), append(labels, r.label)
			}
		}
	}
	if len(shown) == 0 {
		return nil
	}
	found, err := days.Find(ctx, day, month.Rows(t), labels)
	for _, r := range shown {
		r.number = found.Number(r.label, r.tid)
	}
	return err
}
