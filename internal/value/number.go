package value

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/orderly/orderly/internal/config"
)

const (
	// floatDigits is how many decimal digits survive a trip through a 64-bit float.
	floatDigits = 15
	// From these on, a float stands for several whole numbers.
	firstInexact   = 1 << 53
	firstInexact32 = 1 << 24
)

var (
	errNotNumber  = errors.New("is not a number")
	errNotInteger = errors.New("is not a whole number")
	errInexact    = errors.New("may have lost its last digits, as a long whole number does in a float or a spreadsheet; export it as text")
)

func (e *Encoder) errRange() error { return fmt.Errorf("is out of range for %s", e.typ) }

// small reads the common numbers without a detour through their digits: typed
// decimals, and short plain text that the column's convention already covers.
func (e *Encoder) small(c *Cell) (unscaled int64, scale int, ok bool) {
	if c.Kind == Decimal {
		return c.Int, int(c.Scale), c.Scale >= 0
	}
	text := c.Bytes
	if c.Kind == Float64 {
		return smallFloat(c.float())
	}
	isWritten := c.Kind <= Number // Text, String or Number
	if !isWritten || len(text) == 0 || len(text) > 18 {
		return 0, 0, false
	}
	sign := int64(1)
	if text[0] == '-' {
		sign = -1
		text = text[1:]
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

// smallFloat reads a float that is whole, or has up to two decimals, within floatDigits.
func smallFloat(f float64) (unscaled int64, scale int, ok bool) {
	cents := math.Round(f * 100)
	if cents/100 != f || math.Abs(cents) >= 1e15 {
		return 0, 0, false
	}
	for unscaled, scale = int64(cents), 2; scale > 0 && unscaled%10 == 0; scale-- {
		unscaled /= 10
	}
	return unscaled, scale, true
}

func (e *Encoder) isDecimalMark(b byte, kind Kind) bool {
	if kind == Number {
		return b == '.'
	}
	return e.spelling.choice != neutral && b == e.mark()
}

// decimal reads any number. Its digits are valid until the next call.
func (e *Encoder) decimal(c *Cell) (d decimal, err error) {
	var buf [32]byte
	switch c.Kind {
	case Text, String:
		d, err = e.spelledDecimal(c.Bytes)
	case Number:
		d, err = e.plainDecimal(c.Bytes)
	case Decimal:
		d, err = e.plainDecimal(strconv.AppendInt(buf[:0], c.Int, 10))
		d.exponent = -int(c.Scale)
	case Float32, Float64:
		return e.floatDecimal(c)
	default:
		return d, errNotNumber
	}
	if d.scientific {
		lacksDigits := d.exponent > 0 && len(d.digits) > 0
		isLong := d.wholeDigits() > floatDigits
		d.inexact = lacksDigits && (isLong || e.guardsKey && c.IsText())
	}
	return d, err
}

// floatDecimal leaves out the digits that are only noise, as in 0.1 + 0.2, but none of a whole number.
func (e *Encoder) floatDecimal(c *Cell) (decimal, error) {
	var buf [32]byte
	spelled := c.Bytes
	switch f := c.float(); {
	case spelled != nil:
	case c.Kind == Float32:
		spelled = strconv.AppendFloat(buf[:0], f, 'e', -1, 32)
	case math.Abs(f) >= 1e15:
		spelled = strconv.AppendFloat(buf[:0], f, 'e', -1, 64)
	default:
		spelled = strconv.AppendFloat(buf[:0], f, 'e', floatDigits-1, 64)
	}
	d, err := e.plainDecimal(spelled)
	d = d.trimmed()
	d.inexact = e.isInexactFloat(c)
	return d, err
}

// isInexactFloat reports whether a cell is a float that several whole numbers would have given.
// An amount in 32 bits is taken as it is, since it was never exact.
func (e *Encoder) isInexactFloat(c *Cell) bool {
	isFloat := c.Kind == Float32 || c.Kind == Float64 && c.Bytes == nil
	if !isFloat {
		return false
	}
	isWhole := e.guardsKey || e.typ.Kind == config.Integer || e.typ.Kind == config.Bigint
	size := math.Abs(c.float())
	if c.Kind == Float32 && isWhole {
		return size > firstInexact32
	}
	return size >= firstInexact
}

// explain adds what an unsettled convention has to do with an error. A value
// like 1.005 that its column cannot store as it stands is a bad row, rather
// than a reason to suspect that it means 1005.
func (e *Encoder) explain(c *Cell, err error) error {
	ambiguity, ok := errors.AsType[*AmbiguityError](err)
	if !ok || ambiguity.Mixed {
		return err
	}
	trial := *e
	trial.spelling = decimalMark('.')
	if _, fault := trial.Append(nil, c); fault != nil {
		return &MaybeThousandsError{fault}
	}
	return err
}

// MaybeThousandsError is the fault of a value that would be sound if its column turned
// out to have a decimal comma.
type MaybeThousandsError struct{ fault error }

func (e *MaybeThousandsError) Error() string {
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
	// pandas writes 17850.0 for a float, and 1.23457E+11 is what a spreadsheet leaves of an id.
	isWritten := c.IsText() || c.Kind == Number
	wasFloat := isWritten && (d.exponent < 0 || d.scientific)
	switch {
	case d.inexact, wasFloat && d.isBeyondFloats(), c.IsText() && d.exponent > 0:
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
	return append64(dst, int64(math.Float64bits(f))), nil
}
