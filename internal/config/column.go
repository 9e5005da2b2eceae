package config

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/orderly/orderly/internal/digest"
)

// MaxColumns bounds a table's columns, and a file's.
const MaxColumns = 1000

var systemColumns = []string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}

// Column is one declared column.
type Column struct {
	Name        string
	Type        Type
	From        []string       // headers or dotted paths; empty means Name
	FromPath    *regexp.Regexp // has exactly one group
	Required    bool           // also true for key and day columns
	DateFormat  string
	Round       bool
	FillDown    bool
	SQL         string // computes it; empty if it is read
	NotStored   bool
	RenamedFrom string
	DigestedAs  string // no setting: the loader fills it in where a table's digests know the column by another name

	Place int // among all that are declared
	At    Position
}

// columnOptions are the settings of a column.
var columnOptions = []option[Column]{
	{
		"type",
		func(c *Column, s setting) { c.Type = parseColumnType(s) },
		func(c Column) digest.Fact { return digest.Text("", c.Type.String()) },
	},
	{
		"from",
		func(c *Column, s setting) { c.From = each(s.items(), setting.text) },
		Column.headers,
	},
	patternOption("from_path", func(c *Column) **regexp.Regexp { return &c.FromPath }, setting.patternWithGroup),
	flagOption("required", func(c *Column) *bool { return &c.Required }),
	textOption("date_format", func(c *Column) *string { return &c.DateFormat }, setting.text),
	flagOption("round", func(c *Column) *bool { return &c.Round }),
	flagOption("fill_down", func(c *Column) *bool { return &c.FillDown }),
	{
		"sql",
		func(c *Column, s setting) {
			if s.present() {
				c.SQL, c.At = parseSQL(s), s.position()
			}
		},
		func(c Column) digest.Fact { return digest.Text("sql", c.SQL) },
	},
	{
		"store",
		func(c *Column, s setting) { c.NotStored = !s.boolOr(true) },
		func(c Column) digest.Fact { return digest.Flag("not stored", c.NotStored) },
	},
	{
		"renamed_from",
		func(c *Column, s setting) { c.RenamedFrom = s.text() },
		func(Column) digest.Fact { return digest.Fact{} }, // it counts among the headers
	},
}

// headers states what the column reads, unless that is only its own name.
func (c Column) headers() digest.Fact {
	if len(c.From) == 0 && c.RenamedFrom == "" {
		return digest.Fact{}
	}
	return digest.Text("from", c.Reads()...)
}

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
	column := Column{Name: s.name, At: s.position()}
	if !s.is(yaml.MappingNode) {
		column.Type = parseColumnType(s)
		return column
	}
	long := s.section(namesOf(columnOptions))
	long.need("type")
	parseOptions(&column, long, columnOptions)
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
	for _, option := range []string{"from", "from_path", "date_format", "fill_down"} {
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
	if c.DateFormat != "" && !strings.Contains(c.DateFormat, "%") {
		s.get("date_format").expected(`in strftime style, such as "%d/%m/%Y"`)
	}
	if c.Round && !c.Type.is(Numeric, Integer, Bigint) {
		s.get("round").failf("applies only to numeric, integer and bigint columns")
	}
}
