package value

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/orderly/orderly/internal/config"
)

// floatDigits is how many decimal digits survive a trip through a 64-bit float.
const floatDigits = 15

var (
	errNotNumber  = errors.New("is not a number")
	errNotInteger = errors.New("is not a whole number")
	errInexact    = errors.New("is a float too large or too short to stand for an exact integer")
)

func (e *Encoder) errRange() error { return fmt.Errorf("is out of range for %s", e.typ) }

// small reads the common numbers without a detour through their digits: typed
// decimals, and short plain text that the column's convention already covers.
func (e *Encoder) small(c *Cell) (unscaled int64, scale int, ok bool) {
	if c.Kind == Decimal {
		return c.Int, int(c.Scale), c.Scale >= 0
	}
	text := c.Bytes
	if c.Kind > Number || len(text) == 0 || len(text) > 18 {
		return 0, 0, false
	}
	sign := int64(1)
	if text[0] == '-' {
		sign, text = -1, text[1:]
	}
	for i, b := range text {
		if isDigit(b) {
			unscaled = unscaled*10 + int64(b-'0')
			continue
		}
		if scale > 0 || i == len(text)-1 || !e.isDecimalMark(b, c.Kind) {
			return 0, 0, false
		}
		scale = len(text) - 1 - i
	}
	couldBeThousands := scale == 3 && c.Kind != Number && len(text) <= len("999.999") && text[0] > '0'
	if couldBeThousands && e.spelling.admit(either) != nil {
		return 0, 0, false
	}
	return sign * unscaled, scale, len(text) > 0
}

func (e *Encoder) isDecimalMark(b byte, kind Kind) bool {
	if kind == Number {
		return b == '.'
	}
	return e.spelling.choice != neutral && b == e.mark()
}

// decimal reads any number. Its digits are valid until the next call.
func (e *Encoder) decimal(c *Cell) (decimal, error) {
	var buf [32]byte
	switch c.Kind {
	case Text, String:
		return e.spelledDecimal(c.Bytes)
	case Number:
		return e.plainDecimal(c.Bytes)
	case Decimal:
		d, err := e.plainDecimal(strconv.AppendInt(buf[:0], c.Int, 10))
		d.exponent = -int(c.Scale)
		return d, err
	case Float32, Float64:
		precision, bits := floatDigits-1, 64
		if c.Kind == Float32 {
			precision, bits = -1, 32
		}
		d, err := e.plainDecimal(strconv.AppendFloat(buf[:0], c.float(), 'e', precision, bits))
		return d.trimmed(), err
	default:
		return decimal{}, errNotNumber
	}
}

// explain adds what an unsettled convention has to do with an error. A value
// like 1.005 that its column cannot hold as it stands is a bad row, rather
// than a reason to suspect that it means 1005.
func (e *Encoder) explain(c *Cell, err error) error {
	ambiguity, ok := errors.AsType[*AmbiguityError](err)
	if !ok || ambiguity.Mixed {
		return err
	}
	trial := *e
	trial.spelling = decimalMark('.')
	if _, fault := trial.Append(nil, c); fault != nil {
		return &DoubtError{fault}
	}
	return err
}

// DoubtError is the fault of a value that would be sound if its column turned
// out to have a decimal comma.
type DoubtError struct{ fault error }

func (e *DoubtError) Error() string {
	return e.fault.Error() + "; if its point marks thousands, set `decimal: \",\"` under `read`"
}

func (e *Encoder) integer(dst []byte, c *Cell) ([]byte, error) {
	n, scale, ok := e.small(c)
	if !ok || scale > 0 {
		var err error
		if n, err = e.wholeNumber(c); err != nil {
			return nil, e.explain(c, err)
		}
	}
	if e.typ.Kind == config.Bigint {
		return append64(dst, n), nil
	}
	if n != int64(int32(n)) {
		return nil, e.errRange()
	}
	return append32(dst, int32(n)), nil
}

func (e *Encoder) wholeNumber(c *Cell) (int64, error) {
	d, err := e.decimal(c)
	if err != nil {
		return 0, err
	}
	wasFloat := c.Kind == Float64 || c.Kind == Float32 || c.Kind != Decimal && (d.scientific || d.exponent < 0)
	switch {
	case wasFloat && d.wholeDigits() > floatDigits,
		c.Kind == Float32 && math.Abs(c.float()) > 1<<24,
		c.IsText() && d.exponent > 0: // 1.23457E+11 is what a spreadsheet leaves of an id
		return 0, errInexact
	case d.trimmed().exponent < 0 && !e.round:
		return 0, errNotInteger
	}
	n, ok := d.rounded(0).int64()
	if !ok {
		return 0, e.errRange()
	}
	return n, nil
}

func (e *Encoder) double(dst []byte, c *Cell) ([]byte, error) {
	f := c.float()
	if c.Kind != Float64 {
		d, err := e.decimal(c)
		if err != nil {
			return nil, err
		}
		var ok bool
		if f, ok = d.float64(); !ok {
			return nil, e.errRange()
		}
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return nil, errNotNumber
	}
	if f == 0 {
		f = 0 // not -0, which is equal but has other bytes
	}
	return binary.BigEndian.AppendUint64(append(dst, 0, 0, 0, 8), math.Float64bits(f)), nil
}
