package model

import (
	"slices"
	"strings"
)

// Doubt is a reason for which content is held.
type Doubt string

// The doubts that the model can tell.
const (
	Shrinks Doubt = "shrinks"
	Overlap Doubt = "overlap"
)

// Doubts are all that there are.
var Doubts = []Doubt{Shrinks, "cut", "window", Overlap, "order", "ties", "columns", "rewritten", "disjoint", "left_out", "currencies"}

// accepting spells the setting that leaves only these doubts.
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
		return Undone
	}
	overlaps := slices.Contains(t.Judges, Overlap) && t.wouldOverlap(c)
	isAllowed := run.AllowsMassDelete && !overlaps
	switch {
	case slices.Contains(t.Judges, Shrinks) && !isAllowed && t.wouldShrink(c):
		return Shrinks
	case overlaps:
		return Overlap
	}
	return ""
}

func shrinks(before, after int) bool { return 2*after < before && before-after > 10 }

func (t Table) wouldShrink(c change) bool {
	after := t.with(c)
	own := func(p placed) bool { return p.unit == unit{mount: t.Mount, name: c.name} && !p.dropped() }
	if t.loses(after, only(t.offered(), own), only(after.offered(), own)) {
		return true
	}
	if t.Replaces == "" || len(c.parts) == 0 {
		return false
	}
	days := map[string]bool{}
	for _, p := range only(slices.Concat(t.offered(), after.offered()), own) {
		days[p.day] = true
	}
	shrinksWhere := func(within func(day string) bool) bool {
		isWithin := func(p placed) bool { return p.shop == t.shop(c.parts[0].Path) && within(p.day) }
		return t.loses(after, only(t.shown(), isWithin), only(after.shown(), isWithin))
	}
	if t.Replaces == WholeTable {
		return shrinksWhere(func(string) bool { return true })
	}
	for day := range days {
		if shrinksWhere(func(other string) bool { return other == day }) {
			return true
		}
	}
	return shrinksWhere(func(day string) bool { return days[day] })
}

// loses reports whether too many of the orders of some rows leave the table, when other rows take their place.
func (t Table) loses(after Table, rows, others []placed) bool {
	if t.Mode == NoKey {
		inShop := func(p placed) bool { return len(rows) > 0 && p.shop == rows[0].shop }
		had, has, shown, shows := byDay(rows), byDay(others), byDay(only(t.shown(), inShop)), byDay(only(after.shown(), inShop))
		lost := 0
		for day := range had {
			lost += max(0, min(had[day]-has[day], shown[day]-shows[day]))
		}
		return shrinks(len(rows), len(rows)-lost)
	}
	had, shown, shows := keysOf(rows), keysOf(t.shown()), keysOf(after.shown())
	lost := 0
	for order := range had {
		if shown[order] && !shows[order] {
			lost++
		}
	}
	return shrinks(len(had), len(had)-lost)
}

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

func only(rows []placed, keeps func(placed) bool) []placed {
	return slices.DeleteFunc(slices.Clone(rows), func(p placed) bool { return !keeps(p) })
}

func byDay(rows []placed) map[string]int {
	counts := map[string]int{}
	for _, p := range rows {
		counts[p.day]++
	}
	return counts
}

func keysOf(rows []placed) map[key]bool {
	keys := map[key]bool{}
	for _, p := range rows {
		keys[p.key] = true
	}
	return keys
}
