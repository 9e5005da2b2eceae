package config

import "slices"

// column returns the column that s names, or a blank one after reporting the fault.
func (t *Table) column(s setting) *Column {
	name := s.text()
	if i := t.Index(name); i >= 0 {
		return &t.Columns[i]
	}
	if indexIn(t.Unstored, name) >= 0 {
		s.failf("%s has `store: false`, and this setting needs a column that is stored", name)
		return &Column{}
	}
	s.failf("%s is not one of the columns; %s", s.written(), suggest(name, t.columnNames()))
	return &Column{}
}

func (t *Table) columnNames() (names []string) {
	for _, column := range t.Fields() {
		names = append(names, column.Name)
	}
	return names
}

// needsDay ends the refusal of a setting that a table without `day` cannot have.
const needsDay = "goes by days, so it needs `day`"

func (t *Table) parseDay(table section) {
	s := table.get("day")
	if !s.present() {
		for _, name := range []string{"late_after", "summaries", "retain"} {
			if other := table.get(name); other.present() && !other.isNull() {
				other.failf(needsDay)
			}
		}
		return
	}
	column := t.column(s)
	if !column.Type.IsTime() {
		s.failf("must name a date, timestamp or timestamptz column, and %s is %s", column.Name, column.Type)
	}
	column.Required = true
	t.Day = column.Name
}

func (t *Table) parseKey(s setting) {
	for _, item := range s.items() {
		column := t.column(item)
		if column.Type.is(JSONB, Double) {
			item.failf("%s is %s, which cannot identify an order", column.Name, column.Type)
		}
		if slices.Contains(t.Key, column.Name) {
			item.failf("%s is listed twice", column.Name)
		}
		column.Required = true
		t.Key = append(t.Key, column.Name)
	}
}

func (t *Table) parseVersion(s setting) {
	if !s.present() {
		return
	}
	column := t.column(s)
	if len(t.Key) == 0 {
		s.failf("needs `key`, which says what it is a version of")
	}
	if column.Type.is(JSONB, Boolean) {
		s.failf("%s is %s, which cannot tell newer from older", column.Name, column.Type)
	}
	t.Version = column.Name
}

func (t *Table) parseRowsPerKey(s setting) {
	t.ManyRowsPerKey = s.choice() == "many"
	if t.ManyRowsPerKey && len(t.Key) == 0 {
		s.failf("`many` needs `key`")
	}
}
