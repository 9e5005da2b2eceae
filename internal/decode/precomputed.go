package decode

import (
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// A file that `extract` writes has no field for a column that is not stored. In their place it has one
// field with the values of the stored columns that are computed from those, as a JSON object by column.

// PrecomputedField is the name of that field. It is null in a row whose values could not be computed.
const PrecomputedField = "_orderly_computed"

// NeedsUnstored reports whether a column's value cannot be had without a field that is not stored. A stored
// input never counts as such, even if it is computed from one, since PrecomputedField gives its value.
func NeedsUnstored(table *config.Table, column config.Column) bool {
	isUnavailable := func(input config.Column) bool { return table.Index(input.Name) < 0 && NeedsUnstored(table, input) }
	if column.SQL != "" {
		return slices.ContainsFunc(table.Inputs(column), isUnavailable)
	}
	return table.Index(column.Name) < 0 && column.Reads() != nil
}

// bindPrecomputed makes the unstored columns optional, if the header has PrecomputedField in their place.
func (d *decoder) bindPrecomputed(b *binding) {
	if b.precomputed < 0 {
		return
	}
	d.unstoredNulls = map[int]*value.Cell{}
	for i := len(d.table.Columns); i < len(d.columns); i++ {
		if c := &d.columns[i]; NeedsUnstored(d.table, *c.Column) {
			optional := *c.Column
			optional.Required = false
			optional.FillDown = false
			c.Column = &optional
			c.present = true
			d.unstoredNulls[i] = &nullCell
		}
	}
}

// addPrecomputed adds the values in a record's PrecomputedField to its repair. The row's own fix wins over them.
func (d *decoder) addPrecomputed(r *repair, field *value.Cell) {
	if field.Kind == value.Null && r.cells == nil && r.fault == "" {
		r.fault = "a column that is not stored was bad or could not be computed from when the row was extracted: correct it there, or set the computed columns"
	}
	cells := maps.Clone(d.unstoredNulls)
	if isObject(field.Bytes) {
		for name, cell := range record.Members(field.Bytes) {
			if i := d.index(name); i >= 0 && d.columns[i].SQL != "" {
				cells[i] = &cell
			}
		}
	}
	maps.Copy(cells, r.cells)
	r.cells = cells
}
