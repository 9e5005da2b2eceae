package model

import (
	"slices"
	"strings"
)

// This file is the model of undo. It remembers no former content. It writes down
// all that happens, and plays that again from the start without what is undone.

// Undone is the reason for which content is held after an undo.
const Undone Doubt = "undone"

// event is one thing that has happened to the contents.
type event struct {
	load    *load
	reread  []Content // parts that were looked at, and had not changed
	removed func(Content) bool
	erasure *Erasure
}

// load is the new content of one file or delivery.
type load struct {
	Load
	brought   []Content
	unchanged []Content
	moved     []Content // whose place it took
	rewrote   bool
	members   []string // the paths of the delivery once it had loaded
	isUndone  bool
}

// Load names what one run has brought of one file or delivery.
type Load struct {
	Run  int64
	Name string // with its mount
}

func (t *Table) note(e event) { t.events = append(slices.Clip(t.events), e) }

// remove drops contents for good, so that no undo brings back them or what they replaced.
func (t *Table) remove(goes func(Content) bool) {
	before := t.Contents
	t.drop(goes)
	t.noteRemoval(before, goes)
}

// noteRemoval also ends the earlier parts of a delivery of which nothing is left.
func (t *Table) noteRemoval(before []Content, goes func(Content) bool) {
	emptied := map[string]bool{}
	for _, c := range before {
		emptied[c.Unit] = emptied[c.Unit] || t.delivers() && goes(c) && len(t.members(c.Unit)) == 0
	}
	t.note(event{removed: func(c Content) bool { return goes(c) || emptied[c.Unit] }})
}

// make applies a change, and writes it down.
func (t *Table) make(c change) {
	before := *t
	*t = t.with(c)
	l := load{Load: Load{Name: c.name}, rewrote: c.rewritten || t.Delivery.Listed}
	for _, part := range c.parts {
		if old, loaded := before.content(part.Path); loaded && old.Text == part.Text {
			l.unchanged = append(l.unchanged, part)
		} else {
			l.brought = append(l.brought, part)
		}
	}
	for _, member := range t.members(c.name) {
		l.members = append(l.members, member.Path)
	}
	var gone []string
	if !c.rewritten {
		gone = c.going
	}
	for _, path := range c.moved {
		if old, loaded := before.content(path); t.Removes && !slices.Contains(c.going, path) {
			gone = append(slices.Clip(gone), path)
		} else if loaded {
			l.moved = append(l.moved, old)
		}
	}
	if leavesBehind := c.rewritten && len(c.going) > 0; c.novel || leavesBehind {
		t.note(event{load: &l})
	} else {
		t.note(event{reread: c.parts})
	}
	if len(gone) > 0 {
		t.noteRemoval(before.Contents, func(old Content) bool { return slices.Contains(gone, old.Path) })
	}
}

// Number says which run has made the loads that have no number yet.
func (t *Table) Number(run int64) {
	t.alterLoads(func(l *load) {
		if l.Run == 0 {
			l.Run = run
		}
	})
}

// alterLoads leaves copies of the table as they are.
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

// Undo has the table be as if the loads had never been.
func (u Union) Undo(loads []Load) {
	for i := range u {
		t := &u[i]
		t.alterLoads(func(l *load) {
			l.isUndone = l.isUndone || slices.Contains(loads, Load{l.Run, t.Mount + l.Name})
		})
		t.Contents = t.replayed().Contents
		t.unwrite(loads)
	}
}

// unwrite has the parts of a delivery whose last rewrite is undone look written again, as they did before it loaded.
func (t *Table) unwrite(undone []Load) {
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
		if old, loaded := t.content(part.Path); loaded && old.Text == part.Text {
			t.store(part)
		}
	}
}

// skip passes over a load. A content that accumulates has still ceased to be its path's present one.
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
