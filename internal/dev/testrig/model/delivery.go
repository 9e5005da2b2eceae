package model

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// This file says which delivery a file belongs to, and when a delivery is complete.

// UnitOf returns the name of the file or delivery that a data file belongs to,
// or "" if it is in no list.
func (t Table) UnitOf(s Source, part string) string {
	switch {
	case !t.delivers() || t.ungrouped(part):
		return part
	case t.Delivery.Grouped:
		return strings.Split(part, "/")[1]
	case t.Delivery.Listed:
		return t.listOf(s, part)
	case t.Delivery.Marker && t.Replaces == WholeTable:
		return t.snapshotOf(s, part)
	}
	return path.Dir(part)
}

// snapshotOf returns the folder of a part's nearest marker. Without one, the part stays in the delivery that it loaded with.
func (t Table) snapshotOf(s Source, part string) string {
	if marker := s.marker(part); marker != "" {
		return path.Dir(marker)
	}
	return cmp.Or(t.loadedWith(part), path.Dir(part))
}

// loadedWith returns the delivery that a path last loaded as a part of, or "".
func (t Table) loadedWith(part string) string {
	if c, loaded := t.content(part); loaded && c.Unit != part {
		return c.Unit
	}
	return ""
}

// ungrouped reports whether a path is too short for the pattern of `group`.
func (r Rules) ungrouped(part string) bool { return r.Delivery.Grouped && strings.Count(part, "/") < 2 }

// listOf returns the greatest list that names a part, or "". The list that the part loaded with still counts when
// it is gone, unless the part has changed and another list names it.
func (t Table) listOf(s Source, part string) (greatest string) {
	for list := range s {
		if s.names(list, part) {
			greatest = max(greatest, list)
		}
	}
	earlier := t.loadedWith(part)
	if earlier == "" || s.omits(earlier, part) {
		return greatest
	}
	hasChanged := s.has(part) && !t.unchanged(s, part)
	if hasChanged && greatest != "" {
		return greatest
	}
	return max(greatest, earlier)
}

// Seen returns the source without the data files that no list makes a part.
func (t Table) Seen(s Source) Source {
	seen := maps.Clone(s)
	for _, part := range s.Parts(".") {
		if t.UnitOf(s, part) == "" {
			delete(seen, part)
		}
	}
	return seen
}

// complete reports whether the delivery of these parts may load new content.
func (t Table) complete(s Source, name string, parts []string) bool {
	if t.Delivery.Listed {
		return t.listIsComplete(s, name, parts)
	}
	isQuiet := t.Delivery.Quiet && !slices.ContainsFunc(parts, func(part string) bool { return s[part].Time == Now })
	if !t.Delivery.Marker {
		return isQuiet || !t.Delivery.Quiet
	}
	for _, part := range parts {
		marker := s.marker(part)
		if marker == "" {
			return false
		}
		if isOlder := s[marker].Time < s[part].Time; isOlder && !isQuiet {
			return false
		}
	}
	return true
}

// listIsComplete reports whether a list is there with all its parts, none of them newer than it or of another size than it states.
func (t Table) listIsComplete(s Source, list string, parts []string) bool {
	// A first list of files that have all loaded brings nothing new, and some of them may have expired.
	bringsNothing := t.lists[list] == "" && !t.anyChanged(s, parts)
	for part, size := range s[list].Names {
		_, loaded := t.content(part)
		hasExpired := loaded && !s.has(part)
		if t.listOf(s, part) != list || hasExpired && bringsNothing {
			continue
		}
		isNewer := s[part].Time > s[list].Time
		hasOtherSize := size != noSize && size != len(s[part].Text)
		if !s.has(part) || isNewer || hasOtherSize {
			return false
		}
	}
	return s.has(list)
}

// Adopt adds `delivery` to the rules. Missing files join theirs at once, and the others when they are read.
func (t *Table) Adopt(s Source, d Delivery) {
	t.Delivery = d
	t.Contents = slices.Clone(t.Contents)
	for i, c := range t.Contents {
		if name := t.UnitOf(s, c.Path); name != "" && !s.has(c.Path) {
			t.Contents[i].Unit = name
		}
	}
}
