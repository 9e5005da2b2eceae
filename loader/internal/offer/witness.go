package offer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/evidence"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// This file tells the evidence.Witness what Offer knows, so that the caller can decide whether to hold a
// doubtful file. Nothing in it changes a record.

// share is the files of an export that agree on replaces_per.
type share struct{ export, per int32 }

func (r *recorder) shareOf(file int64) share { return share{r.order[file].Export, r.order[file].Per} }

// introduce tells the witness of the staged files, under `replaces`.
func (r *recorder) introduce(s snapshots) {
	starts := map[share]evidence.Start{}
	for id, file := range r.Staged.Files {
		if file.Former {
			continue
		}
		if file.Replaces != "" {
			r.Witness.Enter(file.File)
		}
		if file.Replaces != config.ReplacesDays || r.partial[file.Delivery] {
			continue
		}
		for day, rows := range file.Days {
			start, found := starts[r.shareOf(id)]
			isEarliest := !found || day < start.Day
			if rows.Rows > 0 && isEarliest {
				starts[r.shareOf(id)] = evidence.Start{File: file.File, Day: day, NewestFirst: file.FirstRowDay > day}
			}
		}
	}
	r.Witness.Starts = slices.Collect(maps.Values(starts))
	r.followSnapshots(s)
}

// exportsByPer groups the files into their exports, the greatest first, for each value of index.File.Per.
func exportsByPer(files index.Files) map[string][][]int64 {
	exports := map[string][][]int64{}
	previous := map[string]*index.File{}
	for _, file := range slices.Backward(files.Sorted()) {
		all := exports[file.Per]
		if !file.SameExport(previous[file.Per]) {
			all = append(all, nil)
		}
		last := len(all) - 1
		all[last] = append(all[last], file.ID)
		exports[file.Per] = all
		previous[file.Per] = file
	}
	return exports
}

// followSnapshots has the witness compare the greatest snapshot with the one before it, if the batch brings either.
func (r *recorder) followSnapshots(s snapshots) {
	isStagedWhole := func(export []int64) bool {
		file := r.Staged.Files[export[0]]
		return file != nil && !r.partial[file.Delivery]
	}
	for per, all := range exportsByPer(s.all) {
		greatest := all[0]
		bringsGreatest := isStagedWhole(greatest)
		oldOwner := cmp.Or(s.oldOwners[per], &index.File{})
		if bringsGreatest && s.all[greatest[0]].Name() == oldOwner.Name() { // it overwrites the owner
			r.Witness.Follow(greatest, nil, oldOwner.ID)
			continue
		}
		if len(all) == 1 {
			continue
		}
		second := all[1]
		bringsSecond := isStagedWhole(second)
		switch {
		case bringsGreatest && bringsSecond:
			r.Witness.Follow(greatest, second, oldOwner.ID)
		case bringsGreatest:
			r.Witness.Follow(greatest, second, 0)
			if !s.all[second[0]].SameExport(oldOwner) { // its rows were replaced before the batch
				r.Witness.SeeksReplaced = true
			}
		case bringsSecond && len(all) == 2:
			r.Witness.Follow(greatest, second, 0)
		}
	}
}

// noteMeeting tells the witness that a file has a row in common with its best source so far, and with the table if
// it is visible. The file is about to join the row.
func (d *dayRecord) noteMeeting(row *index.Row, file int64) {
	if !row.Orphaned {
		d.Witness.Meet(file, d.Best(row).File)
	}
	if row.Visible > 0 {
		d.Witness.Meet(file, evidence.Visible)
	}
}

