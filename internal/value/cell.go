// Package value turns one cell of a file into PostgreSQL's binary form.
//
// It accepts the spellings that real exports use, and refuses whatever
// PostgreSQL would raise an error over or silently round.
package value

import (
	"bytes"
	"encoding/hex"
	"math"
	"strconv"
	"time"

	"github.com/google/uuid"
)

// Kind is what a file's format says about a cell.
type Kind uint8

// The kinds of cell, each with the fields of Cell that have its value.
const (
	Null       Kind = iota
	Text            // Bytes, in any spelling
	String          // Bytes: like Text, but a JSON string, so it stays one in jsonb
	Number          // Bytes: a JSON number
	Decimal         // Int / 10^Scale
	Float64         // Int has the bits; Bytes, if set, are the exact digits of a whole number
	Float32         // Int has the bits of the value widened to 64
	Bool            // Int is 0 or 1
	Date            // Int: microseconds from 1970 to its midnight
	WallClock       // Int: microseconds since 1970, on a clock in no zone
	Instant         // Int: microseconds since 1970 UTC
	Int96           // Int: an Instant for timestamptz, else a WallClock
	UUID            // 16 Bytes
	JSON            // Bytes: an object or array
	Unreadable      // Bytes say why
)

// Cell is one field of one record, as its file has it.
type Cell struct {
	Bytes []byte
	Int   int64
	Scale int32
	Kind  Kind
}

// TextCell returns a cell of a format without types, where empty means null.
func TextCell(text []byte) Cell {
	if len(text) == 0 {
		return Cell{}
	}
	return Cell{Kind: Text, Bytes: text}
}

// FloatCell returns a cell of kind Float64 or Float32.
func FloatCell(kind Kind, f float64) Cell {
	return Cell{Kind: kind, Int: int64(math.Float64bits(f))}
}

// IsText reports whether the cell is text, whose meaning depends on spelling.
func (c *Cell) IsText() bool { return c.Kind == Text || c.Kind == String }

// IsBlank reports whether the cell is null or has only white space.
func (c *Cell) IsBlank() bool {
	return c.Kind == Null || c.IsText() && len(trim(c.Bytes)) == 0
}

// HasValue is a quick test that is true of most cells that are not blank, and of no others.
func (c *Cell) HasValue() bool {
	if c.IsText() {
		return len(c.Bytes) > 0 && isVisibleASCII(c.Bytes[0])
	}
	return c.Kind != Null
}

// Set overwrites the cell in place, which is much faster than assigning a new one.
func (c *Cell) Set(kind Kind, text []byte, n int64) {
	c.Kind, c.Bytes, c.Int, c.Scale = kind, text, n, 0
}

func (c *Cell) float() float64 { return math.Float64frombits(uint64(c.Int)) }

// String spells the cell as a text column would store it.
func (c *Cell) String() string { return string(c.AppendText(nil)) }

// AppendText is String, without the allocation.
func (c *Cell) AppendText(dst []byte) []byte {
	switch c.Kind {
	case Decimal:
		return AppendScaled(dst, strconv.AppendInt(make([]byte, 0, 20), c.Int, 10), int(c.Scale))
	case Float32:
		return strconv.AppendFloat(dst, c.float(), 'f', -1, 32)
	case Float64:
		if c.Bytes == nil {
			return strconv.AppendFloat(dst, c.float(), 'f', -1, 64)
		}
	case Bool:
		return strconv.AppendBool(dst, c.Int != 0)
	case Date:
		return time.UnixMicro(c.Int).UTC().AppendFormat(dst, time.DateOnly)
	case WallClock:
		return time.UnixMicro(c.Int).UTC().AppendFormat(dst, "2006-01-02T15:04:05.999999")
	case Instant, Int96:
		return time.UnixMicro(c.Int).UTC().AppendFormat(dst, time.RFC3339Nano)
	case UUID:
		if id, err := uuid.FromBytes(c.Bytes); err == nil {
			return append(dst, id.String()...)
		}
		return hex.AppendEncode(dst, c.Bytes)
	default:
	}
	return append(dst, c.Bytes...)
}

// AppendScaled spells a signed integer with its point moved scale places left.
func AppendScaled(dst, integer []byte, scale int) []byte {
	if integer[0] == '-' {
		dst = append(dst, '-')
		integer = integer[1:]
	}
	if scale <= 0 {
		return appendZeros(append(dst, integer...), -scale)
	}
	whole := max(len(integer)-scale, 0)
	dst = appendZeros(append(dst, integer[:whole]...), 1-whole)
	dst = appendZeros(append(dst, '.'), scale-len(integer))
	return append(dst, integer[whole:]...)
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}

// trim is bytes.TrimSpace, cheap enough to call on every cell.
func trim(text []byte) []byte {
	if n := len(text); n > 0 && isVisibleASCII(text[0]) && isVisibleASCII(text[n-1]) {
		return text
	}
	return bytes.TrimSpace(text)
}

func isDigit(b byte) bool { return b-'0' < 10 }

// isVisibleASCII is true from '!' to DEL, so of no white space and no part of a longer character.
// A lower byte wraps round, which makes one comparison enough.
func isVisibleASCII(b byte) bool { return b-'!' < 0x80-'!' }
