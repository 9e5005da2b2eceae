package config

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxColumns bounds a table's columns, and a file's.
const MaxColumns = 1000

var systemColumns = []string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}

// Column is one declared column. The tags are for Table.Shape.
type Column struct {
	Name        string         `json:"-"`
	Type        Type           `json:"type"`
	From        []string       `json:"from,omitzero"`      // headers or dotted paths; empty means Name
	FromPath    *regexp.Regexp `json:"from_path,omitzero"` // has exactly one group
	Required    bool           `json:"required,omitzero"`  // also true for key and day columns
	DateFormat  string         `json:"date_format,omitzero"`
	Nulls       []string       `json:"nulls,omitzero"` // besides the table's
	Round       bool           `json:"round,omitzero"`
	FillDown    bool           `json:"fill_down,omitzero"`
	SQL         string         `json:"sql,omitzero"` // computes it; empty if it is read
	NotStored   bool           `json:"not_stored,omitzero"`
	RenamedFrom string         `json:"-"` // it counts among the headers
	DigestedAs  string         `json:"-"` // no setting: the loader fills it in where a table's digests know the column by another name

	Place int      `json:"-"` // among all that are declared
	At    Position `json:"-"`
}

// The values of `date_format` for a spreadsheet's serial numbers, which count from 1900 or from 1904.
const (
	SerialDates     = "serial"
	SerialDates1904 = "serial1904"
)

// IsSerialFormat reports whether a `date_format` is one of those.
func IsSerialFormat(format string) bool { return format == SerialDates || format == SerialDates1904 }

// NullsOf returns the texts that mean null in a column.
func (t *Table) NullsOf(c *Column) []string { return append(slices.Clone(t.Read.Nulls), c.Nulls...) }

func (t *Table) parseColumns(s setting) {
	entries := s.entries()
	if len(entries) == 0 {
		s.failf("needs at least one column")
	}
	if len(entries) > MaxColumns {
		s.failf("has %d columns, and the limit is 1,000", len(entries))
	}
	renamed := map[string]bool{}
	for i, entry := range entries {
		column := parseColumn(entry)
		if column.Place = i; column.NotStored {
			t.Unstored = append(t.Unstored, column)
		} else {
			t.Columns = append(t.Columns, column)
		}
		if old := column.RenamedFrom; old != "" && (renamed[old] || slices.ContainsFunc(entries, func(e setting) bool { return e.name == old })) {
			entry.failf("`renamed_from` names %s, which is taken: reuse a name only after a sync has renamed it", old)
		}
		renamed[column.RenamedFrom] = true
	}
}

func parseColumn(s setting) Column {
	checkColumnName(s)
	if !s.is(yaml.MappingNode) {
		return Column{Name: s.name, Type: parseColumnType(s), At: s.position()}
	}
	long := s.section()
	column := Column{
		Name:        s.name,
		Type:        parseColumnType(long.get("type")),
		From:        each(long.get("from").items(), setting.text),
		FromPath:    long.get("from_path").patternWithGroup(),
		Required:    long.get("required").flag(),
		DateFormat:  long.get("date_format").text(),
		Nulls:       parseNulls(long.get("nulls")),
		Round:       long.get("round").flag(),
		FillDown:    long.get("fill_down").flag(),
		NotStored:   !long.get("store").flag(),
		RenamedFrom: long.get("renamed_from").text(),
		At:          s.position(),
	}
	if sql := long.get("sql"); sql.present() {
		column.SQL = parseSQL(sql)
		column.At = sql.position()
	}
	column.checkOptions(long)
	return column
}

func parseColumnType(s setting) Type {
	columnType, err := ParseType(s.text())
	s.check(err)
	return columnType
}

func checkColumnName(s setting) {
	const rename = "choose another name, and read the field with `from`"
	if err := checkIdentifier(s.name); err != nil {
		s.failf("%v; %s", err, rename)
	}
	if strings.HasPrefix(s.name, "_") {
		s.failf("names that start with _ are reserved for orderly; %s", rename)
	}
	if slices.Contains(systemColumns, s.name) {
		s.failf("PostgreSQL has a system column of this name; %s", rename)
	}
}

func (c Column) checkOptions(s section) {
	for _, option := range []string{"from", "from_path", "date_format", "nulls", "fill_down"} {
		if c.SQL != "" && s.get(option).present() {
			s.get(option).failf("says how a column is read, so it cannot go with `sql`")
		}
	}
	if c.FromPath != nil && len(c.From) > 0 {
		s.get("from_path").failf("a column takes `from` or `from_path`, not both")
	}
	if c.DateFormat != "" && !c.Type.IsTime() {
		s.get("date_format").failf("applies only to date, timestamp and timestamptz columns")
	}
	if c.DateFormat != "" && !strings.Contains(c.DateFormat, "%") && !IsSerialFormat(c.DateFormat) {
		s.get("date_format").expected("`serial`, `serial1904`, or in strftime style, such as \"%d/%m/%Y\"")
	}
	if c.Round && !c.Type.is(Numeric, Integer, Bigint) {
		s.get("round").failf("applies only to numeric, integer and bigint columns")
	}
}
