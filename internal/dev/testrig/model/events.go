package model

import "slices"

// This file writes down all that happens to a table, so that an undo can play it again.

// event is one thing that has happened to the contents. At most one field is set.
type event struct {
	load    *load
	reread  []Content // parts that were looked at, and had not changed
	removed func(Content) bool
	erasure *Erasure
}

// load is the new content of one file or delivery.
type load struct {
	Load
	brought   []Content // the parts that were new or had changed
	unchanged []Content
	moved     []Content // whose place it took
	rewrote   bool      // it stands for the whole delivery, and not only for the parts that it brought
	members   []string  // the paths of the delivery once it had loaded
	isUndone  bool
}

func (t *Table) note(e event) { t.events = append(slices.Clip(t.events), e) }

// remove drops contents for good, so that no undo brings back them or what they replaced.
func (t *Table) remove(goes func(Content) bool) {
	before := t.Contents
	t.drop(goes)
	t.noteRemoval(before, goes)
}

// noteRemoval writes down that contents went. If nothing is left of a delivery, no undo brings back its earlier parts either.
func (t *Table) noteRemoval(before []Content, goes func(Content) bool) {
	emptied := map[string]bool{}
	for _, c := range before {
		if t.delivers() && goes(c) && len(t.members(c.Unit)) == 0 {
			emptied[c.Unit] = true
		}
	}
	t.note(event{removed: func(c Content) bool { return goes(c) || emptied[c.Unit] }})
}

// commit applies a change, and writes it down.
func (t *Table) commit(c change) {
	before := *t
	*t = t.with(c)
	if c.novel || c.leavesPartsBehind() {
		t.note(event{load: before.loadOf(c, t.members(c.name))})
	} else {
		t.note(event{reread: c.parts})
	}
	if paths := t.removedForGood(c); len(paths) > 0 {
		t.noteRemoval(before.Contents, func(old Content) bool { return slices.Contains(paths, old.Path) })
	}
}

// loadOf describes a change to this table, after which its file or delivery has these members.
func (t Table) loadOf(c change, members []Content) *load {
	l := &load{Load: Load{Name: c.name}, rewrote: c.rewritten || t.Delivery.Listed}
	for _, part := range c.parts {
		if t.hasLoaded(part) {
			l.unchanged = append(l.unchanged, part)
		} else {
			l.brought = append(l.brought, part)
		}
	}
	for _, member := range members {
		l.members = append(l.members, member.Path)
	}
	for _, path := range c.moved {
		if old, loaded := t.content(path); loaded && !t.removesMoved(c, path) {
			l.moved = append(l.moved, old)
		}
	}
	return l
}

// removedForGood returns the paths that `on_delete: remove` takes in the course of a change. No undo brings them back.
func (t Table) removedForGood(c change) (paths []string) {
	if !c.rewritten {
		paths = slices.Clone(c.going)
	}
	for _, path := range c.moved {
		if t.removesMoved(c, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// removesMoved reports whether the old path of a moved file would have been removed even without the move.
func (r Rules) removesMoved(c change, path string) bool {
	return r.Removes && !slices.Contains(c.going, path)
}
