package decode

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/value"
)

// Erasures are a table's standing rules. The zero value has none.
type Erasures struct {
	Salt    []byte
	Digests map[string]map[[sha256.Size]byte]bool // of the erased values, by column
	// IgnoresCase says that some of them are of texts in lower case, and match any.
	IgnoresCase bool
}

// Match reports whether a rule erases a value of the column, which is in binary form.
// A text matches without the spaces around it. An earlier format made rules with them too.
func (e Erasures) Match(column *config.Column, field []byte) bool {
	digests, kind := e.Digests[column.Name], column.Type.Kind
	if field == nil || digests == nil {
		return false
	}
	if digests[e.Digest(kind, field)] {
		return true
	}
	if kind != config.Text {
		return false
	}
	trimmed := bytes.TrimSpace(field)
	if len(trimmed) < len(field) && digests[e.Digest(kind, trimmed)] {
		return true
	}
	return e.IgnoresCase && digests[e.Digest(kind, InAnyCase(trimmed))]
}

// InAnyCase is the same for texts that differ only in case, and is no text itself.
func InAnyCase(text []byte) []byte { return append([]byte{0}, bytes.ToLower(bytes.ToUpper(text))...) }

// Digest stands for a value in binary form. It is stored, so it must never change.
func (e Erasures) Digest(kind config.Kind, field []byte) [sha256.Size]byte {
	salted := append(append(make([]byte, 0, 128), e.Salt...), field...)
	if kind == config.Numeric {
		binary.BigEndian.PutUint16(salted[len(e.Salt)+6:], 0) // its scale: 1.0 is 1.00
	}
	return sha256.Sum256(salted)
}

// Value returns the binary form of what a person typed for a column. The error
// does not quote it.
func Value(table *config.Table, column config.Column, text string) ([]byte, error) {
	if len(bytes.TrimSpace([]byte(text))) == 0 {
		return nil, errors.New("is blank")
	}
	encoder, cell := value.NewEncoder(table, &column), value.TextCell([]byte(text))
	field, err := encoder.AppendFix(nil, &cell)
	if _, ok := errors.AsType[*value.AmbiguityError](err); ok {
		return nil, errors.New("is ambiguous; write it like 1234.50 or 2026-01-31")
	} else if err != nil {
		return nil, err
	}
	if column.Type.Kind == config.Text {
		return bytes.TrimSpace(field[lengthSize:]), nil
	}
	return field[lengthSize:], nil
}

// Remains reports whether an erased row keeps its value in a column, and so goes on competing.
// Without its `replaces_per` columns, it would be one row with another shop's, and be replaced with that.
func Remains(table *config.Table, column string) bool {
	return len(table.Key) > 0 && (slices.Contains(table.Key, column) || slices.Contains(table.ReplacesPer, column) || column == table.Version || column == table.Day)
}

// Orders is what reading a file has shown of its erased orders. With many rows
// per key, one erased row takes all that its file or delivery has for the key.
type Orders struct {
	erased map[string]bool // by key
	passed []uint64        // a hash of the key of the rows that were not erased
}

var orderSeed = maphash.MakeSeed()

// Settle is for the parts of one delivery, or for one file, once they are read.
// It reports whether they gave a row of an order that then turned out to be
// erased. If so they have to be read again, and will not give it.
func Settle(parts []*Orders) (again bool) {
	erased, hashes := map[string]bool{}, map[uint64]bool{}
	for _, part := range parts {
		for key := range part.erased {
			erased[key], hashes[maphash.String(orderSeed, key)] = true, true
		}
	}
	for _, part := range parts {
		again = again || len(hashes) > 0 && slices.ContainsFunc(part.passed, func(hash uint64) bool { return hashes[hash] })
	}
	for _, part := range parts {
		*part = Orders{}
		if again {
			part.erased = maps.Clone(erased)
		}
	}
	return again
}

// eraser applies the rules to the rows of one file.
type eraser struct {
	Erasures
	columns []int // those that have rules
	written []writtenColumn
	orders  *Orders // nil unless an order has several rows
	key     []byte
}

// newEraser returns nil if there is no rule.
func newEraser(d *decoder) *eraser {
	e := &eraser{Erasures: d.file.Erasures}
	for name := range e.Digests {
		e.columns = append(e.columns, d.index(name))
	}
	if len(e.columns) == 0 {
		return nil
	}
	e.written = writtenColumns(d)
	if d.table.ManyRowsPerKey {
		e.orders = d.file.Orders
	}
	return e
}

// erase empties a row that a rule matches, but for what it needs to compete.
func (d *decoder) erase(row *Row) {
	e, leavesNothing := d.eraser, false
	for _, i := range e.columns {
		c := &d.columns[i]
		if e.Match(c.Column, row.Field(i)) || row.written != nil && e.Match(c.Column, row.written.Field(i)) {
			row.Erased, leavesNothing = true, leavesNothing || c.remains
		}
	}
	if e.orders != nil {
		e.followOrder(d.columns, row)
	}
	for i := range d.columns {
		if row.Erased && (leavesNothing || !d.columns[i].remains) {
			row.replace(i, []byte(nullField))
		}
	}
}

func (e *eraser) followOrder(columns []column, row *Row) {
	e.key = e.key[:0]
	for i := range columns {
		if !columns[i].isKey {
			continue
		}
		if row.Field(i) == nil {
			return
		}
		e.key = append(e.key, row.whole(i)...)
	}
	switch o := e.orders; {
	case o.erased[string(e.key)]:
		row.Erased = true
	case row.Erased && o.erased == nil:
		o.erased = map[string]bool{string(e.key): true}
	case row.Erased:
		o.erased[string(e.key)] = true
	default:
		if hash := maphash.Bytes(orderSeed, e.key); len(o.passed) == 0 || o.passed[len(o.passed)-1] != hash {
			o.passed = append(o.passed, hash)
		}
	}
}
