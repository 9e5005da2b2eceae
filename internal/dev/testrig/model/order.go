package model

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	number    = regexp.MustCompile(`[0-9]+`)
	extension = regexp.MustCompile(`\.(csv|jsonl|parquet)$`)
)

// compareNames orders files and deliveries as `file_order: name` does.
func compareNames(a, b string) int {
	asCounted := func(name string) string {
		return number.ReplaceAllStringFunc(extension.ReplaceAllString(name, ""), func(digits string) string { return fmt.Sprintf("%08s", digits) })
	}
	if a == b {
		return 0
	}
	return cmp.Or(strings.Compare(asCounted(a), asCounted(b)), strings.Compare(a, b))
}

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

// MovedFrom returns the greatest file that is gone and has just these rows, or "".
func (f Files) MovedFrom(rows []Row, isThere func(path string) bool) string {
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
		delete(f, f.MovedFrom(rows, isThere))
	}
	f[path] = rows
}

// movedFrom returns the paths whose place the new parts of a change take, and whether
// that is all that it does. Another delivery moves whole or not at all, and not while it waits or is rejected.
func (t Table) movedFrom(s Source, c change, standing []string) (paths []string, isMove bool) {
	candidates := slices.DeleteFunc(slices.Clone(t.Contents), func(old Content) bool {
		delivery := old.Unit
		if t.Delivery.Listed {
			delivery = cmp.Or(t.listOf(s, old.Path), delivery)
		}
		return old.Former != 0 || s.has(old.Path) || slices.Contains(standing, delivery)
	})
	slices.SortFunc(candidates, func(a, b Content) int { return cmp.Or(compareNames(b.Unit, a.Unit), compareNames(b.Path, a.Path)) })
	var foreign []Content
	bringsMore := len(c.going) > 0
	for _, part := range c.parts {
		old, known := t.content(part.Path)
		at := slices.IndexFunc(candidates, func(old Content) bool {
			return sameRows(part.Rows, old.Rows) && sameRecords(part.File, old.File) && t.shop(part.Path) == t.shop(old.Path)
		})
		switch {
		case known || at < 0:
			bringsMore = bringsMore || old.Text != part.Text && len(old.Rows)+len(part.Rows) > 0
			continue
		case t.delivers() && candidates[at].Unit != c.name:
			foreign = append(foreign, candidates[at])
		default:
			paths = append(paths, candidates[at].Path)
		}
		candidates = slices.Delete(candidates, at, at+1)
	}
	leavesSome := slices.ContainsFunc(t.offered(), func(p placed) bool {
		isOfMoved := slices.ContainsFunc(foreign, func(old Content) bool { return old.Unit == p.unit.name })
		return isOfMoved && !p.dropped() && !slices.ContainsFunc(foreign, func(old Content) bool { return old.Path == p.path })
	})
	if bringsMore || leavesSome {
		return paths, false
	}
	for _, old := range foreign {
		paths = append(paths, old.Path)
	}
	return paths, len(paths) > 0
}
