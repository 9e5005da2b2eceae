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
	text     string
	key      string
	path     []string // the keys of its steps, if it is dotted
	explicit bool     // written in `from`, rather than being the column's own name
	rank     int      // its position in `from`
	element  bool     // it leads into the array of `each`
}

func newName(text string, rank int, explicit bool) name {
	n := name{text: text, key: record.Key(text), explicit: explicit, rank: rank}
	if path := record.PathKeys(text); len(path) > 1 && explicit {
		n.path = path
	}
	return n
}

// namesOf also returns those that read an element, from there on.
func namesOf(c *config.Column, each string) (names, inElement []name) {
	for i, text := range c.Reads() {
		names = append(names, newName(text, i, len(c.From) > 0))
		if each == "" || len(c.From) == 0 {
			continue
		}
		if rest, found := below(text, record.PathKeys(each)); found {
			names[i].element, inElement = true, append(inElement, newName(rest, i, true))
		}
	}
	return names, inElement
}

// below returns what follows the steps of path, and a dot, in a dotted name.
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

// origin is a place where a column's value may be: a field, or a path within it.
type origin struct {
	position int
	path     []string
	rank     int // of its name
}

// binding ties the columns to the fields under one header.
type binding struct {
	header      *record.Header
	origins     [][]origin // for each column; the first that is present wins
	direct      []int      // for each column, the position of its only origin if that is a whole field, else -1
	array       []origin   // of `each`
	declared    []bool     // by position, whether a declared column reads the field
	precomputed int        // the position of PrecomputedField, or -1
	dug         value.Cell
}

// bind returns a usable binding even with an error, which is about a column
// that matches two headers.
func (d *decoder) bind(h *record.Header) (*binding, error) {
	b := &binding{header: h, origins: make([][]origin, len(d.columns)), direct: make([]int, len(d.columns))}
	b.precomputed = slices.Index(h.Names, PrecomputedField)
	var firstErr error
	for i := range d.columns {
		origins, err := d.columns[i].originsIn(h, d.columns[i].names)
		b.origins[i], b.direct[i], firstErr = origins, -1, cmp.Or(firstErr, err)
		if len(origins) > 0 && origins[0].path == nil {
			b.direct[i] = origins[0].position
		}
	}
	if d.each != nil {
		array, err := d.arrayColumn.originsIn(h, d.arrayColumn.names)
		b.array, firstErr = array, cmp.Or(firstErr, err)
	}
	b.declared = b.used()
	d.bindAdded(b)
	return b, firstErr
}

// bindElement ties the columns to the fields of an element.
func (d *decoder) bindElement(h *record.Header) (b *binding, err error) {
	b = &binding{header: h, origins: make([][]origin, len(d.columns))}
	for i := range d.columns {
		// As in a record, the first of two will do where only a dead letter is looked at.
		if b.origins[i], err = d.columns[i].originsIn(h, d.columns[i].inElement); err != nil && !d.inLetters {
			return nil, err
		}
	}
	return b, nil
}

func (c *column) originsIn(h *record.Header, names []name) (origins []origin, err error) {
	if h.Positional && c.names != nil {
		return []origin{{position: slices.Index(h.Names, c.Name)}}, nil
	}
	for _, n := range names {
		if n.element {
			continue
		}
		positions, path := n.find(h), []string(nil)
		if len(positions) == 0 && n.path != nil && h.Nested {
			positions, path = positionsOf(h, n.path[0]), n.path[1:]
		}
		if len(positions) == 0 {
			continue
		}
		if len(positions) > 1 {
			reason := fmt.Sprintf("it matches both %q and %q; set `from` to one of them", h.Labels[positions[0]], h.Labels[positions[1]])
			err = &record.Error{Line: h.Line, Column: c.Name, Reason: reason}
		}
		if origins = append(origins, origin{positions[0], path, n.rank}); path == nil {
			break
		}
	}
	return origins, err
}

var nullCell value.Cell

// cell returns the record's value for column c, the ith. It is valid until the next call.
func (b *binding) cell(i int, c *column, rec *record.Record) *value.Cell {
	cell, _ := b.choose(b.origins[i], c, rec)
	return cell
}

// notFound is the rank of a value that no name has found.
const notFound = math.MaxInt

// choose returns the value at the first of the origins that is present, and its rank.
func (b *binding) choose(origins []origin, c *column, rec *record.Record) (*value.Cell, int) {
	for _, o := range origins {
		if o.position >= len(rec.Cells) {
			break
		}
		cell := &rec.Cells[o.position]
		if o.path == nil {
			return cell, o.rank
		}
		if cell.Kind != value.JSON {
			continue
		}
		if dug, found := record.Dig(cell.Bytes, o.path); found {
			b.dug, c.present = dug, true
			return &b.dug, o.rank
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
	for _, origins := range b.origins {
		for _, o := range origins {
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
