package offer

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/evidence"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// This file shows the witness what Offer knows. Nothing in it changes a record.

// share is the files of a unit that agree on replaces_per.
type share struct{ unit, per int32 }

func (r *recorder) shareOf(file int64) share { return share{r.order[file].Unit, r.order[file].Per} }

// introduce tells the witness of the staged files, under `replaces`.
func (r *recorder) introduce(snapshots map[int64]stored.Holder) {
	if r.table.Config.Replaces == "" {
		return
	}
	starts := map[share]evidence.Start{}
	for id, file := range r.Staged.Files {
		r.Witness.Enter(file.Holder)
		if !r.table.ByDay || r.partial[file.Delivery] {
			continue
		}
		for day, rows := range file.Days {
			if start, found := starts[r.shareOf(id)]; rows.Rows > 0 && (!found || day < start.Day) {
				starts[r.shareOf(id)] = evidence.Start{Holder: file.Holder, Day: day, NewestFirst: file.TopDay > day}
			}
		}
	}
	r.Starts = slices.Collect(maps.Values(starts))
	r.followSnapshots(snapshots)
}

// followSnapshots pairs the greatest snapshot with the one before it, if either is new beside the other.
func (r *recorder) followSnapshots(snapshots map[int64]stored.Holder) {
	units := map[string][][]int64{} // by replaces_per, the greatest first
	for _, h := range slices.Backward(slices.SortedFunc(maps.Values(snapshots), stored.Holder.Compare)) {
		at := len(units[h.Per]) - 1
		if at >= 0 && h.SameUnit(snapshots[units[h.Per][at][0]]) {
			units[h.Per][at] = append(units[h.Per][at], h.File)
		} else {
			units[h.Per] = append(units[h.Per], []int64{h.File})
		}
	}
	stagedWhole := func(unit []int64) bool {
		file := r.Staged.Files[unit[0]]
		return file != nil && !r.partial[file.Delivery]
	}
	for per, all := range units {
		greatest, former := all[0], r.ownedBefore[per]
		switch {
		case stagedWhole(greatest) && snapshots[greatest[0]].SameUnit(former):
			r.Witness.Follow(greatest, nil, former.File)
		case len(all) == 1:
		case stagedWhole(greatest) && stagedWhole(all[1]):
			r.Witness.Follow(greatest, all[1], former.File)
		case stagedWhole(greatest), len(all) == 2 && stagedWhole(all[1]):
			r.Witness.Follow(greatest, all[1], 0)
		}
	}
}

// noteMeeting is for a row that is about to gain a holder.
func (d *dayRecord) noteMeeting(row *stored.Row, file int64) {
	d.Witness.Meet(file, row.Top.File)
	if row.Where == stored.Shown {
		d.Witness.Meet(file, evidence.Shown)
	}
}

// noteOverlaps counts the staged rows that a stored or a lesser file has too. In
// a table that keeps no rows, each of those is a stored row of its own.
func (d *dayRecord) noteOverlaps(m *matcher) {
	for _, identical := range m.identicalRows() {
		var first stored.Place // of a file that is not staged, or else the least
		isStored := false
		for _, number := range identical {
			row := &d.Rows[number]
			switch {
			case !row.Held() || isStored:
			case row.Offers == 0:
				first, isStored = row.Top, true
			case first.File == 0 || d.order.Compare(row.Top, first) < 0:
				first = row.Top
			}
		}
		for _, number := range identical {
			if row := &d.Rows[number]; row.Offers > 0 && !d.order.SameUnit(row.Top, first) {
				d.Witness.NoteOverlap(row.Top.File, first.File)
			}
		}
	}
}

// noteReplaced notes that a file's differing rows give way to the owner of the day.
func (d *dayRecord) noteReplaced(file int64) {
	d.Witness.NoteContest(stored.Place{File: d.owners.Owner(file, d.Date)}, stored.Place{File: file}, evidence.Replacement)
}

// noteLosers is for the staged files that do not own the day, unless they have just the rows of its owner.
func (d *dayRecord) noteLosers(files []*markedFile) {
	lacking := map[share]int{} // how many of the owner's rows each lacks; negative if it has others
	owned := sync.OnceValue(d.rowsThatCount)
	for _, file := range files {
		if !d.owners.Replaced(file.id, d.Date, false) {
			continue
		}
		s := d.shareOf(file.id)
		if _, counted := lacking[s]; !counted {
			lacking[s] = owned()[s.per]
		}
		for _, entry := range file.entries {
			switch row := &d.Rows[entry.Number]; {
			case row.Dropped:
			case row.Replaced:
				lacking[s] = -1
			default:
				lacking[s]--
			}
		}
	}
	for _, file := range files {
		if lacking[d.shareOf(file.id)] != 0 && file.Days[d.Date].Rows > 0 {
			d.noteReplaced(file.id)
		}
	}
}

// rowsThatCount counts those of each owner, by replaces_per.
func (d *dayRecord) rowsThatCount() map[int32]int {
	byTop := map[int64]int{}
	for i := range d.Rows {
		if row := &d.Rows[i]; row.Held() && !row.Dropped && !row.Replaced {
			byTop[row.Top.File]++
		}
	}
	byPer := map[int32]int{}
	for file, rows := range byTop {
		byPer[d.order[file].Per] += rows
	}
	return byPer
}

// noteLosingSnapshots notes the staged ones that do not get the table. One that lacks a day of the greatest differs from it.
func (r *recorder) noteLosingSnapshots(ctx context.Context) error {
	if r.table.Config.Replaces != config.ReplacesTable {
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
		r.Witness.Superseded[id] = owner
		if ownersDays[owner] == nil {
			parts := slices.DeleteFunc(slices.Collect(maps.Keys(r.order)), func(file int64) bool { return r.shareOf(file) != r.shareOf(owner) })
			days, err := table.Column[calendar.Day](ctx, r.table, "days of holders", parts)
			if err != nil {
				return err
			}
			ownersDays[owner] = days
		}
		if slices.ContainsFunc(ownersDays[owner], func(day calendar.Day) bool { return !has[r.shareOf(id)][day] }) {
			r.Witness.NoteContest(stored.Place{File: owner}, stored.Place{File: id}, evidence.Replacement)
		}
	}
	return nil
}
