package value

import (
	"bytes"
	"math"
	"strconv"
)

// decimal is the exact number digits × 10^exponent.
type decimal struct {
	digits     []byte // ASCII, with no leading zero; empty for zero
	exponent   int
	negative   bool
	scientific bool // it was spelled with an exponent
	inexact    bool // it is what a float or a spreadsheet has left of some whole number
}

// plainDecimal reads a number spelled like -12.5e3.
func (e *Encoder) plainDecimal(text []byte) (decimal, error) {
	var d decimal
	text, d.negative = bytes.CutPrefix(text, []byte("-"))
	if i := bytes.IndexAny(text, "eE"); i >= 0 {
		exponent, err := strconv.ParseInt(string(text[i+1:]), 10, 24)
		if err != nil {
			return d, errNotNumber
		}
		text = text[:i]
		d.exponent = int(exponent)
		d.scientific = true
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	e.digits = append(append(e.digits[:0], whole...), fraction...)
	if !AllDigits(e.digits) {
		return d, errNotNumber
	}
	d.digits = bytes.TrimLeft(e.digits, "0")
	d.exponent -= len(fraction)
	return d, nil
}

// AllDigits reports whether text has digits, and nothing else.
func AllDigits(text []byte) bool {
	for _, b := range text {
		if !isDigit(b) {
			return false
		}
	}
	return len(text) > 0
}

// wholeDigits counts the digits before the point; it is negative below 0.1.
func (d decimal) wholeDigits() int { return len(d.digits) + d.exponent }

// isBeyondFloats reports whether a 64-bit float would take the number and its neighbour for one.
func (d decimal) isBeyondFloats() bool {
	if len(d.digits) == 0 || d.wholeDigits() <= floatDigits {
		return false
	}
	n, fits := d.int64()
	return !fits || n >= firstInexact || n <= -firstInexact
}

// trimmed returns the same number without trailing zeros.
func (d decimal) trimmed() decimal {
	digits := bytes.TrimRight(d.digits, "0")
	if len(digits) == 0 {
		return decimal{}
	}
	d.exponent += len(d.digits) - len(digits)
	d.digits = digits
	return d
}

// rounded rounds half away from zero, as PostgreSQL does. It overwrites d's digits.
func (d decimal) rounded(scale int) decimal {
	keep := d.wholeDigits() + scale
	switch {
	case keep >= len(d.digits):
		return d.trimmed()
	case keep < 0:
		return decimal{}
	case d.digits[keep] < '5':
		d.digits = d.digits[:keep]
		d.exponent = -scale
		return d.trimmed()
	}
	// Rounding up turns the final nines into zeros, and raises the digit before them.
	kept := bytes.TrimRight(d.digits[:keep], "9")
	d.exponent = keep - len(kept) - scale
	if len(kept) == 0 {
		kept = []byte("0")
	}
	kept[len(kept)-1]++
	d.digits = kept
	return d
}

// digit returns the digit worth 10^place.
func (d decimal) digit(place int) uint16 {
	if i := d.wholeDigits() - 1 - place; 0 <= i && i < len(d.digits) {
		return uint16(d.digits[i] - '0')
	}
	return 0
}

func (d decimal) int64() (int64, bool) {
	if d.wholeDigits() > 19 {
		return 0, false
	}
	var n uint64
	for place := d.wholeDigits() - 1; place >= 0; place-- {
		n = n*10 + uint64(d.digit(place))
	}
	if d.negative {
		return -int64(n), n <= -math.MinInt64
	}
	return int64(n), n <= math.MaxInt64
}

func (d decimal) float64() (float64, bool) {
	if len(d.digits) == 0 {
		return 0, true
	}
	text := append(append(make([]byte, 0, 32), d.digits...), 'e')
	f, err := strconv.ParseFloat(string(strconv.AppendInt(text, int64(d.exponent), 10)), 64)
	if d.negative {
		f = -f
	}
	return f, err == nil && f != 0
}
