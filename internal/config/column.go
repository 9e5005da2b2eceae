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

// IsSystemColumn reports whether PostgreSQL gives every table a column of that name.
func IsSystemColumn(name string) bool { return slices.Contains(systemColumns, name) }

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
	RenamedFrom string         `json:"-"` // the former name, which is still read as a header
	PathWithin  string         `json:"-"` // if FromPath is a source's own setting, that source's mount, which it does not see
	Added       bool           `json:"-"` // not a setting: `on_new_column: add` made the column from a header
	DigestedAs  string         `json:"-"` // not a setting: the loader sets it if the rows' digests know the column by an earlier name

	Place int      `json:"-"` // its position among all declared columns, stored or not
	At    Position `json:"-"`
}

// The values of `date_format` for a spreadsheet's serial numbers, which count from 1900 or from 1904.
const (
	SerialDates     = "serial"
	SerialDates1904 = "serial1904"
)

// IsSerialFormat reports whether a `date_format` is for a spreadsheet's serial numbers.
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
		column.Place = i
		if column.NotStored {
			t.Unstored = append(t.Unstored, column)
		} else {
			t.Columns = append(t.Columns, column)
		}
		old := column.RenamedFrom
		if old == "" {
			continue
		}
		if renamed[old] || indexOf(entries, old) >= 0 {
			entry.failf("`renamed_from` names %s, which is taken: reuse a name only after a sync has renamed it", old)
		}
		renamed[old] = true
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
		Required:    long.get("required").flag(),
		NotStored:   !long.get("store").flag(),
		RenamedFrom: long.get("renamed_from").text(),
		At:          s.position(),
	}
	column.parseReading(long)
	return column
}

// parseReading takes the options that say how a column gets its values. Those that are absent stay as they are.
func (c *Column) parseReading(s section) {
	from, fromPath, sql := s.get("from"), s.get("from_path"), s.get("sql")
	if from.present() || fromPath.present() || sql.present() {
		// These three exclude each other, so a source that gives one replaces whichever the table gave.
		c.From = each(from.items(), setting.text)
		c.FromPath = fromPath.patternWithGroup()
		c.SQL = ""
	}
	if sql.present() {
		c.SQL = parseSQL(sql)
		c.At = sql.position()
		// A computed column is not read, so the table's options for reading it no longer apply.
		c.DateFormat = ""
		c.Nulls = nil
		c.FillDown = false
	}
	if format := s.get("date_format"); format.present() {
		c.DateFormat = format.text()
	}
	if nulls := s.get("nulls"); nulls.present() {
		c.Nulls = parseNulls(nulls)
	}
	if round := s.get("round"); round.present() {
		c.Round = round.flag()
	}
	if fillDown := s.get("fill_down"); fillDown.present() {
		c.FillDown = fillDown.flag()
	}
	c.checkOptions(s)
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
	if IsSystemColumn(s.name) {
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
