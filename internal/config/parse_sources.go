package config

import (
	"regexp"
	"slices"
)

var sourceName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)

// parseSources gives the table its `source`, or else its `sources`. Each of those
// starts as a copy of the table, so the table's other settings must be parsed first.
func (t *Table) parseSources(s section) {
	source, sources := s.get("source"), s.get("sources")
	switch {
	case !sources.present() && !source.present():
		s.failf("`source` is required")
	case !sources.present():
		t.parseSource(s, s.get("read").section())
	case source.present():
		sources.failf("takes the place of `source`: give that one a name, and move it here")
	case s.get("extract").present():
		s.get("extract").failf("writes into the table's one `source`, so it cannot go with `sources`")
	case len(sources.entries()) == 0:
		sources.failf("needs at least one source")
	default:
		t.Sources = each(sources.entries(), func(entry setting) *Table { return t.mount(entry, s) })
		t.noteHowSourcesCompute()
	}
}

// mount returns the table as one entry of `sources` sees it.
func (t *Table) mount(entry setting, table section) *Table {
	if !sourceName.MatchString(entry.name) {
		entry.failf("the name starts the paths of its files, so it must start with a letter or digit, and may go on with those, _, - and .")
	}
	if entry.isNull() {
		entry.failf("`source` is required")
	}
	own := entry.section()
	source := *t
	source.Mount = entry.name + "/"
	source.At = entry.position()
	source.Columns, source.Unstored = slices.Clone(t.Columns), slices.Clone(t.Unstored)
	for _, column := range own.get("columns").entries() {
		source.parseOwnColumn(column)
	}
	read := own.get("read").section().over(table.get("read").section())
	source.parseSource(own.withDefaults(table), read)
	return &source
}

// parseOwnColumn takes in how one source reads a column.
func (t *Table) parseOwnColumn(s setting) {
	var column *Column
	if i := indexIn(t.Unstored, s.name); i >= 0 {
		column = &t.Unstored[i]
	} else if i := t.Index(s.name); i >= 0 {
		column = &t.Columns[i]
	} else {
		s.failf("is not one of the table's columns; %s", suggest(s.name, t.columnNames()))
		return
	}
	options := s.section()
	column.parseReading(options)
	if options.get("from_path").present() {
		column.PathWithin = t.Mount
	}
}

// parseSource takes the settings that may differ from source to source.
func (t *Table) parseSource(s, read section) {
	t.Source = parseLocation(s.get("source"))
	t.Settle = parseSettle(s.get("settle"), t.Source)
	t.Match = each(s.get("match").items(), parseGlob)
	t.Exclude = each(s.get("exclude").items(), parseGlob)
	t.RemoveOnDelete = s.get("on_delete").choice() == "remove"
	t.Delivery = parseDelivery(s.get("delivery"))
	t.FileOrder = parseFileOrder(s.get("file_order"))
	t.Accept = parseAccept(s.get("accept"))
	t.FilesDue = parseFilesDue(s.get("files_due"), t.Timezone)
	t.Read = parseRead(read)
	t.checkSums(read.get("totals"))
	hasOneRowPerKey := len(t.Key) > 0 && !t.ManyRowsPerKey
	if each := read.get("each"); each.present() && hasOneRowPerKey {
		each.failf("gives an order several rows, so with a `key` it needs `rows_per_key: many`")
	}
	t.parseReplaces(s.get("replaces"), s.get("replaces_per"))
	t.parseOnOverwrite(s.get("on_overwrite"))
}

// noteHowSourcesCompute sets SourcesComputeApart, on the table and on each of its sources.
func (t *Table) noteHowSourcesCompute() {
	sameSQL := func(a, b Column) bool { return a.SQL == b.SQL }
	apart := t.AnySource(func(source *Table) bool {
		computesAlike := slices.EqualFunc(source.Fields(), t.Fields(), sameSQL) && source.Read.DateOrder == t.Read.DateOrder
		return !computesAlike || source.Read.Each != ""
	})
	for _, table := range append([]*Table{t}, t.Sources...) {
		table.SourcesComputeApart = apart
	}
}

// over returns the section, filled up from base with the settings that it lacks.
func (s section) over(base section) section {
	s.members = slices.Concat(s.members, base.members)
	return s
}

// withDefaults is like over, but a setting that is left blank counts as absent, and does not take its value from defaults.
func (s section) withDefaults(defaults section) section {
	s.members = slices.Clone(s.members)
	for i, member := range s.members {
		if member.isNull() && member.name != "source" {
			s.members[i].node = nil
		}
	}
	return s.over(defaults)
}
