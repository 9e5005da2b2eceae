package decode

import (
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/value"
)

// column is a declared column, with what this file has shown about it.
type column struct {
	*config.Column
	encoder   value.Encoder
	names     []name     // the names that may feed it; none if it is added, or has from_path or sql
	inElement []name     // the rest of each name that leads into an element of `each`
	varies    bool       // it reads an element, or is computed from a column that does
	fromPath  value.Cell // its value, with from_path
	inPath    string     // that value as the path spells it
	isKey     bool
	inKey     bool      // it is a key column, or a key column is computed from it
	secret    bool      // no message may quote its values
	remains   bool      // an erased row keeps its value
	present   bool      // the section's header, or some JSON record of the section, has a field for it
	searched  bool      // looking ahead did not settle its decimal mark or order of dates
	lacking   sightings // the sections that have no field for it
	nulls     []string  // the texts that stand for null: the table's, and its own
}

// newColumns returns a column for each of Table.Fields.
func newColumns(table *config.Table, erasures Erasures) []column {
	fields := table.Fields()
	inKey := table.Needed(table.Key...)
	columns := make([]column, len(fields))
	for i := range fields {
		c := &fields[i]
		isUnstored := i >= len(table.Columns)
		columns[i] = column{
			Column:  c,
			encoder: value.NewEncoder(table, c),
			isKey:   slices.Contains(table.Key, c.Name),
			inKey:   inKey[c.Name],
			secret:  isUnstored || erasures.Digests[c.Name] != nil,
			remains: SurvivesErasure(table, c.Name),
			nulls:   table.NullsOf(c),
		}
		columns[i].encoder.GuardKey(inKey[c.Name])
		columns[i].names, columns[i].inElement = namesOf(c, table.Read.Each)
	}
	if table.Read.Each == "" {
		return columns
	}
	for i := range columns {
		needed := table.Needed(columns[i].Name)
		columns[i].varies = slices.ContainsFunc(columns, func(c column) bool { return needed[c.Name] && c.inElement != nil })
	}
	return columns
}
