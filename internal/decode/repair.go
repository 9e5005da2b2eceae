package decode

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// Repair is what a user wants done about one bad row.
type Repair struct {
	// Fix is nil, or a JSON object of values to use instead of the file's. Its
	// keys are column names, or the file's own as Row.Record spells them.
	Fix     []byte
	Discard bool
}

// repair is a Repair resolved against the columns.
type repair struct {
	cells   map[int]*value.Cell // by column; nil without a usable fix
	fault   string              // why the fix is not usable
	discard bool
}

func (r *repair) cell(column int) (*value.Cell, bool) {
	if r.cells == nil {
		return nil, false
	}
	cell, ok := r.cells[column]
	return cell, ok
}

func (d *decoder) repairFor(rec *record.Record, b *binding) repair {
	return d.resolve(d.file.Repairs[rec.FileLine()], rec, b)
}

// emptyAsNull reads an empty text in a fix as null, as it would read in a CSV file.
func emptyAsNull(cell value.Cell) value.Cell {
	if cell.IsText() && len(cell.Bytes) == 0 {
		return value.Cell{}
	}
	return cell
}

// resolve works out which columns a fix sets.
func (d *decoder) resolve(wanted Repair, rec *record.Record, b *binding) repair {
	r := repair{discard: wanted.Discard}
	fix := bytes.TrimSpace(wanted.Fix)
	if len(fix) == 0 {
		return r
	}
	if !isObject(fix) {
		r.fault = `the fix is not a JSON object like {"amount": "12.50"}`
		return r
	}
	cells := map[int]*value.Cell{}
	namesSurplus := false
	for key, cell := range record.Members(fix) {
		namesSurplus = namesSurplus || key == label(rec.Header, len(rec.Cells)-1)
		cell = emptyAsNull(cell)
		if i := d.index(key); i >= 0 {
			cells[i] = &cell
		} else if !fixField(cells, key, cell, rec, b) {
			r.fault = fmt.Sprintf("the fix sets %s, which is neither a column nor a field of the record", Quote(key))
			return r
		}
	}
	// A stray delimiter shifts every value after it, and so at least the last.
	mayBeShifted := rec.Ragged && len(rec.Cells) >= rec.Width && !namesSurplus
	if last := b.lastColumn(); mayBeShifted && last >= 0 && cells[last] == nil {
		r.fault = fmt.Sprintf("the fix leaves column %s, whose value may be shifted: set it too", d.columns[last].Name)
		return r
	}
	r.cells = cells
	return r
}

// lastColumn returns the column that reads the rightmost field, or -1.
func (b *binding) lastColumn() int {
	column, rightmost := -1, -1
	for i, refs := range b.refs {
		if len(refs) > 0 && refs[0].position > rightmost {
			column, rightmost = i, refs[0].position
		}
	}
	return column
}

// fixField gives cell to the columns that read the field with this label,
// except those that the fix names itself. It reports whether there is such a field.
func fixField(cells map[int]*value.Cell, key string, cell value.Cell, rec *record.Record, b *binding) bool {
	position := 0
	for ; label(rec.Header, position) != key; position++ {
		if position+1 >= max(len(rec.Cells), len(rec.Header.Labels)) {
			return false
		}
	}
	for i, refs := range b.refs {
		at := slices.IndexFunc(refs, func(o fieldRef) bool { return o.position == position })
		switch {
		case at < 0 || cells[i] != nil:
		case refs[at].path == nil:
			cells[i] = &cell
		case cell.Kind == value.JSON:
			if nested, found := record.Dig(cell.Bytes, refs[at].path); found {
				cells[i] = &nested
			}
		}
	}
	return true
}
