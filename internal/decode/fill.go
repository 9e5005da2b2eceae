package decode

import (
	"bytes"
	"fmt"
	"slices"
)

// filler remembers the values that fill_down copies into the blanks below them.
type filler struct {
	above []memory // by column
	key   []byte   // of the row above
	next  []byte   // scratch space for the key of the row at hand
	line  int64    // of the row at hand, within its section
}

// memory is the last value of one column.
type memory struct {
	field  []byte // with its length; empty if there is none
	faulty int64  // the line of an unreadable value, if that came last
}

func newFiller(columns int) *filler { return &filler{above: make([]memory, columns)} }

// fill fills the key columns first, and the others only within one key.
func (f *filler) fill(columns []column, row *Row, line int64) {
	f.next = f.next[:0]
	f.line = line
	for i := range columns {
		if columns[i].inKey {
			f.fillColumn(i, &columns[i], row)
			f.next = append(f.next, row.whole(i)...)
		}
	}
	sameKey := bytes.Equal(f.next, f.key)
	f.key, f.next = f.next, f.key
	for i := range columns {
		if columns[i].inKey {
			continue
		}
		if !sameKey {
			f.above[i] = memory{field: f.above[i].field[:0]}
		}
		f.fillColumn(i, &columns[i], row)
	}
}

func (f *filler) fillColumn(i int, c *column, row *Row) {
	switch above := &f.above[i]; {
	case !c.FillDown:
	case row.Field(i) != nil:
		*above = memory{field: append(above.field[:0], row.whole(i)...)}
	case row.Ragged && !c.inKey || slices.ContainsFunc(row.Faults, func(fault Fault) bool { return fault.Column == c.Name }):
		above.faulty = f.line
	case above.faulty > 0:
		row.Faults = append(row.Faults, Fault{Column: c.Name, Message: fmt.Sprintf("is filled down from line %d, which cannot be read", above.faulty)})
	case len(above.field) > 0:
		row.replace(i, above.field)
	case c.Required:
		row.Faults = append(row.Faults, blankFault(c))
	}
}
