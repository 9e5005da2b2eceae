package decode

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// name is one entry of a column's `from`.
type name struct {
	text      string
	key       string
	path      []string // the keys of its steps, if it is dotted
	explicit  bool     // written in `from`, rather than being the column's own name
	fromIndex int      // its position in `from`
	element   bool     // it leads into the array of `each`
}

func newName(text string, fromIndex int, explicit bool) name {
	n := name{text: text, key: record.Key(text), explicit: explicit, fromIndex: fromIndex}
	if path := record.PathKeys(text); len(path) > 1 && explicit {
		n.path = path
	}
	return n
}

// namesOf returns the names by which a column is looked for in a record. For those that lead into
// the array of `each`, inElement has the rest of the name, by which it is looked for in an element.
func namesOf(c *config.Column, each string) (names, inElement []name) {
	for i, text := range c.Reads() {
		names = append(names, newName(text, i, len(c.From) > 0))
		if each == "" || len(c.From) == 0 {
			continue
		}
		if rest, found := below(text, record.PathKeys(each)); found {
			names[i].element = true
			inElement = append(inElement, newName(rest, i, true))
		}
	}
	return names, inElement
}

// below returns the rest of a dotted name that starts with the steps of path: "qty" for "items.qty" below "items".
func below(text string, path []string) (rest string, found bool) {
	for _, key := range path {
		step, rest, more := strings.Cut(text, ".")
		if !more || record.Key(step) != key {
			return "", false
		}
		text = rest
	}
	return text, true
}

// find returns the positions of the headers that match. A `from` spelled
// exactly like one header picks it out from others that differ in punctuation.
func (n *name) find(h *record.Header) []int {
	if i := slices.Index(h.Labels, n.text); i >= 0 && n.explicit {
		return []int{i}
	}
	return positionsOf(h, n.key)
}

func positionsOf(h *record.Header, key string) (positions []int) {
	for i, k := range h.Keys {
		if k == key {
			positions = append(positions, i)
		}
	}
	return positions
}

// fieldRef is a place where a column's value may be: a field, or a path within it.
type fieldRef struct {
	position  int
	path      []string
	fromIndex int // of its name
}

// binding ties the columns to the fields under one header.
type binding struct {
	header      *record.Header
	refs        [][]fieldRef // for each column; the first that is present wins
	direct      []int        // for each column, the position of its only ref if that is a whole field, else -1
	array       []fieldRef   // of `each`
	declared    []bool       // by position, whether a declared column reads the field
	precomputed int          // the position of PrecomputedField, or -1
	nested      value.Cell   // scratch space for the last value that was found within a field
}

// bind returns a usable binding even with an error, which is about a column
// that matches two headers.
func (d *decoder) bind(h *record.Header) (*binding, error) {
	b := &binding{header: h, refs: make([][]fieldRef, len(d.columns)), direct: make([]int, len(d.columns))}
	b.precomputed = slices.Index(h.Names, PrecomputedField)
	var firstErr error
	for i := range d.columns {
		refs, err := d.columns[i].refsIn(h, d.columns[i].names)
		firstErr = cmp.Or(firstErr, err)
		b.refs[i] = refs
		b.direct[i] = -1
		if len(refs) > 0 && refs[0].path == nil {
			b.direct[i] = refs[0].position
		}
	}
	if d.each != nil {
		array, err := d.arrayColumn.refsIn(h, d.arrayColumn.names)
		firstErr = cmp.Or(firstErr, err)
		b.array = array
	}
	b.declared = b.used()
	d.bindAdded(b)
	return b, firstErr
}

// bindElement ties the columns to the fields of an element.
func (d *decoder) bindElement(h *record.Header) (b *binding, err error) {
	b = &binding{header: h, refs: make([][]fieldRef, len(d.columns))}
	for i := range d.columns {
		b.refs[i], err = d.columns[i].refsIn(h, d.columns[i].inElement)
		// A dead letter cannot be rejected, so there the first of two matching fields will do.
		if err != nil && !d.inDeadLetters {
			return nil, err
		}
	}
	return b, nil
}

// refsIn returns the places under a header where the names find a value, in the order in which to try them.
func (c *column) refsIn(h *record.Header, names []name) (refs []fieldRef, err error) {
	if h.Positional && c.names != nil {
		return []fieldRef{{position: slices.Index(h.Names, c.Name)}}, nil
	}
	for _, n := range names {
		if n.element {
			continue
		}
		var path []string
		positions := n.find(h)
		if len(positions) == 0 && n.path != nil && h.Nested {
			positions = positionsOf(h, n.path[0])
			path = n.path[1:]
		}
		if len(positions) == 0 {
			continue
		}
		if len(positions) > 1 {
			reason := fmt.Sprintf("it matches both %q and %q; set `from` to one of them", h.Labels[positions[0]], h.Labels[positions[1]])
			err = &record.Error{Line: h.Line, Column: c.Name, Reason: reason}
		}
		refs = append(refs, fieldRef{positions[0], path, n.fromIndex})
		if path == nil { // a whole field is in every record, so no later name would be tried
			break
		}
	}
	return refs, err
}

var nullCell value.Cell

// cell returns the record's value for column c, the ith. It is valid until the next call.
func (b *binding) cell(i int, c *column, rec *record.Record) *value.Cell {
	cell, _ := b.choose(b.refs[i], c, rec)
	return cell
}

// notFound is the fromIndex of a value that no name has found. It comes after every real one.
const notFound = math.MaxInt

// choose returns the value at the first of the refs that the record has, and the position in `from` of its name.
func (b *binding) choose(refs []fieldRef, c *column, rec *record.Record) (*value.Cell, int) {
	for _, o := range refs {
		if o.position >= len(rec.Cells) {
			break
		}
		cell := &rec.Cells[o.position]
		if o.path == nil {
			return cell, o.fromIndex
		}
		if cell.Kind != value.JSON {
			continue
		}
		if nested, found := record.Dig(cell.Bytes, o.path); found {
			b.nested = nested
			c.present = true
			return &b.nested, o.fromIndex
		}
	}
	if c.FromPath != nil {
		return &c.fromPath, notFound
	}
	return &nullCell, notFound
}

// needs marks the fields that some column reads.
func (d *decoder) needs(h *record.Header) []bool {
	b, _ := d.bind(h) // the error is reported when the header is adopted
	return b.used()
}

func (b *binding) used() []bool {
	used := make([]bool, len(b.header.Names))
	for _, refs := range b.refs {
		for _, o := range refs {
			used[o.position] = true
		}
	}
	for _, o := range b.array {
		used[o.position] = true
	}
	if b.precomputed >= 0 {
		used[b.precomputed] = true
	}
	return used
}
