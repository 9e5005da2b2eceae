package model

import (
	"slices"
	"strings"
)

// This file is the model of undo. It remembers no former content. It writes down
// all that happens, and plays that again from the start without what is undone.

// undoneLoad is the reason for which content is held after an undo.
const undoneLoad Doubt = "undone"

// Load names what one run has brought of one file or delivery.
type Load struct {
	Run  int64
	Name string // with its mount
}

// Number says which run has made the loads that have no number yet.
func (t *Table) Number(run int64) {
	t.alterLoads(func(l *load) {
		if l.Run == 0 {
			l.Run = run
		}
	})
}

// alterLoads calls alter on a copy of each load, so that copies of the table stay as they are.
func (t *Table) alterLoads(alter func(*load)) {
	t.events = slices.Clone(t.events)
	for i, e := range t.events {
		if e.load != nil {
			t.events[i].load = new(*e.load)
			alter(t.events[i].load)
		}
	}
}

// Loads returns those that can be undone, the oldest of each source first.
func (u Union) Loads() (loads []Load) {
	for _, t := range u {
		for _, e := range t.events {
			if e.load != nil && !e.load.isUndone {
				loads = append(loads, Load{e.load.Run, t.Mount + e.load.Name})
			}
		}
	}
	return loads
}

// Undo makes the table what it would be if the loads had never happened.
func (u Union) Undo(loads []Load) {
	for i := range u {
		t := &u[i]
		t.alterLoads(func(l *load) {
			l.isUndone = l.isUndone || slices.Contains(loads, Load{l.Run, t.Mount + l.Name})
		})
		t.Contents = t.replayed().Contents
		t.forgetTimes(loads)
	}
}

// forgetTimes clears the times of the parts of each delivery whose last rewrite is undone.
// The parts in the source then look written again, as they did before that rewrite loaded.
func (t *Table) forgetTimes(undone []Load) {
	hasLater := map[string]bool{}
	for _, e := range slices.Backward(t.events) {
		if e.load == nil {
			continue
		}
		name := e.load.Name
		if e.load.rewrote && !hasLater[name] && slices.Contains(undone, Load{e.load.Run, t.Mount + name}) {
			parts := t.members(name)
			for i := range parts {
				parts[i].Time = 0
			}
			t.refresh(parts)
			t.note(event{reread: parts})
		}
		hasLater[name] = hasLater[name] || !e.load.isUndone
	}
}

// replayed returns the table that the events make, without the loads that are undone.
func (t Table) replayed() Table {
	again := Table{Rules: t.Rules}
	again.Erasures = nil
	for _, e := range t.events {
		switch {
		case e.erasure != nil:
			again = again.erased(*e.erasure)
		case e.removed != nil:
			again.drop(e.removed)
		case e.load == nil:
			again.refresh(e.reread)
		case e.load.isUndone:
			again.skip(*e.load)
		default:
			again.repeat(*e.load)
		}
	}
	return again
}

// refresh updates the parts that the table has with that content.
func (t *Table) refresh(parts []Content) {
	for _, part := range parts {
		if t.hasLoaded(part) {
			t.store(part)
		}
	}
}

// skip passes over an undone load. Under `on_overwrite: accumulate`, the contents that it overwrote still become former ones.
func (t *Table) skip(l load) {
	t.refresh(l.unchanged)
	for _, part := range l.brought {
		if _, loaded := t.content(part.Path); loaded && t.Accumulates {
			t.age(part.Path)
		}
	}
}

// repeat makes a load again. One that rewrote its delivery brings all of that.
func (t *Table) repeat(l load) {
	t.drop(func(c Content) bool {
		isMoved := slices.ContainsFunc(l.moved, func(old Content) bool { return old.Path == c.Path && old.Text == c.Text })
		isLeftBehind := l.rewrote && c.Unit == l.Name && !slices.Contains(l.members, c.Path)
		return c.Former == 0 && (isMoved || isLeftBehind)
	})
	t.refresh(l.unchanged)
	parts := l.brought
	if l.rewrote {
		parts = slices.Concat(parts, l.unchanged)
	}
	for _, part := range parts {
		t.store(part)
	}
}

// Hold says which files and deliveries are held as undone, by their mounted names.
func (t *Table) Hold(names []string) {
	t.undone = nil
	for _, name := range names {
		if within, isInside := strings.CutPrefix(name, t.Mount); isInside {
			t.undone = append(t.undone, within)
		}
	}
}

// Names returns the mounted names of all files and deliveries.
func (t Table) Names(s Source) (names []string) {
	for name := range t.units(t.Seen(s)) {
		names = append(names, t.Mount+name)
	}
	slices.Sort(names)
	return names
}
