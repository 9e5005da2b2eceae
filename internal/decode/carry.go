package decode

import (
	"slices"

	"github.com/orderly/orderly/internal/config"
)

// StoredRow is a row that a file gave under earlier settings.
type StoredRow struct {
	Line int64
	// Fields are those of Carrying.Columns, with nil for null: numeric and jsonb as text, the others in binary form.
	Fields  [][]byte
	Dropped bool
	Erased  bool // it has values only in the columns for which SurvivesErasure is true
	Empty   bool // it stands for a record without elements
}

// OfElements names the columns that are null in a row which stands for a record without elements.
func OfElements(table *config.Table) (names []string) {
	if table.Read.Each == "" {
		return nil
	}
	for _, c := range newDecoder(table, File{}, nil).columns[:len(table.Columns)] {
		if c.varies && !slices.ContainsFunc(c.names, func(n name) bool { return !n.element }) {
			names = append(names, c.Name)
		}
	}
	return names
}

// Carrying is how stored rows become rows of a table whose settings have changed.
type Carrying struct {
	// Table is what to load them under. It tolerates no bad row, and lacks the KeptRules.
	Table *config.Table
	// Columns are the stored ones that the table still declares, with the types that they had.
	Columns []config.Column

	Null       []string // the table's columns for which nothing is stored
	KeptValues []string // the computed columns that keep their stored values, as their inputs are not stored
	KeptRules  []string // the rules that cannot be run again, as their inputs are not stored
	// ErasedCompete is false if erased rows lack what the key or the version now needs.
	ErasedCompete bool

	whole, erased map[string]valueSources // by the mount of each source
	keepsDrops    bool                    // one of `drop_rows` cannot be run again, so dropped rows stay dropped
	keepsKey      bool                    // the key has the same columns as before
}

// valueSource is where a carried row gets a column's value from.
type valueSource uint8

const (
	fromNowhere valueSource = iota
	fromStore
	fromPath
	fromSQL
	fromFix
)

// valueSources has one for each column, by name.
type valueSources map[string]valueSource

func valueSourcesOf(table *config.Table, isStored func(column string) bool) valueSources {
	s := valueSources{}
	for _, c := range table.Declared() {
		switch {
		case c.FromPath != nil:
			s[c.Name] = fromPath
		case c.SQL != "" && s.hasAll(table.Inputs(c)):
			s[c.Name] = fromSQL
		case isStored(c.Name):
			s[c.Name] = fromStore
		}
	}
	return s
}

func (s valueSources) hasAll(columns []config.Column) bool {
	return !slices.ContainsFunc(columns, func(c config.Column) bool { return s[c.Name] == fromNowhere })
}

// NewCarrying takes the table's settings, and its columns, key, version and day as they were, under their new names.
func NewCarrying(table, was *config.Table) *Carrying {
	isStored := func(column string) bool { return was.Index(column) >= 0 }
	c := &Carrying{whole: map[string]valueSources{}, erased: map[string]valueSources{}}
	for _, column := range table.Declared() {
		if isStored(column.Name) {
			c.Columns = append(c.Columns, was.Columns[was.Index(column.Name)])
		}
	}
	c.keepsKey = slices.Equal(table.Key, was.Key)
	c.ErasedCompete = len(table.Key) > 0
	for _, source := range table.AllSources() {
		c.whole[source.Mount] = valueSourcesOf(source, isStored)
		c.erased[source.Mount] = valueSourcesOf(source, func(column string) bool { return isStored(column) && SurvivesErasure(was, column) })
		c.noteGaps(source)
	}
	dropRows := c.runnable(table, table.DropRows)
	c.keepsDrops = len(c.KeptRules) > 0
	checks := c.runnable(table, table.Checks)
	c.Table = table.Changed(func(t *config.Table) {
		t.MaxBadRows = config.Tolerance{}
		t.DropRows = dropRows
		t.Checks = checks
	})
	return c
}

// noteGaps notes the columns whose values cannot be worked out again from the stored rows of a source.
func (c *Carrying) noteGaps(source *config.Table) {
	whole, erased := c.whole[source.Mount], c.erased[source.Mount]
	for _, column := range source.Columns {
		switch name := column.Name; {
		case slices.Contains(c.Null, name) || slices.Contains(c.KeptValues, name):
		case whole[name] == fromNowhere:
			c.Null = append(c.Null, name)
		case whole[name] == fromStore && column.SQL != "":
			c.KeptValues = append(c.KeptValues, name)
		}
		decidesWinner := column.Name == source.Version || slices.Contains(source.Key, column.Name)
		if decidesWinner && erased[column.Name] == fromNowhere {
			c.ErasedCompete = false
		}
	}
}

// runnable returns the rules that have their inputs, and notes the others.
func (c *Carrying) runnable(table *config.Table, rules []config.Rule) (left []config.Rule) {
	for _, rule := range rules {
		inputs := config.Mentioned(table.Fields(), rule.SQL)
		if table.AnySource(func(source *config.Table) bool { return !c.whole[source.Mount].hasAll(inputs) }) {
			c.KeptRules = append(c.KeptRules, rule.Name)
		} else {
			left = append(left, rule)
		}
	}
	return left
}

// Takes reports whether a column gets its stored values, as opposed to new ones or none.
func (c *Carrying) Takes(column string) bool {
	return !c.Table.AnySource(func(source *config.Table) bool { return c.whole[source.Mount][column] != fromStore })
}
