package model

import (
	"slices"
	"strings"
)

// Doubt is a reason for which content is held.
type Doubt string

// The doubts that the model can predict.
const (
	Shrinks Doubt = "shrinks"
	Overlap Doubt = "overlap"
)

// Doubts are all those that the setting `accept` can name.
var Doubts = []Doubt{Shrinks, "cut", "window", Overlap, "order", "ties", "columns", "rewritten", "disjoint", "left_out", "currencies"}

// accepting spells the setting that accepts every doubt but the judged ones.
func accepting(judged []Doubt) string {
	var names []string
	for _, doubt := range Doubts {
		if !slices.Contains(judged, doubt) {
			names = append(names, string(doubt))
		}
	}
	return "accept: [" + strings.Join(names, ", ") + "]"
}

// doubt returns the reason for which a change is held, or "".
func (t Table) doubt(c change, run Run) Doubt {
	if isNew := c.novel || c.rewritten; !isNew || run.Accepts {
		return ""
	}
	if slices.Contains(t.undone, c.name) && (c.novel || len(c.going) > 0) {
		return undoneLoad
	}
	overlaps := slices.Contains(t.Judges, Overlap) && t.wouldOverlap(c)
	mayShrink := run.AllowsMassDelete && !overlaps
	switch {
	case slices.Contains(t.Judges, Shrinks) && !mayShrink && t.wouldShrink(c):
		return Shrinks
	case overlaps:
		return Overlap
	}
	return ""
}

// shrinks reports whether a count has fallen by more than half, and by more than 10.
func shrinks(before, after int) bool { return 2*after < before && before-after > 10 }

// wouldShrink reports whether a change takes too many of its own orders out of the table, or too many of those that it replaces.
func (t Table) wouldShrink(c change) bool {
	after := t.with(c)
	isOwn := func(p placed) bool { return p.unit == unit{mount: t.Mount, name: c.name} && !p.dropped() }
	ownBefore, ownAfter := only(t.offered(), isOwn), only(after.offered(), isOwn)
	if t.losesTooMany(after, ownBefore, ownAfter) {
		return true
	}
	if t.Replaces == "" || len(c.parts) == 0 {
		return false
	}

	shop := t.shop(c.parts[0].Path)
	shrinksWhere := func(within func(day string) bool) bool {
		isWithin := func(p placed) bool { return p.shop == shop && within(p.day) }
		return t.losesTooMany(after, only(t.visible(), isWithin), only(after.visible(), isWithin))
	}
	if t.Replaces == WholeTable {
		return shrinksWhere(func(string) bool { return true })
	}
	// Its days are judged one by one, and then together.
	ownDays := byDay(slices.Concat(ownBefore, ownAfter))
	for day := range ownDays {
		if shrinksWhere(func(other string) bool { return other == day }) {
			return true
		}
	}
	return shrinksWhere(func(day string) bool { return ownDays[day] > 0 })
}

// losesTooMany reports whether too many of the orders of some rows leave the table, when their successors take their place.
func (t Table) losesTooMany(after Table, rows, successors []placed) bool {
	if t.Mode == NoKey {
		return shrinks(len(rows), len(rows)-t.rowsLost(after, rows, successors))
	}
	orders := keysOf(rows)
	visibleBefore, visibleAfter := keysOf(t.visible()), keysOf(after.visible())
	lost := 0
	for order := range orders {
		if visibleBefore[order] && !visibleAfter[order] {
			lost++
		}
	}
	return shrinks(len(orders), len(orders)-lost)
}

// rowsLost is for a table without a key. On each day it counts the rows that
// the successors fall short by, as far as the shop's visible rows fall too.
func (t Table) rowsLost(after Table, rows, successors []placed) (lost int) {
	if len(rows) == 0 {
		return 0
	}
	inShop := func(p placed) bool { return p.shop == rows[0].shop }
	had, has := byDay(rows), byDay(successors)
	visibleBefore := byDay(only(t.visible(), inShop))
	visibleAfter := byDay(only(after.visible(), inShop))
	for day := range had {
		lost += max(0, min(had[day]-has[day], visibleBefore[day]-visibleAfter[day]))
	}
	return lost
}

// wouldOverlap reports whether a change repeats rows of other files, in a table that would then have them twice.
func (t Table) wouldOverlap(c change) bool {
	if t.Mode != NoKey || t.Replaces != "" {
		return false
	}
	all := t.with(c).offered()
	own := only(all, func(p placed) bool { return p.unit.name == c.name })
	shared := only(own, func(p placed) bool {
		return slices.ContainsFunc(all, func(other placed) bool { return other.unit != p.unit && other.Row == p.Row })
	})
	hasOrderNumbers := len(own) > 10 && len(keysOf(own)) == len(own)
	return len(shared) > 0 && (hasOrderNumbers || 10*len(shared) >= len(own))
}
