package config

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/orderly/orderly/internal/hidden"
)

// Matches reports whether a `match` glob names path.
// It is false for every path when the table has no `match`.
func (t *Table) Matches(path string) bool { return matchesAny(t.Match, t.Within(path)) }

// Excludes reports whether an `exclude` glob names path.
func (t *Table) Excludes(path string) bool { return matchesAny(t.Exclude, t.Within(path)) }

func matchesAny(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, path) })
}

func parseGlob(s setting) string {
	glob := s.text()
	switch {
	case !doublestar.ValidatePattern(glob):
		s.expected(`a glob such as "**/*.csv"`)
	case strings.HasPrefix(glob, "/"), strings.HasPrefix(glob, "./"), IsURL(glob):
		s.expected(`relative to the source, such as "2026/*.csv"`)
	case strings.HasSuffix(glob, "/"):
		s.failf("%s matches no file; add ** for everything in that folder", s.written())
	}
	return glob
}

// IsSign reports whether path is a marker or a list, and so holds no rows.
func (t *Table) IsSign(path string) bool {
	d := t.Delivery
	if d == nil || t.Excludes(path) && d.ListedIn != "" {
		return false
	}
	// Exporters give the lists themselves names like _manifest, but work in progress lies in hidden folders.
	name := path[strings.LastIndexByte(path, '/')+1:]
	if d.ListedIn == "" {
		return !hidden.InFolder(path) && name == d.Marker && name != ""
	}
	isVisible := !isHiddenList(path) || d.NamesHidden()
	return name != "" && isVisible && doublestar.MatchUnvalidated(d.ListedIn, t.Within(path))
}

// ReadsLists reports whether only the files that a list names are loaded.
func (t *Table) ReadsLists() bool { return t.Delivery != nil && t.Delivery.ListedIn != "" }

// NamesHidden reports whether ListedIn itself has a hidden folder, or a name that starts with a dot.
func (d *Delivery) NamesHidden() bool { return isHiddenList(d.ListedIn) }

func isHiddenList(path string) bool {
	return hidden.InFolder(path) || strings.Contains("/"+path, "/.")
}

// MarkerOver returns the nearest folder at or above a file that has a marker, or "". The top is ".".
func MarkerOver(file string, hasMarker func(folder string) bool) string {
	for file != "." && file != "/" {
		if file = path.Dir(file); hasMarker(file) {
			return file
		}
	}
	return ""
}
