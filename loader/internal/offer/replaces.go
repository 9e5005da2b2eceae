package offer

import (
	"context"
	"maps"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// Under `replaces` a row counts only while the owner of its day contains it. No
// file that contains it is greater than the owner, so the row's best source tells.

// snapshots are the files under `replaces: table`.
type snapshots struct {
	all        index.Files            // as they will be once the batch is in
	oldOwners  map[string]*index.File // by Per, a file of the greatest snapshot before the batch
	handedOver []calendar.Day         // on which one that is not in the batch gains or loses the table
}

// findSnapshots finds the snapshots, and which of them gain or lose the table. It goes by the membership that each
// has on NoDay, so that one without rows is known too.
func (r *recorder) findSnapshots(ctx context.Context) (s snapshots, err error) {
	if !r.table.Snapshots {
		return s, nil
	}
	if s.all, err = index.FilesOn(ctx, r.table, []calendar.Day{table.NoDay}); err != nil {
		return s, err
	}
	isOther := func(_ int64, file *index.File) bool { return file.Replaces != config.ReplacesTable }
	maps.DeleteFunc(s.all, isOther)
	s.oldOwners = greatest(s.all, r.before)
	newOwners := greatest(s.all, r.after)
	var handing []int64
	for id, file := range s.all {
		if file.SameExport(s.oldOwners[file.Per]) != file.SameExport(newOwners[file.Per]) {
			handing = append(handing, id)
		}
	}
	maps.Copy(s.all, r.after)
	maps.DeleteFunc(s.all, isOther)
	s.handedOver, err = table.Column[calendar.Day](ctx, r.table, "days of files", handing)
	return s, err
}

// greatest returns the greatest of the files that replace each other, by Per.
func greatest(all ...index.Files) map[string]*index.File {
	found := map[string]*index.File{}
	for _, files := range all {
		for _, file := range files {
			if other := found[file.Per]; other == nil || file.Compare(other) > 0 {
				found[file.Per] = file
			}
		}
	}
	return found
}

// claimDay lets the best source of each row that is not dropped claim the day, under `replaces: days`.
func (d *dayRecord) claimDay() {
	var last int64 // best sources come in runs
	for i := range d.Rows {
		row := &d.Rows[i]
		claims := row.Size > 0 && !row.Orphaned && !row.Dropped
		if best := d.Best(row).File; claims && best != last {
			d.owners.Claim(best, d.Date)
			last = best
		}
	}
}

// updateReplaced finds the rows that come to be replaced, or return.
func (d *dayRecord) updateReplaced() {
	if d.table.ByDay {
		d.claimDay()
	}
	type claim struct {
		file    int64
		dropped bool
	}
	var known claim // of the row before, since best sources come in runs
	var replaced bool
	var lastNoted int64
	for i := range d.Rows {
		row := &d.Rows[i]
		if row.Size == 0 || row.Orphaned {
			continue
		}
		if c := (claim{d.Best(row).File, row.Dropped}); c != known {
			known = c
			replaced = d.owners.Replaced(c.file, d.Date, c.dropped)
		}
		if row.Replaced == replaced {
			continue
		}
		row.Replaced = replaced
		if !d.changes[i].Has(Added) {
			d.changes[i] |= Flipped
		}
		if replaced && known.file != lastNoted {
			d.noteReplaced(known.file)
			lastNoted = known.file
		}
	}
}
