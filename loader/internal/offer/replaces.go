package offer

import (
	"context"
	"maps"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// Under `replaces` a row counts only while the owner of its day holds it. No
// holder is greater than the owner, so the row's top tells.

// snapshots returns those that there will be, and the days on which one that is
// not in the batch gains or loses the table. Every snapshot has a holding on
// NoDay, so that one without rows is known too.
func (r *recorder) snapshots(ctx context.Context) (after map[int64]stored.Holder, days []calendar.Day, err error) {
	if r.table.Config.Replaces != config.ReplacesTable {
		return nil, nil, nil
	}
	others, err := stored.Holders(ctx, r.table, []calendar.Day{table.NoDay})
	if err != nil {
		return nil, nil, err
	}
	was, is := greatest(others, r.before), greatest(others, r.after)
	r.ownedBefore = was
	var files []int64
	for id, h := range others {
		if h.SameUnit(was[h.Per]) != h.SameUnit(is[h.Per]) {
			files = append(files, id)
		}
	}
	maps.Copy(others, r.after)
	days, err = table.Column[calendar.Day](ctx, r.table, "days of holders", files)
	return others, days, err
}

// greatest returns the greatest of the files that replace each other, by Per.
func greatest(all ...map[int64]stored.Holder) map[string]stored.Holder {
	found := map[string]stored.Holder{}
	for _, holders := range all {
		for _, h := range holders {
			if h.Compare(found[h.Per]) > 0 {
				found[h.Per] = h
			}
		}
	}
	return found
}

// markReplaced touches the rows that come to be replaced, or return.
func (d *dayRecord) markReplaced() {
	var last int64 // tops come in runs
	if d.table.ByDay {
		for i := range d.Rows {
			if row := &d.Rows[i]; row.Top.File != last && row.Held() && !row.Dropped {
				last = row.Top.File
				d.owners.Claim(last, d.Date)
			}
		}
	}
	var dropped, replaced bool
	var noted int64
	last = 0
	for i := range d.Rows {
		row := &d.Rows[i]
		if !row.Held() {
			continue
		}
		if row.Top.File != last || row.Dropped != dropped {
			last, dropped = row.Top.File, row.Dropped
			replaced = d.owners.Replaced(last, d.Date, dropped)
		}
		d.touched[i] = d.touched[i] || row.Replaced != replaced && row.Where != stored.Staged
		if replaced && !row.Replaced && last != noted {
			noted = last
			d.noteReplaced(last)
		}
		row.Replaced = replaced
	}
}
