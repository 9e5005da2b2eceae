package model

import (
	"maps"
	"slices"
)

// Paths is a set of files.
type Paths map[string]bool

// Step is one batch, for working out how much it may write: the files before and after it, and those that it loaded.
type Step struct {
	Mode          Mode
	Undated       bool
	Before, After Files
	Loaded        Paths
}

// Writes are what a batch does to the table.
type Writes struct {
	Inserted int64
	Days     []string // on which a row came or went, in order
}

// Covers reports whether w writes as many rows as other, and on all its days.
func (w Writes) Covers(other Writes) bool {
	return w.Inserted >= other.Inserted && !slices.ContainsFunc(other.Days, func(day string) bool { return !slices.Contains(w.Days, day) })
}

// anywhere is the identity of a row that may pass from one file to another, as it does when a file is moved.
func anywhere(p placed) identity { return identity{Row: p.Row} }

// Least is what has to be written: the difference, and the rows won by a
// loaded file whose manifest entry was cleared.
func (s Step) Least(cleared Paths) Writes {
	return s.writes(anywhere, func(p placed) bool { return cleared[p.path] && s.Loaded[p.path] })
}

// Most is what may be written: the difference, and the orders that a cleared
// file has a part in.
func (s Step) Most(cleared Paths) Writes {
	return s.writes(identify, func(p placed) bool {
		for path := range cleared {
			sharesOrder := hasOrder(s.Before[path], p.ID) || hasOrder(s.After[path], p.ID)
			if path == p.path || s.Mode != NoKey && sharesOrder {
				return true
			}
		}
		return false
	})
}

// writes is the difference between the visible rows before and after. A row for which again is true counts as written even if it stays.
func (s Step) writes(identify func(placed) identity, again func(placed) bool) (w Writes) {
	rules := Rules{Mode: s.Mode, Undated: s.Undated}
	before, after := s.Before.Under(rules), s.After.Under(rules)
	left := count(before.visible(), identify)
	days := map[string]bool{}
	for _, p := range after.visible() {
		if id := identify(p); left[id] > 0 && !again(p) {
			left[id]--
		} else {
			w.Inserted++
			days[p.day] = true
		}
	}
	for id, copies := range left {
		if copies > 0 {
			days[rules.dayOf(id.Row)] = true
		}
	}
	w.Days = slices.Sorted(maps.Keys(days))
	return w
}

// Unchanged bounds the rows of loaded files that end up in the table without
// being inserted for them. A row that was not stored before must have been
// inserted for one of them; a superseded row that returns need not.
func (s Step) Unchanged(inserted int64) (least, most int64) {
	visible := s.After.Table(s.Mode).visible()
	ofLoadedFiles := s.countOfLoadedFiles(visible)
	return ofLoadedFiles - inserted, ofLoadedFiles - s.countNew(visible)
}

// countOfLoadedFiles counts the visible rows that each loaded file contains, and adds them up.
func (s Step) countOfLoadedFiles(visible []placed) (total int64) {
	table := count(visible, identify)
	for path, rows := range s.After {
		if !s.Loaded[path] {
			continue
		}
		file := Files{path: rows}.Table(s.Mode)
		for id, copies := range file.alone().storedCopies() {
			total += min(copies, table[id])
		}
	}
	return total
}

// countNew counts the visible rows that were not stored for any file before the step.
func (s Step) countNew(visible []placed) (total int64) {
	stored := bag{}
	for id, copies := range s.Before.Table(s.Mode).alone().storedCopies() {
		stored[identity{Row: id.Row}] += copies
	}
	for id, copies := range count(visible, anywhere) {
		total += max(0, copies-stored[id])
	}
	return total
}