// noteOverlaps counts the staged rows that a stored or a lesser file has too. In
// a table whose files share no rows, those are duplicates.
func (d *dayRecord) noteOverlaps(duplicates [][]int32) {
	for _, identical := range duplicates {
		var first index.Place // in a file that is not staged, or else the least
		isStored := false
		for _, number := range identical {
			best := d.Best(&d.Rows[number])
			switch {
			case d.Rows[number].Orphaned || isStored:
			case !d.changes[number].Has(Joined):
				first = best
				isStored = true
			case first.File == 0 || d.order.Compare(best, first) < 0:
				first = best
			}
		}
		for _, number := range identical {
			row := &d.Rows[number]
			if d.changes[number].Has(Joined) && !d.order.SameExport(d.Best(row), first) {
				d.Witness.NoteOverlap(d.Best(row).File, first.File, int64(row.Size))
			}
		}
	}
}

// noteReplaced notes that a file's differing rows give way to the owner of the day.
func (d *dayRecord) noteReplaced(file int64) {
	d.Witness.NoteContest(index.Place{File: d.owners.Owner(file, d.Date)}, index.Place{File: file}, evidence.Replacement)
}

// noteLosers tells the witness of the staged files that do not own the day, unless they have just the rows of its
// owner.
func (d *dayRecord) noteLosers(files []matchedFile) {
	lacking := map[share]int{} // how many of the owner's rows each lacks; negative if it has others
	var countedFor []int32     // by number, the last export that had the row
	owned := sync.OnceValue(d.rowsThatCount)
	for _, file := range files {
		if !d.owners.Replaced(file.ID, d.Date, false) {
			continue
		}
		if countedFor == nil {
			countedFor = make([]int32, len(d.Rows))
		}
		s := d.shareOf(file.ID)
		lacks, counted := lacking[s]
		if !counted {
			lacks = owned()[s.per]
		}
		for m := range file.matches() {
			switch row := &d.Rows[m.number]; {
			case row.Dropped:
			case row.Replaced:
				lacks = -1
			case countedFor[m.number] != s.export: // with one row per key, it may have the row on several lines
				countedFor[m.number] = s.export
				lacks--
			}
		}
		lacking[s] = lacks
	}
	for _, file := range files {
		if lacking[d.shareOf(file.ID)] != 0 && file.Days[d.Date].Rows > 0 {
			d.noteReplaced(file.ID)
		}
	}
}

// rowsThatCount counts the rows that each owner of the day has, by its Standing.Per.
func (d *dayRecord) rowsThatCount() map[int32]int {
	byPer := map[int32]int{}
	perOf := index.MemoLast(func(file int64) int32 { return d.order[file].Per })
	for i := range d.Rows {
		if row := &d.Rows[i]; row.Size > 0 && row.MayBeVisible() {
			byPer[perOf(d.Best(row).File)]++
		}
	}
	return byPer
}

// noteLosingSnapshots tells the witness of the staged snapshots that do not get the table. One that lacks a day of
// the owner is known to differ from it.
func (r *recorder) noteLosingSnapshots(ctx context.Context) error {
	if !r.table.Snapshots {
		return nil
	}
	has := map[share]map[calendar.Day]bool{}
	for id, file := range r.Staged.Files {
		s := r.shareOf(id)
		if has[s] == nil {
			has[s] = map[calendar.Day]bool{}
		}
		for day := range file.Days {
			has[s][day] = true
		}
	}
	ownersDays := map[int64][]calendar.Day{}
	for id := range r.Staged.Files {
		if !r.owners.Replaced(id, table.NoDay, false) {
			continue
		}
		owner := r.owners.Owner(id, table.NoDay)
		r.Witness.LosingSnapshots[id] = owner
		if ownersDays[owner] == nil {
			isOther := func(file int64) bool { return r.shareOf(file) != r.shareOf(owner) }
			parts := slices.DeleteFunc(slices.Collect(maps.Keys(r.order)), isOther)
			days, err := table.Column[calendar.Day](ctx, r.table, "days of files", parts)
			if err != nil {
				return err
			}
			ownersDays[owner] = days
		}
		if slices.ContainsFunc(ownersDays[owner], func(day calendar.Day) bool { return !has[r.shareOf(id)][day] }) {
			r.Witness.NoteContest(index.Place{File: owner}, index.Place{File: id}, evidence.Replacement)
		}
	}
	return nil
}
