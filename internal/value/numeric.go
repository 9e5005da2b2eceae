package value

import (
	"encoding/binary"
	"fmt"
)

// PostgreSQL stores a numeric as groups of four digits, aligned at the point.
const (
	groupDigits    = 4
	groupBase      = 10000
	negativeSign   = 0x4000
	maxWholeDigits = 100000 // under PostgreSQL's 131072, so that the groups can be counted in an int16
	maxScale       = 16383
)

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

func (e *Encoder) numeric(dst []byte, c *Cell) ([]byte, error) {
	if unscaled, scale, ok := e.small(c); ok {
		if out, ok := e.smallNumeric(dst, unscaled, scale); ok {
			return out, nil
		}
	}
	d, err := e.decimal(c)
	if err != nil {
		return nil, e.explain(c, err)
	}
	if d.inexact {
		return nil, errInexact
	}
	shown := max(-d.exponent, 0) // the display scale: how many decimals PostgreSQL prints
	wholeDigits := maxWholeDigits
	d = d.trimmed()
	switch {
	case e.typ.Precision > 0:
		shown = e.typ.Scale
		wholeDigits = e.typ.Precision - e.typ.Scale
		if len(d.digits) > 0 && -d.exponent > shown && !e.round {
			return nil, fmt.Errorf("has more decimals than %s holds (`round: true` would round it)", e.typ)
		}
		d = d.rounded(shown)
	case e.isKey:
		shown = max(-d.exponent, 0)
	}
	if len(d.digits) > 0 && d.wholeDigits() > wholeDigits || shown > maxScale {
		return nil, e.errRange()
	}
	return appendNumeric(dst, d, max(shown, 0)), nil
}

// smallNumeric encodes unscaled / 10^scale if it plainly fits the column.
func (e *Encoder) smallNumeric(dst []byte, unscaled int64, scale int) ([]byte, bool) {
	shown := scale
	digits := len(powersOfTen) - 1 // the most that unscaled may have
	if e.typ.Precision > 0 {
		shown = e.typ.Scale
		digits = min(digits, e.typ.Precision-e.typ.Scale+scale)
	} else if e.isKey {
		return nil, false
	}
	n := uint64(max(unscaled, -unscaled))
	if scale > shown || shown > maxScale {
		return nil, false
	}
	if digits < 0 || n >= powersOfTen[digits] {
		return nil, false
	}
	if n == 0 {
		return appendNumericHeader(dst, 0, 0, false, shown), true
	}
	padding := -scale & (groupDigits - 1) // the zeros that fill the last group of decimals
	n *= powersOfTen[padding]
	weight := -(scale+padding)/groupDigits - 1
	var groups [5]uint16 // least significant first
	count := 0
	for ; n > 0; n /= groupBase {
		weight++
		groups[count] = uint16(n % groupBase)
		if count > 0 || groups[0] != 0 { // groups of zeros at the end are left out
			count++
		}
	}
	dst = appendNumericHeader(dst, count, weight, unscaled < 0, shown)
	for count > 0 {
		count--
		dst = binary.BigEndian.AppendUint16(dst, groups[count])
	}
	return dst, true
}

// appendNumeric encodes a trimmed decimal.
func appendNumeric(dst []byte, d decimal, shown int) []byte {
	if len(d.digits) == 0 {
		return appendNumericHeader(dst, 0, 0, false, shown)
	}
	highest, lowest := (d.wholeDigits()-1)>>2, d.exponent>>2 // a shift rounds down below zero too
	dst = appendNumericHeader(dst, highest-lowest+1, highest, d.negative, shown)
	for group := highest; group >= lowest; group-- {
		place := group * groupDigits
		dst = binary.BigEndian.AppendUint16(dst, d.digit(place+3)*1000+d.digit(place+2)*100+d.digit(place+1)*10+d.digit(place))
	}
	return dst
}

// appendNumericHeader appends a field's length, and then the four 16-bit words that start a numeric:
// the count of groups, the weight of the first, the sign and the display scale.
func appendNumericHeader(dst []byte, groups, weight int, negative bool, shown int) []byte {
	header := uint64(groups)<<48 | uint64(uint16(weight))<<32 | uint64(shown)
	if negative {
		header |= negativeSign << 16
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(dst, uint32(8+2*groups)), header)
}
