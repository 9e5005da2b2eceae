package decode

import (
	"bytes"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// Types alone do not tell a row from a title: "Printed,2026-04-03,," fits a
// text key and a date. So a line is also compared with the file's first rows.

// sampleRows is how many of the first rows a line is compared with.
const sampleRows = 20

// trial is scratch space for reading records that do not load.
type trial struct {
	binding *binding
	data    []byte
}

// readsAsRow reports whether a record has a value, and none that its column
// refuses. The record does not settle any column's decimal mark or order of dates.
func (d *decoder) readsAsRow(rec *record.Record) bool {
	if d.trial.binding == nil || d.trial.binding.header != rec.Header {
		d.trial.binding, _ = d.bind(rec.Header) // of two fields that match, the first will do
	}
	hasValue := false
	for i := range d.columns {
		c := &d.columns[i]
		if c.names == nil || c.inElement != nil {
			continue
		}
		cell := d.trial.binding.cell(i, c, rec)
		if d.isNull(c, cell) {
			if c.Required && !c.FillDown {
				return false
			}
			continue
		}
		if !d.fits(c, cell) {
			return false
		}
		hasValue = true
	}
	return hasValue
}

func (d *decoder) fits(c *column, cell *value.Cell) bool {
	encoder := c.encoder
	data, err := encoder.Append(d.trial.data[:0], cell)
	if err == nil {
		d.trial.data = data
		return true
	}
	return isAmbiguous(err)
}

// startsWithLabel is true of "Total,,12.50" and of "Printed:,2026-04-03".
func startsWithLabel(rec *record.Record) bool {
	i := slices.IndexFunc(rec.Cells, func(c value.Cell) bool { return !c.IsBlank() })
	if i < 0 || !rec.Cells[i].IsText() {
		return false
	}
	text := bytes.TrimSpace(rec.Cells[i].Bytes)
	return bytes.HasSuffix(text, []byte(":")) || totalLabel.Match(text)
}

// look is what a record is compared by.
type look struct {
	values int // how many columns have one
	first  int // the column with the leftmost value
	shape  shape
}

// shape tells the number of an order from a label in its place. Each is more like a label than the last.
type shape uint8

const (
	unseen  shape = iota
	code          // it has digits and no space, or is no text
	phrase        // it has digits and spaces
	wording       // it has no digit
)

func shapeOf(c *column, cell *value.Cell) shape {
	switch text := bytes.TrimSpace(cell.Bytes); {
	case c.Type.Kind != config.Text || !cell.IsText():
		return code
	case !bytes.ContainsAny(text, "0123456789"):
		return wording
	case bytes.ContainsRune(text, ' '):
		return phrase
	}
	return code
}

func (d *decoder) lookOf(rec *record.Record, b *binding) look {
	var l look
	leftmost := len(rec.Cells)
	for i, refs := range b.refs {
		c := &d.columns[i]
		cell := b.cell(i, c, rec)
		if len(refs) == 0 || cell.IsBlank() {
			continue
		}
		l.values++
		if refs[0].position < leftmost {
			leftmost = refs[0].position
			l.first = i
			l.shape = shapeOf(c, cell)
		}
	}
	return l
}

// rowSample is what the first rows of a file look like.
type rowSample struct {
	rows   int
	fewest int     // values in one of them
	shapes []shape // by column: the one that is most like a label
}

func (d *decoder) addToSample(rec *record.Record, b *binding) {
	s := &d.sample
	values := 0
	for i, refs := range b.refs {
		c := &d.columns[i]
		if cell := b.cell(i, c, rec); len(refs) > 0 && !cell.IsBlank() {
			values++
			s.shapes[i] = max(s.shapes[i], shapeOf(c, cell))
		}
	}
	if s.rows == 0 || values < s.fewest {
		s.fewest = values
	}
	s.rows++
}

// resembles is false of a line with far fewer values than any row, or with a label where rows have a number.
func (s *rowSample) resembles(l look) bool {
	isLone := l.values == 1 && s.fewest != 1
	isSparse := 2*l.values < s.fewest
	usual := s.shapes[l.first]
	isLabelled := usual != unseen && l.shape > usual
	return !isLone && !isSparse && !isLabelled
}
