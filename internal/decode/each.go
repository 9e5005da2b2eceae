package decode

import (
	"fmt"
	"math"
	"slices"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// ArrayShape is the reason of a record whose `each` is no array, or has an element without fields.
const ArrayShape = "array_shape"

// maxElements is how many rows of a file the loader can number.
const maxElements = math.MaxUint32

// expander turns a record into a row for each element of its array.
type expander struct {
	*decoder
	name       string   // as in `each`
	path       []string // the keys of its steps
	scalars    bool     // some column reads the element itself, so an element need not be an object
	seen       int64    // elements, in the file so far
	seenBefore int64    // in earlier sections

	array  value.Cell // of the record at hand, as it was read
	shared []choice   // what the record itself gives each column

	element record.Record
	inner   *binding // of element

	// A row is made from flat, which has a cell for each column. identity binds column i to cell i.
	flat     record.Record
	identity *binding
}

// choice is a cell, and the position in `from` of the name that found it.
type choice struct {
	cell      value.Cell
	fromIndex int
}

// part is what one row of a record has of its own.
type part struct {
	element int // as in Row
	repair  repair
	fault   *Fault
}

// newExpander returns nil without `each`.
func newExpander(d *decoder) *expander {
	if d.table.Read.Each == "" {
		return nil
	}
	n := len(d.columns)
	e := &expander{
		decoder:  d,
		name:     d.table.Read.Each,
		path:     record.PathKeys(d.table.Read.Each),
		shared:   make([]choice, n),
		flat:     record.Record{Cells: make([]value.Cell, n)},
		identity: &binding{refs: make([][]fieldRef, n), direct: make([]int, n)},
	}
	for i := range d.columns {
		e.identity.refs[i] = []fieldRef{{position: i}}
		e.identity.direct[i] = i
		e.scalars = e.scalars || slices.ContainsFunc(d.columns[i].inElement, func(n name) bool { return n.text == "" })
	}
	return e
}

// emitAll passes on the rows of a record.
func (d *decoder) emitAll(rec *record.Record, b *binding, visit func(*Row) error) error {
	e := d.each
	if e == nil {
		return d.emit(rec, b, visit)
	}
	return e.expand(rec, b, func(p *part) error {
		row := &d.row
		row.start(rec)
		row.Element = p.element
		row.Empty = p.element == 0 && p.fault == nil
		row.noElement = p.element == 0 || p.fault != nil
		if p.fault != nil {
			row.Faults = append(row.Faults, *p.fault)
		}
		return d.build(&e.flat, e.identity, &p.repair, visit)
	})
}

// expand fills flat for each row in turn. A record without elements still gives one row.
func (e *expander) expand(rec *record.Record, b *binding, visit func(*part) error) error {
	e.flat.Line = rec.Line
	for i := range e.columns {
		cell, fromIndex := b.choose(b.refs[i], &e.columns[i], rec)
		e.shared[i] = choice{*cell, fromIndex}
		e.flat.Cells[i] = *cell
	}
	array, _ := b.choose(b.array, &e.arrayColumn, rec)
	e.array = *array
	fix := e.fixFor(rec, b)

	var p part
	for n, element := range fix.elements() {
		e.seen++
		if e.seen > maxElements {
			return &record.Error{Line: rec.Line, Reason: fmt.Sprintf("the file has more than the limit of %d elements", int64(maxElements))}
		}
		if err := e.take(rec.Line, element); err != nil {
			return err
		}
		p = part{element: n + 1, repair: e.repairOf(&fix, n)}
		if !e.fits(element) {
			p.fault = &Fault{Column: ArrayShape, Message: fmt.Sprintf("%s.%d is not an object", e.name, n)}
		}
		if err := visit(&p); err != nil {
			return err
		}
	}
	if p.element > 0 {
		return nil
	}
	p.repair = fix.repair
	switch {
	case fix.array.Kind == value.Null:
		p.fault = &Fault{Column: e.name, Message: "the record has no array " + e.name, Blank: true}
	case !isArray(fix.array):
		p.fault = &Fault{Column: ArrayShape, Message: e.name + " is not an array"}
	}
	return visit(&p)
}

func isArray(cell value.Cell) bool { return cell.Kind == value.JSON && cell.Bytes[0] == '[' }

func (e *expander) fits(element value.Cell) bool { return e.scalars || element.Kind == value.JSON }

// take gives flat the cells of an element.
func (e *expander) take(line int64, element value.Cell) (err error) {
	fields := []byte("{}")
	if element.Kind == value.JSON {
		fields = element.Bytes
	}
	e.element.Line = line
	if err := e.element.Fill(fields); err != nil {
		return err
	}
	if e.inner == nil || e.inner.header != e.element.Header {
		if e.inner, err = e.bindElement(e.element.Header); err != nil {
			return err
		}
	}
	for i := range e.columns {
		c := &e.columns[i]
		if c.inElement == nil {
			continue
		}
		cell, fromIndex := e.inner.choose(e.inner.refs[i], c, &e.element)
		for _, n := range c.inElement {
			if n.text == "" && n.fromIndex < fromIndex {
				cell, fromIndex = &element, n.fromIndex
			}
		}
		c.present = c.present || fromIndex != notFound
		if e.shared[i].fromIndex < fromIndex { // a field of the record comes earlier in `from`
			cell = &e.shared[i].cell
		}
		e.flat.Cells[i] = *cell
	}
	return nil
}

// hasUnexpectedShape reports whether the record at hand may have values where no column looks for them.
func (e *expander) hasUnexpectedShape() bool {
	if !isArray(e.array) {
		return e.array.Kind != value.Null
	}
	for _, element := range record.Members(e.array.Bytes) {
		if !e.fits(element) {
			return true
		}
	}
	return false
}

// locateFaults notes in which element each of a row's faults lies. A row without an element
// is not at fault for having no value in the columns that read one, so those faults are dropped.
func (e *expander) locateFaults(row *Row) {
	faults := row.Faults[:0]
	for _, fault := range row.Faults {
		switch i := e.index(fault.Column); {
		case row.Ragged && row.Element > 0:
			fault.Field = fmt.Sprintf("%s.%d", e.name, row.Element-1)
		case i < 0 || !e.columns[i].varies:
		case !row.noElement:
			fault.Field = e.fieldOf(&e.columns[i], row.Element-1)
		case fault.Blank || e.columns[i].FillDown:
			continue
		}
		faults = append(faults, fault)
	}
	row.Faults = faults
}

// fieldOf spells a column's value in the nth element as a fix does.
func (e *expander) fieldOf(c *column, n int) string {
	field := c.Name
	if c.inElement != nil {
		field = c.inElement[0].text
	}
	if field == "" {
		return fmt.Sprintf("%s.%d", e.name, n)
	}
	return fmt.Sprintf("%s.%d.%s", e.name, n, field)
}
