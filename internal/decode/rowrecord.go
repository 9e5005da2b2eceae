package decode

import (
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// Record returns the record as read, before any fix, as a new JSON object that jsonb
// accepts. It has only the fields that stored columns read. It is nil if there is no
// telling which values may be kept, or if the row has waited for Compute.
func (r *Row) Record() []byte {
	if r.record == nil {
		return nil
	}
	d := r.of
	if d.private && d.mayHaveMisplacedValues(r.record) {
		return nil // a private value may lie in any field
	}
	if d.redactor == nil {
		d.redactor = NewRedactor(d.table)
	}
	return d.redactor.Redact(r.recordAsJSON())
}

// mayHaveMisplacedValues reports whether the record at hand may have values where no column expects them.
func (d *decoder) mayHaveMisplacedValues(rec *record.Record) bool {
	return rec.Ragged || d.each != nil && d.each.hasUnexpectedShape()
}

// placedCells returns how many of the record's first cells may be kept. In a ragged record, a later
// cell may have been shifted out of a field that no column reads, and so may be anything.
func (r *Row) placedCells() int {
	rec := r.record
	if !rec.Ragged {
		return len(rec.Cells)
	}
	unread := slices.IndexFunc(rec.Header.Labels, func(label string) bool { return !r.of.redactor.reads(label) })
	if unread < 0 {
		return min(len(rec.Cells), len(rec.Header.Labels))
	}
	lacking := max(rec.Width-len(rec.Cells), 0)
	return min(max(unread-lacking, 0), len(rec.Cells))
}

// recordAsJSON returns the record as a JSON object, before it is redacted.
func (r *Row) recordAsJSON() []byte {
	if raw := r.record.JSON; raw != nil && value.CheckJSON(raw) == nil {
		return append([]byte(nil), raw...)
	}
	object := []byte{'{'}
	for i := range r.placedCells() {
		if r.record.Fetched != nil && !r.record.Fetched[i] {
			continue
		}
		if len(object) > 1 {
			object = append(object, ',')
		}
		object = append(value.AppendQuoted(object, storable(label(r.record.Header, i))), ':')
		cell := &r.record.Cells[i]
		member := cell.AppendJSON(nil)
		isCSV := r.record.Header.Delimiter != ""
		switch {
		case isCSV && cell.Kind == value.Null:
			object = append(object, `""`...)
		case value.CheckJSON(member) == nil:
			object = append(object, member...)
		default:
			object = value.AppendQuoted(object, storable(cell.String()))
		}
	}
	return append(object, '}')
}

func label(h *record.Header, position int) string {
	if position < len(h.Labels) {
		return h.Labels[position]
	}
	return fmt.Sprintf("[%d]", position+1)
}
