package avro

import (
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

var errDeep = record.ErrorAt(0, "the record is nested deeper than the limit of %d", value.MaxDepth)

// count notes so many more values, and reports whether to go on. Nulls take no
// bytes, so a few bytes may claim billions, but in JSON each would take one at least.
func (c *cursor) count(n int64) bool {
	if n < 0 || n > record.MaxBytes-c.values {
		c.fail(errHugeRecord)
	} else {
		c.values += n
	}
	return c.err == nil
}

// enter reports whether to go into a record, array or map that lies within so many others.
func (c *cursor) enter(t *avroType, depth int) bool {
	if depth >= value.MaxDepth {
		c.fail(errDeep)
	}
	return c.count(int64(len(t.fields)))
}

// blockCount starts the next block of an array's or a map's elements, and returns how many it has. Zero ends them.
func (c *cursor) blockCount() int64 {
	n := c.long()
	if n < 0 { // then its size in bytes follows
		n = -n
		c.long()
	}
	if !c.count(n) {
		return 0
	}
	return n
}

// skip consumes the next value, which no column reads.
func (c *cursor) skip(t *avroType, depth int) {
	t = c.branch(t)
	switch {
	case t.isScalar():
		c.readRaw(t)
	case !c.enter(t, depth):
	case t.kind == avroRecord:
		for _, field := range t.fields {
			c.skip(field.avroType, depth+1)
		}
	default:
		for left := c.blockCount(); left > 0 && c.err == nil; {
			if t.kind == avroMap {
				c.take(c.long())
			}
			c.skip(t.element, depth+1)
			left--
			if left == 0 {
				left = c.blockCount()
			}
		}
	}
}

// appendJSON consumes the next value.
func (c *cursor) appendJSON(dst []byte, t *avroType, depth int) []byte {
	t = c.branch(t)
	switch {
	case t.isScalar():
		cell := &c.cell
		c.scalar(t, cell)
		if cell.Kind == value.Unreadable {
			c.fail(record.ErrorAt(0, "%s cannot be read", cell.Bytes))
		}
		if c.fits(len(dst) + len(cell.Bytes)) {
			dst = cell.AppendJSON(dst)
		}
		return dst
	case !c.fits(len(dst)) || !c.enter(t, depth):
		return dst
	case t.kind == avroRecord:
		dst = append(dst, '{')
		for i := 0; i < len(t.fields) && c.err == nil; i++ {
			dst = append(dst, t.fields[i].member...)
			dst = c.appendJSON(dst, t.fields[i].avroType, depth+1)
			dst = append(dst, ',')
		}
		return closeJSON(dst, '}')
	case t.kind == avroMap:
		return closeJSON(c.appendElements(append(dst, '{'), t, depth), '}')
	default:
		return closeJSON(c.appendElements(append(dst, '['), t, depth), ']')
	}
}

func (c *cursor) appendElements(dst []byte, t *avroType, depth int) []byte {
	for left := c.blockCount(); left > 0 && c.err == nil; {
		if t.kind == avroMap {
			if key := c.take(c.long()); c.fits(len(dst) + len(key)) {
				dst = append(value.AppendQuoted(dst, record.UnsafeString(key)), ':')
			}
		}
		dst = append(c.appendJSON(dst, t.element, depth+1), ',')
		left--
		if left == 0 {
			left = c.blockCount()
		}
	}
	return dst
}

// closeJSON puts a bracket in place of the last comma, if there is one.
func closeJSON(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}

// fits reports whether the record's JSON may grow to that size.
func (c *cursor) fits(size int) bool {
	if size > record.MaxBytes {
		c.fail(errHugeRecord)
	}
	return c.err == nil
}
