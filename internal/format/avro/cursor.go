package avro

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/parquet-go/parquet-go"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/format/text"
	"github.com/orderly/orderly/internal/value"
)

var (
	errHugeRecord = record.ErrorAt(0, record.TooLong)
	errRange      = errors.New("a number is out of range for its type")

	avroNothing = &avroType{kind: avroNull}
)

// cursor steps through the bytes of one record. After its first error it
// gives only zeros, so a caller need look at err only where it loops.
type cursor struct {
	data   []byte
	err    error // text.ErrShort if data ended first
	values int64 // within the record's arrays, maps and records so far

	// Scratch space, since what a converter is given would escape to the heap.
	raw  parquet.Value
	cell value.Cell
}

// reset starts on the record at the start of data.
func (c *cursor) reset(data []byte) {
	c.data = data
	c.err = nil
	c.values = 0
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
		c.data = nil
	}
}

func (c *cursor) long() int64 {
	n, size := binary.Varint(c.data)
	switch {
	case size == 0:
		c.fail(text.ErrShort)
	case size < 0:
		c.fail(errRange)
	default:
		c.data = c.data[size:]
	}
	return n
}

func (c *cursor) take(size int64) (taken []byte) {
	switch {
	case size < 0:
		c.fail(errRange)
	case size > int64(len(c.data)):
		c.fail(text.ErrShort)
	default:
		taken, c.data = c.data[:size:size], c.data[size:]
	}
	return taken
}

// choice reads the index of a union's branch or an enum's symbol, of which there are so many.
func (c *cursor) choice(among int) (position int64, ok bool) {
	position = c.long()
	if position < 0 || position >= int64(among) {
		c.fail(errRange)
	}
	return position, c.err == nil
}

// branch returns the type of the next value, which for a union is that of its branch.
func (c *cursor) branch(t *avroType) *avroType {
	if t.kind != avroUnion {
		return t
	}
	if i, ok := c.choice(len(t.branches)); ok {
		return t.branches[i]
	}
	return avroNothing
}

// scalar moves the next value into cell, which shares the cursor's data.
func (c *cursor) scalar(t *avroType, cell *value.Cell) {
	c.readRaw(t)
	switch {
	case t.kind == avroNull || c.err != nil:
		cell.Set(value.Null, nil, 0)
	case t.kind == avroEnum:
		cell.Set(value.Text, c.raw.ByteArray(), 0)
	default:
		t.convert(&c.raw, cell)
	}
}

// readRaw moves the next scalar into raw.
func (c *cursor) readRaw(t *avroType) {
	switch t.kind {
	case avroBoolean:
		if b := c.take(1); b != nil && b[0] > 1 {
			c.fail(errRange)
		} else if b != nil {
			c.raw = parquet.BooleanValue(b[0] == 1)
		}
	case avroInt, avroLong:
		n := c.long()
		c.raw = parquet.Int64Value(n)
		if t.kind == avroInt && n != int64(int32(n)) {
			c.fail(errRange)
		}
	case avroFloat:
		if b := c.take(4); b != nil {
			c.raw = parquet.FloatValue(math.Float32frombits(binary.LittleEndian.Uint32(b)))
		}
	case avroDouble:
		if b := c.take(8); b != nil {
			c.raw = parquet.DoubleValue(math.Float64frombits(binary.LittleEndian.Uint64(b)))
		}
	case avroBytes:
		c.raw = parquet.ByteArrayValue(c.take(c.long()))
	case avroFixed:
		c.raw = parquet.ByteArrayValue(c.take(t.size))
	case avroEnum:
		if i, ok := c.choice(len(t.symbols)); ok {
			c.raw = parquet.ByteArrayValue(t.symbols[i])
		}
	default:
	}
}
