package model

import (
	"cmp"
	"maps"
	"slices"
)

// This file is the model of moved files: a new path that has the rows of one that is gone takes its place.

// sameRows reports whether two files have the same readable rows, in any order, and no erased one.
func sameRows(a, b []Row) bool {
	copies := func(rows []Row) map[Row]int {
		found := map[Row]int{}
		for _, row := range rows {
			if row.fate != whole {
				return nil
			}
			if row.Flaw == "" {
				found[row]++
			}
		}
		return found
	}
	return len(copies(a)) > 0 && maps.Equal(copies(a), copies(b))
}

// movedFrom returns the greatest file that is gone and has just these rows, or "".
func (f Files) movedFrom(rows []Row, isThere func(path string) bool) string {
	for _, path := range slices.Backward(slices.SortedFunc(maps.Keys(f), compareNames)) {
		if !isThere(path) && sameRows(rows, f[path]) {
			return path
		}
	}
	return ""
}

// Load stores the rows of a path. A new path takes the place of the file that it was moved from.
func (f Files) Load(path string, rows []Row, isThere func(path string) bool) {
	if _, known := f[path]; !known {
		delete(f, f.movedFrom(rows, isThere))
	}
	f[path] = rows
}

// movedFrom returns the paths whose place the new parts of a change take, and whether that is all that the
// change does. Another delivery moves whole or not at all.
func (t Table) movedFrom(s Source, c change) (paths []string, isMove bool) {
	candidates := t.moveCandidates(s)
	var ofOtherDeliveries []Content
	bringsMore := len(c.going) > 0
	for _, part := range c.parts {
		old, known := t.content(part.Path)
		at := slices.IndexFunc(candidates, func(missing Content) bool { return t.isSameFile(part, missing) })
		if known || at < 0 {
			changesRows := old.Text != part.Text && len(old.Rows)+len(part.Rows) > 0
			bringsMore = bringsMore || changesRows
			continue
		}
		from := candidates[at]
		candidates = slices.Delete(candidates, at, at+1)
		if t.delivers() && from.Unit != c.name {
			ofOtherDeliveries = append(ofOtherDeliveries, from)
		} else {
			paths = append(paths, from.Path)
		}
	}
	if bringsMore || t.leavesRowsBehind(ofOtherDeliveries) {
		return paths, false
	}
	for _, old := range ofOtherDeliveries {
		paths = append(paths, old.Path)
	}
	return paths, len(paths) > 0
}

// moveCandidates returns the contents whose files are gone, the greatest first.
func (t Table) moveCandidates(s Source) []Content {
	candidates := slices.DeleteFunc(slices.Clone(t.Contents), func(old Content) bool { return old.Former != 0 || s.has(old.Path) })
	slices.SortFunc(candidates, func(a, b Content) int { return cmp.Or(compareNames(b.Unit, a.Unit), compareNames(b.Path, a.Path)) })
	return candidates
}

// isSameFile reports whether two contents give the table the same rows.
func (r Rules) isSameFile(a, b Content) bool {
	return sameRows(a.Rows, b.Rows) && sameRecords(a.File, b.File) && r.shop(a.Path) == r.shop(b.Path)
}

// leavesRowsBehind reports whether the deliveries of the moved parts have rows in other parts.
func (t Table) leavesRowsBehind(moved []Content) bool {
	return slices.ContainsFunc(t.offered(), func(p placed) bool {
		isOfMovedDelivery := slices.ContainsFunc(moved, func(old Content) bool { return old.Unit == p.unit.name })
		isOfMovedPart := slices.ContainsFunc(moved, func(old Content) bool { return old.Path == p.path })
		return isOfMovedDelivery && !isOfMovedPart && !p.dropped()
	})
}
