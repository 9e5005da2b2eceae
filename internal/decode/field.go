package decode

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode/record"
	"github.com/orderly/orderly/internal/decode/value"
)

// appendField appends column i to the row. It returns an error only for a
// fault of the whole file.
func (d *decoder) appendField(i int, rec *record.Record, b *binding, repair *repair) error {
	c, row := &d.columns[i], &d.row
	cell, err := b.cell(i, c, rec)
	fix, isFixed := repair.cell(i)
	if isFixed {
		cell, err = fix, nil
	}
	var data []byte
	switch {
	case err != nil:
		d.appendFault(Fault{Column: c.Name, Message: err.Error()})
		return nil
	case row.Ragged && !c.isKey:
		row.Data = append(row.Data, nullField...)
		return nil
	case d.isNull(c, cell):
		d.appendNull(c)
		return nil
	case isFixed || row.Ragged || repair.discard: // none of them is evidence of the file's spelling
		data, err = d.appendAside(c, cell, isFixed)
	default:
		if data, err = c.encoder.Append(row.Data, cell); err != nil {
			data, err = d.retrySettled(i, cell, err)
		}
	}
	if fault, ok := err.(*record.Error); ok { //nolint:errorlint // never wrapped, and this runs for every cell
		return fault
	} else if err != nil {
		d.appendFault(Fault{Column: c.Name, Message: shown(cell.String()) + " " + err.Error()})
		return nil
	}
	row.Data = data
	return nil
}

func (d *decoder) appendAside(c *column, cell *value.Cell, isFixed bool) ([]byte, error) {
	encoder := c.encoder
	if !isFixed {
		return encoder.Append(d.row.Data, cell)
	}
	data, err := encoder.AppendFix(d.row.Data, cell)
	if _, ok := errors.AsType[*value.AmbiguityError](err); ok {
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
	d.row.Data, d.row.Faults = append(d.row.Data, nullField...), append(d.row.Faults, fault)
}

// isNull reports whether a cell stands for no value. Text columns keep white
// space, and the empty string of a typed format, unless it would have to serve
// as a key or stand in for the value above.
func (d *decoder) isNull(c *column, cell *value.Cell) bool {
	if !cell.IsText() {
		return cell.Kind == value.Null
	}
	if text := cell.Bytes; len(d.table.Read.Nulls) == 0 && len(text) > 0 && text[0]-'!' < 0x5f {
		return false
	}
	text := bytes.TrimSpace(cell.Bytes)
	if len(text) == 0 {
		keepsBlanks := c.Type.Kind == config.Text || c.Type.Kind == config.JSONB && cell.Kind == value.String
		if !keepsBlanks || c.isKey || c.FillDown {
			return true
		}
	}
	return slices.ContainsFunc(d.table.Read.Nulls, func(null string) bool { return null == string(text) || null == string(cell.Bytes) })
}

// retrySettled encodes a cell again once the rest of its column has had its
// say, if that could change the outcome.
func (d *decoder) retrySettled(i int, cell *value.Cell, err error) (data []byte, _ error) {
	c := &d.columns[i]
	_, isAmbiguous := errors.AsType[*value.AmbiguityError](err)
	_, isDoubtful := errors.AsType[*value.DoubtError](err)
	if (isAmbiguous || isDoubtful) && !c.encoder.Settled() && !c.searched && c.FromPath == nil {
		if err := d.lookAhead(c); err != nil {
			if fault, ok := errors.AsType[*record.Error](err); ok {
				return nil, fault
			}
			return nil, &record.Error{Reason: err.Error()}
		}
		data, err = c.encoder.Append(d.row.Data, cell)
		_, isAmbiguous = errors.AsType[*value.AmbiguityError](err)
	}
	if isAmbiguous {
		return nil, &record.Error{Line: d.row.Line, Column: c.Name, Reason: shown(cell.String()) + " " + err.Error()}
	}
	return data, err
}

// lookAhead reads the file a second time until a value settles the convention
// of target. The other columns listen too, to spare them a pass of their own.
func (d *decoder) lookAhead(target *column) error {
	reader, err := d.source.Open(d.options())
	if err != nil {
		return err
	}
	defer reader.Close()
	var b *binding
	for !target.encoder.Settled() {
		rec, err := reader.Next()
		if errors.Is(err, io.EOF) {
			for i := range d.columns {
				d.columns[i].searched = true
			}
			return nil
		}
		if err == nil && (b == nil || rec.Header != b.header) {
			b, err = d.bind(rec.Header)
		}
		if err != nil {
			return err
		}
		d.observe(rec, b)
	}
	return nil
}

func (d *decoder) observe(rec *record.Record, b *binding) {
	repair := d.repairFor(rec, b)
	if rec.Ragged || repair.discard {
		return
	}
	for i := range d.columns {
		c := &d.columns[i]
		_, isFixed := repair.cell(i)
		if cell, err := b.cell(i, c, rec); err == nil && !isFixed && !d.isNull(c, cell) {
			c.encoder.Observe(cell)
		}
	}
}
