package table

import (
	"cmp"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
)

// Renames has the new names of some columns, by their old ones. The settings see
// to it that no name is both.
type Renames map[string]string

// Of returns the name that a column has afterwards.
func (r Renames) Of(name string) string { return cmp.Or(r[name], name) }

// Without returns the renames that are not among the others.
func (r Renames) Without(others Renames) Renames {
	left := maps.Clone(r)
	maps.DeleteFunc(left, func(old, _ string) bool { return others[old] != "" })
	return left
}

// Reversed returns the renames that undo these.
func (r Renames) Reversed() Renames {
	back := Renames{}
	for old, name := range r {
		back[name] = old
	}
	return back
}

func (r Renames) ofAll(names []string) (renamed []string) {
	for _, name := range names {
		renamed = append(renamed, r.Of(name))
	}
	return renamed
}

// Has reports whether a column is declared in the layout, stored or not.
func (l Layout) Has(name string) bool {
	return l.Types[name] != "" || slices.Contains(l.Unstored, name)
}

// Renames returns the renames that `renamed_from` asks for, and that the layout has yet to go through.
func (l Layout) Renames(cfg *config.Table) Renames {
	renames := Renames{}
	for _, c := range cfg.Fields() {
		if c.RenamedFrom != "" && l.Has(c.RenamedFrom) {
			renames[c.RenamedFrom] = c.Name
		}
	}
	return renames
}

// RenamesByHeader is Renames, and also takes a new column for one that is no longer declared if both read the same header.
func (l Layout) RenamesByHeader(cfg *config.Table) Renames {
	renames := l.Renames(cfg)
	fields := cfg.Fields()
	isFree := func(old string) bool {
		isDeclared := slices.ContainsFunc(fields, func(c config.Column) bool { return c.Name == old })
		return renames[old] == "" && !isDeclared
	}
	for _, c := range fields {
		if l.Has(c.Name) || l.Has(c.RenamedFrom) {
			continue
		}
		if old := l.readerOf(headerKeys(c.Reads()), isFree); old != "" {
			renames[old] = c.Name
		}
	}
	return renames
}

// readerOf returns a free stored column that used to read one of the headers, or "". Earlier headers come first.
func (l Layout) readerOf(headers []string, isFree func(column string) bool) string {
	for _, header := range headers {
		for _, old := range slices.Sorted(maps.Keys(l.Types)) {
			reads, hasFrom := l.Reads[old]
			if !hasFrom {
				reads = headerKeys([]string{old})
			}
			if isFree(old) && slices.Contains(reads, header) {
				return old
			}
		}
	}
	return ""
}

func headerKeys(headers []string) (keys []string) {
	for _, header := range headers {
		keys = append(keys, decode.HeaderKey(header))
	}
	return keys
}

// Renamed returns the layout after the renames. The digests go on knowing each
// column by its first name, or no stored row would be known when it came again.
func (l Layout) Renamed(renames Renames) Layout {
	next := l
	next.Types, next.DigestedAs = map[string]string{}, map[string]string{}
	next.Formerly = map[string][]string{}
	for old, columnType := range l.Types {
		name := renames.Of(old)
		if name != old {
			next.Formerly[name] = append(slices.Clone(l.Formerly[old]), old)
		} else if l.Formerly[old] != nil {
			next.Formerly[name] = l.Formerly[old]
		}
		next.Types[name] = columnType
		if first := l.digestName(old); first != name {
			next.DigestedAs[name] = first
		}
	}
	next.Day = renames.Of(l.Day)
	next.Version = renames.Of(l.Version)
	next.Key = renames.ofAll(l.Key)
	next.Unstored = renames.ofAll(l.Unstored)
	next.OfElements = renames.ofAll(l.OfElements)
	next.Added = renames.ofAll(l.Added)
	readings := l.Readings()
	for mount, reading := range readings {
		reading.ReplacesPer = slices.Sorted(slices.Values(renames.ofAll(reading.ReplacesPer)))
		readings[mount] = reading
	}
	return next.WithReadings(readings)
}

func (l Layout) digestName(column string) string { return cmp.Or(l.DigestedAs[column], column) }

// digestNames is DigestedAs for the columns of cfg. A new column may have the name
// that a renamed one gave up, and then gets one that no column can be declared with.
func (l Layout) digestNames(cfg *config.Table) map[string]string {
	names := map[string]string{}
	taken := slices.Collect(maps.Values(l.DigestedAs))
	for _, c := range cfg.Columns {
		name := l.digestName(c.Name)
		for l.Types[c.Name] == "" && slices.Contains(taken, name) {
			name = "_" + name
		}
		if name != c.Name {
			names[c.Name] = name
		}
	}
	return names
}

// withDigestNames returns cfg with the DigestedAs of its columns filled in.
func (l Layout) withDigestNames(cfg *config.Table) *config.Table {
	if len(l.DigestedAs) == 0 {
		return cfg
	}
	names := l.digestNames(cfg)
	return cfg.Changed(func(t *config.Table) {
		t.Columns = slices.Clone(t.Columns)
		for i, c := range t.Columns {
			t.Columns[i].DigestedAs = names[c.Name]
		}
	})
}

// Undo returns cfg for a table that still has the old names. A rehearsal loads by
// that, as renaming would lock readers out until it ends. The rules go on
// seeing the new names, and columns are computed by the settings as they are.
func (r Renames) Undo(cfg *config.Table) *config.Table {
	back := r.Reversed()
	translate := func(sql string, reads []config.Column) string {
		if !slices.ContainsFunc(reads, func(c config.Column) bool { return back[c.Name] != "" }) {
			return sql
		}
		row := list(reads, func(c config.Column) string { return Quote(back.Of(c.Name)) + " as " + columnName(c) })
		return "(select (" + sql + "\n) from (select " + row + ") " + Quote(cfg.Name.Table) + ")"
	}
	columns := func(all []config.Column) (undone []config.Column) {
		for _, c := range all {
			if back[c.Name] != "" {
				c.Name = back[c.Name]
				c.RenamedFrom = ""
			}
			undone = append(undone, c)
		}
		return undone
	}
	inScope := append(cfg.Fields(), config.Column{Name: "_day"}, config.Column{Name: "_file_id"}, config.Column{Name: "_line"})
	rules := func(all []config.Rule) (undone []config.Rule) {
		for _, rule := range all {
			rule.SQL = translate(rule.SQL, config.Mentioned(inScope, rule.SQL))
			undone = append(undone, rule)
		}
		return undone
	}

	return cfg.Changed(func(t *config.Table) {
		t.Columns, t.Unstored = columns(t.Columns), columns(t.Unstored)
		t.DropRows, t.Checks = rules(t.DropRows), rules(t.Checks)
		t.Day = back.Of(t.Day)
		t.Version = back.Of(t.Version)
		t.Key = back.ofAll(t.Key)
		t.ReplacesPer = slices.Sorted(slices.Values(back.ofAll(t.ReplacesPer)))
	})
}
