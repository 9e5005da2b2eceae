package config

import (
	"regexp"
	"slices"
	"strings"
)

// Totals says where a file's footer states its count of records, and its sums. Each pattern
// has exactly one group.
type Totals struct {
	Count *regexp.Regexp `json:"count,omitzero"` // nil when not set
	Sums  []Sum          `json:"sum,omitzero"`   // in the order of their columns' names
}

// Sum is the control total of one column.
type Sum struct {
	Column  string         `json:"column"`
	Pattern *regexp.Regexp `json:"pattern"`
}

func (r *Read) parseTotals(s setting) {
	if !s.present() {
		return
	}
	section := s.section()
	r.Totals = &Totals{Count: section.get("count").patternWithGroup(), Sums: each(section.get("sum").entries(), parseSum)}
	format, named := formatNamed(r.Format)
	switch {
	case r.Totals.Count == nil && r.Totals.Sums == nil:
		s.failf("needs `count` or `sum`")
	case r.Footer == nil:
		s.failf("needs `footer`, to find the line where the data ends and the totals start")
	case named && !format.HasFooter:
		s.failf("cannot go with `format: %s`, as only CSV and xlsx have a footer", r.Format)
	}
	slices.SortFunc(r.Totals.Sums, func(a, b Sum) int { return strings.Compare(a.Column, b.Column) })
}

func parseSum(s setting) Sum { return Sum{Column: s.name, Pattern: s.patternWithGroup()} }

// checkSums refuses a sum of a column that has no numbers in the file. It is apart
// from parseTotals because `read` is parsed before the columns.
func (t *Table) checkSums(totals setting) {
	fields := t.Fields()
	for _, s := range totals.section().get("sum").entries() {
		i := indexIn(fields, s.name)
		switch {
		case i < 0:
			s.failf("%q is not one of the columns; %s", s.name, suggest(s.name, t.columnNames()))
		case !fields[i].Type.is(Integer, Bigint, Numeric, Double):
			s.failf("%s is %s, and only integer, bigint, numeric and double columns can be summed", s.name, fields[i].Type)
		case fields[i].SQL != "":
			s.failf("%s is computed, so the file has no values of it to sum", s.name)
		case fields[i].FromPath != nil:
			s.failf("%s comes from the path, so the file has no values of it to sum", s.name)
		}
	}
}
