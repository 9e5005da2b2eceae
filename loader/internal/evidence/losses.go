package evidence

import (
	"cmp"
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// Outcome is a day whose rows are still visible as they were, and what is to become of them.
type Outcome struct {
	*index.Day
	Fates []Fate // by number
	Keyed bool
}

// Fate is what becomes of one stored row. Both fields count its rows, of which only `each` gives it several.
type Fate struct {
	Visible int32 // those that the table is to have
	Staying int32 // those whose key was ranked, and is to have some row in the table
}

// lost counts the visible rows whose order is about to leave the table. Without
// a key, that cannot be told from a change to it.
func (o Outcome) lost(number int32) int32 {
	fate := o.Fates[number]
	return max(o.Rows[number].Visible-max(fate.Visible, fate.Staying), 0)
}

func (o Outcome) count(into *Orders, number int32, rows int32) {
	row := &o.Rows[number]
	weight := 1.0
	if row.Siblings > 1 {
		weight /= float64(row.Siblings)
	}
	lost := o.lost(number)
	outgoing := lost
	if o.Keyed && row.Orphaned && !row.Replaced { // versions that had lost go with their order
		outgoing = max(row.Size-o.Fates[number].Staying, 0)
	}
	into.Rows += int64(rows)
	into.Weight += weight * float64(rows)
	into.Outgoing += weight * float64(outgoing)
	into.Lost += weight * float64(lost)
}

// NoteDay counts what becomes of the rows of a day, while the table is still unchanged.
// files has all that contain them or did, and withdrawn the memberships that have ended.
func (w *Witness) NoteDay(ctx context.Context, t table.Table, o Outcome, files index.Files, withdrawn []index.Membership) error {
	w.noteWithdrawn(o, withdrawn)
	if len(w.shares) == 0 {
		return nil
	}
	perOf := func(file int64) string { return cmp.Or(files[file], &index.File{}).Per }
	w.noteShares(o, perOf)
	for _, start := range w.Starts {
		if start.Day != o.Date {
			continue
		}
		if err := w.noteCut(ctx, t, o, start, perOf); err != nil {
			return err
		}
	}
	return nil
}

func (w *Witness) noteWithdrawn(o Outcome, withdrawn []index.Membership) {
	if len(withdrawn) == 0 {
		return
	}
	countedFor := make([]int32, len(o.Rows)) // with one row per key, a file may have a row on several lines
	for i, m := range withdrawn {
		var orders Orders
		for number := range m.Rows(len(o.Rows)) {
			if row := &o.Rows[number]; !row.Dropped && countedFor[number] != int32(i+1) {
				countedFor[number] = int32(i + 1)
				o.count(&orders, number, row.Size)
			}
		}
		if orders.Rows == 0 {
			continue
		}
		if w.Withdrawn[m.ID] == nil {
			w.Withdrawn[m.ID] = map[calendar.Day]Orders{}
		}
		w.Withdrawn[m.ID][o.Date] = orders
	}
}

// Enter adds a staged file to the share of those that have its values for replaces_per.
func (w *Witness) Enter(file *index.File) {
	if w.shares[file.Per] == nil {
		w.shares[file.Per] = &Share{Days: map[calendar.Day]Orders{}}
		w.Shares = append(w.Shares, w.shares[file.Per])
	}
	w.shares[file.Per].Files = append(w.shares[file.Per].Files, file.ID)
}

// noteShares counts what becomes of each share's rows.
func (w *Witness) noteShares(o Outcome, perOf func(file int64) string) {
	type counts struct {
		before Orders
		after  int64
	}
	byPer := map[string]*counts{}
	countsOf := index.MemoLast(func(file int64) *counts {
		per := perOf(file)
		if byPer[per] == nil {
			byPer[per] = &counts{}
		}
		return byPer[per]
	})
	for number := range o.Rows {
		row := &o.Rows[number]
		after := o.Fates[number].Visible
		if row.Visible == 0 && after == 0 {
			continue
		}
		c := countsOf(o.Best(row).File)
		c.after += int64(after)
		if row.Visible > 0 {
			o.count(&c.before, int32(number), row.Visible)
		}
	}
	for per, c := range byPer {
		if !o.Keyed {
			c.before.Lost = float64(max(c.before.Rows-c.after, 0))
			c.before.Outgoing = c.before.Lost
		}
		w.RowsBefore[o.Date] += c.before.Rows
		if share := w.shares[per]; share != nil && c.before.Rows > 0 {
			share.Days[o.Date] = c.before
		}
	}
}
