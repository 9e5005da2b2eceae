package value

import (
	"bytes"
	"errors"
	"regexp"
)

var (
	quote        = []byte(`"`)
	doubledQuote = []byte(`""`)
)

// SpellKey returns a text key without the white space around it, and without a
// wrapping such as ="007" or the quotes that follow a space. It does not depend on
// the file's format, so it gives a stored key the spelling that its cell would get.
func SpellKey(text []byte) []byte {
	for {
		inner, isWrapped := unwrap(text)
		if !isWrapped {
			return trim(text)
		}
		text = inner
	}
}

func unwrap(text []byte) (inner []byte, isWrapped bool) {
	if len(text) == 0 {
		return nil, false
	}
	quoted, isFormula := bytes.CutPrefix(trim(text), []byte("="))
	if !isFormula && text[0] != ' ' {
		return nil, false
	}
	inner, opens := bytes.CutPrefix(quoted, quote)
	inner, closes := bytes.CutSuffix(inner, quote)
	if !opens || !closes {
		return nil, false
	}
	hasLoneQuote := bytes.Count(inner, quote) != 2*bytes.Count(inner, doubledQuote)
	if hasLoneQuote {
		return nil, false
	}
	return bytes.ReplaceAll(inner, doubledQuote, quote), true
}

// ErrErrorValue is the fault of a cell in which a spreadsheet's formula has failed.
var ErrErrorValue = errors.New("is a spreadsheet's error value")

var (
	// shortened is how a spreadsheet saves a number of twelve digits or more, and a program prints a long float.
	shortened  = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d\d$`)
	errorValue = regexp.MustCompile(`^#(N/[AD]|NV|DIV/0!|NULL!|NUM!|NAME\?|REF!|BEZUG!|VALUE!|WERT!|VALEUR!|¡?VALOR!|SPILL!|CALC!)$`)
)

// IsErrorValue reports whether text spells a spreadsheet's error value, such as #N/A.
func IsErrorValue(text []byte) bool {
	mayBeOne := len(text) > 1 && text[0] == '#' && !isDigit(text[1]) // spares order numbers like #1001 the pattern
	return mayBeOne && errorValue.Match(text)
}

// checkIdentity refuses a text key that several ids could have become, such as 1.23457E+11 or #N/A, as it would merge their orders.
func (e *Encoder) checkIdentity(c *Cell) error {
	if !c.IsText() {
		if e.isInexactFloat(c) {
			return errInexact
		}
		return nil
	}
	text := trim(c.Bytes)
	hasExponent := len(text) > len("E+11") && text[len(text)-len("+11")] == '+'
	switch {
	case hasExponent && shortened.Match(text):
		return errInexact
	case IsErrorValue(text):
		return ErrErrorValue
	}
	return nil
}
