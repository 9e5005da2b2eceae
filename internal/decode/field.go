package decode

import (
	"bytes"
	"errors"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// appendFields encodes every column. It returns an error only for a fault of
// the whole file.
func (d *decoder) appendFields(rec *record.Record, b *binding, repair *repair) error {
	row := &d.row
	isOrdinary := !rec.Ragged && len(rec.Marks) == 0 && repair.cells == nil && !repair.discard
	for i, position := range b.direct {
		row.starts[i] = len(row.Data)
		// Nearly every cell takes this shortcut. Any other, or one that fails, goes the long way.
		if isOrdinary && position >= 0 && d.columns[i].nulls == nil && rec.Cells[position].HasValue() {
			if data, err := d.columns[i].encoder.Append(row.Data, &rec.Cells[position]); err == nil {
				row.Data = data
				continue
			}
		}
		if err := d.appendField(i, rec, b, repair); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) appendField(i int, rec *record.Record, b *binding, repair *repair) error {
	c := &d.columns[i]
	row := &d.row
	cell, isFixed := repair.cell(i)
	if !isFixed {
		cell = b.cell(i, c, rec)
	}
	mayBeShifted := row.Ragged && !c.inKey
	isComputedLater := c.SQL != "" && !isFixed
	switch {
	case mayBeShifted || isComputedLater:
		row.Data = append(row.Data, nullField...)
	case d.isNull(c, cell):
		d.appendNull(c)
	case !isFixed && hasMark(rec, b.direct[i], record.ErrorValue):
		d.appendFault(Fault{Column: c.Name, Message: c.explain(cell, value.ErrErrorValue)})
	case isFixed || row.Ragged || repair.discard: // such a cell must not settle the decimal mark or the order of dates
		data, err := d.encodeOnCopy(c, cell, isFixed)
		d.accept(c, cell, data, err)
	default:
		data, err := c.encoder.Append(row.Data, cell)
		if err != nil {
			return d.handleRefusal(c, cell, err)
		}
		row.Data = data
	}
	return nil
}

// accept takes the outcome of encoding a cell.
func (d *decoder) accept(c *column, cell *value.Cell, data []byte, err error) {
	if err == nil {
		d.row.Data = data
	} else {
		d.appendFault(Fault{Column: c.Name, Message: c.explain(cell, err)})
	}
}

func (c *column) explain(cell *value.Cell, err error) string {
	if c.secret {
		return "the value " + err.Error()
	}
	return explain(cell, err) + c.hint(cell, err)
}

func explain(cell *value.Cell, err error) string {
	if cell.Kind == value.Unreadable {
		return err.Error() + ": " + Quote(cell.String())
	}
	return Quote(cell.String()) + " " + err.Error()
}

// encodeOnCopy encodes a cell with a copy of the column's encoder, so that the column learns nothing from it.
func (d *decoder) encodeOnCopy(c *column, cell *value.Cell, isFixed bool) ([]byte, error) {
	encoder := c.encoder
	if !isFixed {
		return encoder.Append(d.row.Data, cell)
	}
	data, err := encoder.AppendFix(d.row.Data, cell)
	if isAmbiguous(err) {
		err = errors.New("is an ambiguous fix; write it like 1234.50 or 2026-01-31")
	}
	return data, err
}

func (d *decoder) appendNull(c *column) {
	if c.Required && !c.FillDown {
		d.appendFault(blankFault(c))
	} else {
		d.row.Data = append(d.row.Data, nullField...)
	}
}

func blankFault(c *column) Fault {
	return Fault{Column: c.Name, Message: "is empty, but required", Blank: true}
}

func (d *decoder) appendFault(fault Fault) {
	d.row.Data = append(d.row.Data, nullField...)
	d.row.Faults = append(d.row.Faults, fault)
}

// isNull reports whether a cell stands for no value.
func (d *decoder) isNull(c *column, cell *value.Cell) bool {
	if !cell.IsText() {
		return cell.Kind == value.Null
	}
	text := bytes.TrimSpace(cell.Bytes)
	if c.isTextKey() {
		text = value.SpellKey(cell.Bytes)
	}
	if len(text) == 0 && !d.keepsBlank(c, cell) {
		return true
	}
	return slices.ContainsFunc(c.nulls, func(null string) bool { return null == string(text) || null == string(cell.Bytes) })
}

// keepsBlank reports whether a blank text is a value. Text columns keep white space, and the empty
// string of a typed format, unless it would have to serve as a key or `fill_down` is to replace it.
func (d *decoder) keepsBlank(c *column, cell *value.Cell) bool {
	isTidied := d.table.Read.Tidy && cell.Kind == value.Text
	if c.isKey || c.FillDown || isTidied {
		return false
	}
	return c.Type.Kind == config.Text || c.Type.Kind == config.JSONB && cell.Kind == value.String
}
