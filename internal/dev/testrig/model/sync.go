package model

import (
	"path"
	"slices"
)

// Run says what a sync looks at.
type Run struct {
	Only             string // the name of one file or delivery, or "" for a sweep
	AllowsMassDelete bool
	Accepts          bool // whatever is held
}

// Outcome names the files and deliveries that a sync left as they were.
type Outcome struct {
	Waiting, Rejected []string
	Held              []string // each as "name|doubt"
}

// Sync brings the table up to date with the source.
func (t *Table) Sync(s Source, run Run) (o Outcome) {
	var changes []change
	s = t.Seen(s)
	for name, parts := range t.units(s) {
		if run.Only != "" && name != run.Only {
			continue
		}
		c := t.plan(s, name, parts, t.Removes && run.Only == "")
		switch {
		case t.isRejectedOutright(s, name):
			o.Rejected = append(o.Rejected, name)
		case c.waits():
			o.Waiting = append(o.Waiting, name)
		case !t.accepts(s, c):
			o.Rejected = append(o.Rejected, name)
		default:
			changes = append(changes, c)
		}
	}
	slices.Sort(o.Waiting)
	slices.Sort(o.Rejected)
	slices.SortFunc(changes, func(a, b change) int { return compareNames(a.name, b.name) })
	o.Held = t.apply(s, changes, run)
	return o
}

// isRejectedOutright reports whether name is a broken list, a broken file outside any delivery, or a file that fits no `group`.
func (t Table) isRejectedOutright(s Source, name string) bool {
	if t.ungrouped(name) && s.has(name) {
		return true
	}
	return s[name].Broken && (path.Base(name) == List || t.UnitOf(s, name) == name)
}

// units returns every file or delivery, with its parts that are there.
func (t Table) units(s Source) map[string][]string {
	units := map[string][]string{}
	for _, c := range t.Contents {
		units[c.Unit] = nil
	}
	for name, f := range s {
		isList := f.Names != nil || f.Broken && !isData(name)
		if t.Delivery.Listed && isList {
			units[name] = nil
		}
	}
	for _, part := range s.Parts(".") {
		if name := t.UnitOf(s, part); name != "" {
			units[name] = append(units[name], part)
		}
	}
	return units
}

// accepts judges a file or delivery as a whole, with the parts that are missing.
// If no part is there to be read, those that pass to it bring nothing to reject, as their rows are stored already.
func (t Table) accepts(s Source, c change) bool {
	if !slices.ContainsFunc(c.parts, func(part Content) bool { return s.has(part.Path) }) {
		c.parts = nil
	}
	var rows []Row
	for _, part := range t.with(c).members(c.name) {
		if t.isTakenOver(s, part) {
			continue
		}
		if !t.readable(part.File) {
			return false
		}
		rows = append(rows, part.Rows...)
	}
	return t.Accepts(rows)
}

// apply makes the changes in turn, but for those that are held. It judges those again once another has been made.
func (t *Table) apply(s Source, changes []change, run Run) (held []string) {
	var doubtful []change
	for _, c := range changes {
		moved, isMove := t.movedFrom(s, c)
		// A plain move is never held, unless it was undone.
		if doubt := t.doubt(c, run); doubt == undoneLoad || doubt != "" && !isMove {
			doubtful = append(doubtful, c)
			held = append(held, c.name+"|"+string(doubt))
			continue
		}
		c.moved = moved
		t.commit(c)
	}
	if len(doubtful) < len(changes) {
		return t.apply(s, doubtful, run)
	}
	return held
}
