package decode

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/value"
)

// Erasures are a table's standing rules. The zero value has none.
type Erasures struct {
	Salt    []byte
	Digests map[string]map[[sha256.Size]byte]bool // of the erased values, by column
	// IgnoresCase says that some digests are of InAnyCase, and so match a text in any case.
	IgnoresCase bool
}

// Match reports whether a rule erases a value of the column, which is in binary form.
// A text matches without the spaces around it, and also with them, as older releases kept them in a rule.
func (e Erasures) Match(column *config.Column, field []byte) bool {
	digests := e.Digests[column.Name]
	kind := column.Type.Kind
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

// InAnyCase is the same for texts that differ only in case. It starts with a NUL, so it equals no stored text.
func InAnyCase(text []byte) []byte { return append([]byte{0}, bytes.ToLower(bytes.ToUpper(text))...) }

// Digest stands for a value in binary form. It is stored, so it must never change.
func (e Erasures) Digest(kind config.Kind, field []byte) [sha256.Size]byte {
	salted := append(append(make([]byte, 0, 128), e.Salt...), field...)
	if kind == config.Numeric {
		binary.BigEndian.PutUint16(salted[len(e.Salt)+6:], 0) // clears the display scale, so that 1.0 matches 1.00
	}
	return sha256.Sum256(salted)
}

// Value returns the binary form of what a person typed for a column. The error
// does not quote it.
func Value(table *config.Table, column config.Column, text string) ([]byte, error) {
	if len(bytes.TrimSpace([]byte(text))) == 0 {
		return nil, errors.New("is blank")
	}
	encoder := value.NewEncoder(table, &column)
	cell := value.TextCell([]byte(text))
	field, err := encoder.AppendFix(nil, &cell)
	if isAmbiguous(err) {
		return nil, errors.New("is ambiguous; write it like 1234.50 or 2026-01-31")
	}
	if err != nil {
		return nil, err
	}
	if column.Type.Kind == config.Text {
		return bytes.TrimSpace(field[lengthSize:]), nil
	}
	return field[lengthSize:], nil
}

// SurvivesErasure reports whether an erased row keeps its value in a column, so that it still competes with the other rows of its key.
// Without its `replaces_per` columns, it would be stored as one row with another shop's, and be replaced along with that.
func SurvivesErasure(table *config.Table, column string) bool {
	if len(table.Key) == 0 {
		return false
	}
	identifies := slices.Contains(table.Key, column) || slices.Contains(table.ReplacesPer, column)
	return identifies || column == table.Version || column == table.Day
}

// eraser applies the rules to the rows of one file.
type eraser struct {
	Erasures
	columns []int // those that have rules
	written []writtenColumn
	orders  *ErasedOrders // nil unless an order has several rows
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

// erase empties a row that a rule matches, except for the columns that decide which row of its key wins.
// If the rule is about one of those very columns, it empties them too.
func (d *decoder) erase(row *Row) {
	e := d.eraser
	leavesNothing := false
	for _, i := range e.columns {
		c := &d.columns[i]
		if e.Match(c.Column, row.Field(i)) || row.written != nil && e.Match(c.Column, row.written.Field(i)) {
			row.Erased = true
			leavesNothing = leavesNothing || c.remains
		}
	}
	if e.orders != nil {
		e.followOrder(d.columns, row)
	}
	if !row.Erased {
		return
	}
	for i := range d.columns {
		if leavesNothing || !d.columns[i].remains {
			row.replace(i, []byte(nullField))
		}
	}
}
