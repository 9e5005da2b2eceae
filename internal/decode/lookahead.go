package decode

import (
	"errors"
	"io"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// handleRefusal deals with a cell that its encoder refused. If the cell depends on the decimal mark or the
// order of dates, the rest of the column is read to settle that. If it stays ambiguous, the whole file is at fault.
func (d *decoder) handleRefusal(c *column, cell *value.Cell, refusal error) error {
	if d.source == nil { // there is no file to read ahead in, or to reject
		d.accept(c, cell, nil, refusal)
		return nil
	}
	_, mayBeThousands := errors.AsType[*value.MaybeThousandsError](refusal)
	canLookAhead := !c.encoder.Settled() && !c.searched && c.FromPath == nil
	var data []byte
	if canLookAhead && (isAmbiguous(refusal) || mayBeThousands) {
		if err := d.lookAhead(c); err != nil {
			return err
		}
		data, refusal = c.encoder.Append(d.row.Data, cell)
	}
	if isAmbiguous(refusal) {
		_, line := d.sections.Locate(d.row.Line)
		return &record.Error{Line: line, Column: c.Name, Reason: c.explain(cell, refusal)}
	}
	d.accept(c, cell, data, refusal)
	return nil
}

// isAmbiguous reports whether an encoder refused a cell for having two meanings.
func isAmbiguous(err error) bool {
	_, ok := errors.AsType[*value.AmbiguityError](err)
	return ok
}

// lookAhead reads the file a second time until a value settles the convention
// of target. The other columns observe their values too, to spare them a pass of their own.
func (d *decoder) lookAhead(target *column) error {
	for i := range d.columns { // a field of another section must not count as present in this one
		defer func(present bool) { d.columns[i].present = present }(d.columns[i].present)
	}
	err := d.eachSection(d.options(), func(reader *record.Reader) error { return d.observeSection(reader, target) })
	if errors.Is(err, errSettled) {
		return nil
	}
	for i := range d.columns {
		d.columns[i].searched = true
		d.columns[i].encoder.Conclude()
	}
	return err
}

// errSettled ends a look ahead that has found what it needed.
var errSettled = errors.New("settled")

// observeSection shows the encoders a section's values. It returns errSettled once target is settled, and nil at the end of the section.
func (d *decoder) observeSection(reader *record.Reader, target *column) error {
	var b *binding
	each := newExpander(d) // d.each is in the middle of a record
	for !target.encoder.Settled() {
		rec, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return d.withoutQuotedValues(err)
		}
		if b == nil || rec.Header != b.header {
			b, err = d.bind(rec.Header)
		}
		switch {
		case err != nil:
		case each == nil:
			d.observe(rec, b, d.repairFor(rec, b))
		default:
			err = each.expand(rec, b, func(p *part) error {
				d.observe(&each.flat, each.identity, p.repair)
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return errSettled
}

func (d *decoder) observe(rec *record.Record, b *binding, repair repair) {
	if rec.Ragged || repair.discard {
		return
	}
	for i := range d.columns {
		c := &d.columns[i]
		_, isFixed := repair.cell(i)
		if cell := b.cell(i, c, rec); !isFixed && !d.isNull(c, cell) {
			c.encoder.Observe(cell)
		}
	}
}
