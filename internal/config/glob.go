package config

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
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
