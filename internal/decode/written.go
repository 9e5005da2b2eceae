package decode

import (
	"bytes"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// An erasure has only the digest of a value as it was stored at the time, which
// may have been with spaces or a wrapping. So in a table that has erasures, a row
// whose texts were stripped or corrected has a copy with those texts as written.
// The copy gets its own computed columns, and a rule may match either.

// writtenColumn is a text column that is a key, has erasures, or is the input of one that does.
type writtenColumn struct {
	index int
	text  []byte // the last that was not blank, which `fill_down` copies
}

func writtenColumns(d *decoder) (columns []writtenColumn) {
	feedsErasures := d.table.Needed(slices.Collect(maps.Keys(d.file.Erasures.Digests))...)
	for i, c := range d.columns {
		if c.Type.Kind == config.Text && (c.isKey || feedsErasures[c.Name]) {
			columns = append(columns, writtenColumn{index: i})
		}
	}
	return columns
}

// noteWritten gives the row at hand a copy as written, if any of its texts was changed.
func (d *decoder) noteWritten(rec *record.Record, b *binding, repair *repair) {
	for n := range d.eraser.written {
		written := &d.eraser.written[n]
		c := &d.columns[written.index]
		field := d.row.Field(written.index)
		if field == nil {
			continue
		}
		cell, isFixed := repair.cell(written.index)
		if !isFixed {
			cell = b.cell(written.index, c, rec)
		}
		switch {
		case c.FillDown && d.isNull(c, cell):
		case isFixed:
			written.text = cell.AppendText(written.text[:0])
		case c.FromPath != nil:
			written.text = append(written.text[:0], c.inPath...)
		default:
			literal := uncorrected(rec, b.direct[written.index], cell)
			written.text = literal.AppendText(written.text[:0])
		}
		if !bytes.Equal(field, written.text) {
			d.row.writtenCopy().replace(written.index, textField(written.text))
		}
	}
}

// uncorrected returns the cell at a position as it stands in the file.
func uncorrected(rec *record.Record, position int, cell *value.Cell) value.Cell {
	if literal, differs := rec.Literal(position); differs {
		return literal
	}
	for _, mark := range rec.Marks {
		if mark.Position == position && mark.Kind == record.ThaiDate {
			return mark.Was
		}
	}
	return *cell
}

// writtenCopy returns the row's copy as written, which it makes on the first call.
func (r *Row) writtenCopy() *Row {
	if r.written == nil {
		written := *r
		written.Data = slices.Clone(r.Data)
		written.Faults = slices.Clone(r.Faults)
		written.starts = slices.Clone(r.starts)
		written.uncomputed = slices.Clone(r.uncomputed)
		written.isWrittenCopy = true
		r.written = &written
	}
	return r.written
}
