package config

import (
	"net/url"
)

// sampleExtract is named like the files that `extract` writes at the top of the source.
const sampleExtract = "extract-20260301T020000.000000Z.parquet"

// HistoryPrefix starts every Extract.History.
const HistoryPrefix = "0-history-"

// CursorNeeds says, in messages, what gives an extract its cursor.
const CursorNeeds = "`key`, and a `version` column of type timestamp or timestamptz that is read from the live table"

func parseExtract(s setting, t *Table) *Extract {
	if !s.present() {
		return nil
	}
	section := s.section()
	database := section.get("database").connectionString("a postgres:// URL or a keyword=value connection string")
	table := section.get("table")
	name, err := ParseName(table.text())
	table.check(err)
	extract := &Extract{
		Database: database,
		Table:    name,
		Lookback: section.get("lookback").duration(),
		Lag:      section.get("lag").duration(),
	}
	file, glob := sampleExtract, "extract-*.parquet"
	if !t.hasCursor() {
		// It ranks below the exports, whether their names start with a digit or a letter.
		extract.History = HistoryPrefix + url.PathEscape(t.Name.String()) + ".parquet"
		file, glob = extract.History, HistoryPrefix+"*.parquet"
		for _, option := range []string{"lookback", "lag"} {
			if section.get(option).present() {
				section.get(option).failf("needs a cursor: %s", CursorNeeds)
			}
		}
	}
	switch {
	case t.Read.Each != "":
		s.failf("writes flat rows, so it cannot go with `read.each`")
	case extract.History == "" && (t.Delivery != nil || t.Replaces != ""):
		s.failf("writes single files of changed rows, so it cannot go with `delivery` or `replaces`")
	case t.Delivery != nil || t.Replaces == ReplacesTable:
		s.failf("writes a single file that ranks below the others, so it cannot go with `delivery` or `replaces: table`")
	}
	checkExtractLoads(s, t, file, glob)
	return extract
}

// hasCursor reports whether `version` can tell which rows of a live table have changed.
func (t *Table) hasCursor() bool {
	i := t.Index(t.Version)
	return i >= 0 && t.Columns[i].Type.is(Timestamp, Timestamptz) && len(t.Columns[i].Reads()) > 0
}

// checkExtractLoads refuses settings under which sync would not load what extract writes.
func checkExtractLoads(s setting, t *Table, file, glob string) {
	writes := "writes files such as " + file
	if len(t.Match) > 0 && !t.Matches(file) {
		s.failf(`%s, which match leaves out; add %q to it`, writes, glob)
	}
	if t.Excludes(file) {
		s.failf("%s, which exclude leaves out; narrow that glob", writes)
	}
	if t.Read.Format != "" && t.Read.Format != "parquet" {
		s.failf("%s, and read.format names another format; leave that setting out", writes)
	}
	for _, column := range t.Fields() {
		if column.FromPath != nil && !column.FromPath.MatchString(file) {
			s.failf("%s, which the from_path of %s would reject; widen that pattern", writes, column.Name)
		}
	}
}
