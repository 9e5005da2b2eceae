package config

import (
	"slices"
	"strings"
)

// A table with `sources` has its files mounted under their names, so that all else sees one tree of paths.
// Each source is a whole Table, with its own settings in the place of the table's. The table itself then
// has no location and admits no file: whatever concerns a file is asked of SourceOf.

// AllSources returns the entries of `sources`, or else the table itself.
func (t *Table) AllSources() []*Table {
	if t.Sources == nil {
		return []*Table{t}
	}
	return t.Sources
}

// AnySource reports whether a condition is true of one of AllSources.
func (t *Table) AnySource(is func(source *Table) bool) bool {
	return slices.ContainsFunc(t.AllSources(), is)
}

// SourceOf returns the source that has a file, a folder or a delivery. If none does, it returns the table itself.
func (t *Table) SourceOf(path string) *Table {
	name, _, _ := strings.Cut(path, "/")
	for _, source := range t.Sources {
		if source.SourceName() == name {
			return source
		}
	}
	return t
}

// SourceName is a source's name under `sources`. It is empty for a table that has `source`.
func (t *Table) SourceName() string { return strings.TrimSuffix(t.Mount, "/") }

// Within returns a path as the source's own settings see it. Its top folder is ".".
func (t *Table) Within(path string) string {
	if t.Mount != "" && path == t.SourceName() {
		return "."
	}
	return strings.TrimPrefix(path, t.Mount)
}

// Mounted is the reverse of Within.
func (t *Table) Mounted(path string) string {
	if t.Mount != "" && path == "." {
		return t.SourceName()
	}
	return t.Mount + path
}

// Locate returns the path of a file that is given with the location of its source, once for each source that has it.
func (t *Table) Locate(location string) (paths []string) {
	for _, source := range t.AllSources() {
		if within, inside := strings.CutPrefix(location, strings.TrimSuffix(source.Source, "/")+"/"); inside {
			paths = append(paths, source.Mounted(within))
		}
	}
	return paths
}

// MayWait reports whether a source can have files that are not ready to load.
func (t *Table) MayWait() bool { return t.Delivery != nil || t.Settle > 0 }

// Changed returns a copy of the table, after calling change on it and on a copy of each of its sources.
// The copies share their slices with the original, so change must clone one before writing to it.
func (t *Table) Changed(change func(*Table)) *Table {
	changed := *t
	changed.Sources = nil
	for _, source := range t.Sources {
		changed.Sources = append(changed.Sources, source.Changed(change))
	}
	change(&changed)
	return &changed
}

// seesMount reports whether a column's `from_path` sees the name of the file's source.
func (t *Table) seesMount(c Column) bool {
	return t.Mount != "" && c.FromPath != nil && c.PathWithin == ""
}

// isSameInSource reports whether a from_path column takes its value from the source's name alone.
func (t *Table) isSameInSource(c Column) bool {
	if !t.seesMount(c) {
		return false
	}
	group := func(path string) []int {
		if match := c.FromPath.FindStringSubmatchIndex(path); match != nil {
			return match[2:]
		}
		return nil
	}
	// If so, the group lies at the same place in the mount alone as in any path under it.
	inMount := group(t.Mount)
	return inMount != nil && slices.Equal(inMount, group(t.Mount+"a/1.csv"))
}
