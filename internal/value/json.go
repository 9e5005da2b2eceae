package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// MaxDepth is how deeply JSON may be nested.
const MaxDepth = 100

var (
	errNotJSON   = errors.New("is not valid JSON")
	errSurrogate = errors.New("holds half of a surrogate pair")
	errTooDeep   = fmt.Errorf("is nested deeper than the limit of %d", MaxDepth)
	errHuge      = errors.New("holds a number out of range for jsonb")
)

func (e *Encoder) jsonb(dst []byte, c *Cell) ([]byte, error) {
	const version = 1
	e.digits = append(e.digits[:0], version)
	if c.Kind == Text {
		e.digits = append(e.digits, c.Bytes...)
	} else {
		e.digits = c.AppendJSON(e.digits)
	}
	if err := CheckJSON(e.digits[1:]); err != nil {
		return nil, err
	}
	return appendBytes(dst, e.digits), nil
}

// AppendJSON spells the cell as a JSON value. Bytes that are not UTF-8 are
// passed on, for CheckJSON to find.
func (c *Cell) AppendJSON(dst []byte) []byte {
	switch c.Kind {
	case Null:
		return append(dst, "null"...)
	case Number, Decimal, Bool, JSON:
		return c.AppendText(dst)
	case Float32, Float64:
		if f := c.float(); !math.IsNaN(f) && !math.IsInf(f, 0) {
			return (&Cell{Kind: c.Kind, Int: c.Int}).AppendText(dst)
		}
	default:
	}
	return AppendQuoted(dst, c.String())
}

// AppendQuoted spells text as a JSON string.
func AppendQuoted(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for _, b := range []byte(text) {
		switch {
		case b == '"' || b == '\\':
			dst = append(dst, '\\', b)
		case b < ' ':
			dst = fmt.Appendf(dst, `\u%04x`, b)
		default:
			dst = append(dst, b)
		}
	}
	return append(dst, '"')
}

// JSONCell returns the cell for one valid JSON value, whose bytes it may share.
func JSONCell(raw []byte) Cell {
	switch raw[0] {
	case 'n':
		return Cell{}
	case 't':
		return Cell{Kind: Bool, Int: 1}
	case 'f':
		return Cell{Kind: Bool}
	case '{', '[':
		return Cell{Kind: JSON, Bytes: raw}
	case '"':
		if bytes.IndexByte(raw, '\\') < 0 {
			return Cell{Kind: String, Bytes: raw[1 : len(raw)-1]}
		}
		var text string
		if _, err := checkString(raw); errors.Is(err, errSurrogate) || json.Unmarshal(raw, &text) != nil {
			return Cell{Kind: Unreadable, Bytes: fmt.Appendf(nil, "half of a surrogate pair in %s", raw)}
		}
		return Cell{Kind: String, Bytes: []byte(text)}
	}
	return Cell{Kind: Number, Bytes: raw}
}

// CheckJSON says why jsonb would refuse text, if it would.
func CheckJSON(text []byte) error {
	if !utf8.Valid(text) {
		return errNotUTF8
	}
	for depth, rest := 0, text; len(rest) > 0; {
		size := 1
		var err error
		switch b := rest[0]; {
		case b == '"':
			size, err = checkString(rest)
		case isDigit(b):
			size, err = checkNumber(rest)
		case b == '}' || b == ']':
			depth--
		case b == '{' || b == '[':
			depth++
			if depth > MaxDepth {
				err = errTooDeep
			}
		}
		if err != nil {
			return err
		}
		rest = rest[size:]
	}
	if !gjson.ValidBytes(text) {
		return errNotJSON
	}
	return nil
}

// checkString measures the string that text starts with and checks its escapes.
func checkString(text []byte) (size int, err error) {
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return i + 1, err
		}
		if text[i] != '\\' {
			continue
		}
		switch r := escapedRune(text[i:]); {
		case r == 0:
			err = errNUL
		case utf16.IsSurrogate(r):
			i += len(`\u0000`)
			if utf16.DecodeRune(r, escapedRune(text[i:])) == utf8.RuneError {
				return 0, errSurrogate
			}
		}
		i++
	}
	return 0, errNotJSON
}

// escapedRune reads a \uXXXX at the start of text, or returns -1.
func escapedRune(text []byte) rune {
	if len(text) >= 6 && text[0] == '\\' && text[1] == 'u' {
		if r, err := strconv.ParseUint(string(text[2:6]), 16, 16); err == nil {
			return rune(r)
		}
	}
	return -1
}

// checkNumber measures the number that text starts with; jsonb makes it a numeric.
func checkNumber(text []byte) (size int, err error) {
	size = len(text) - len(bytes.TrimLeft(text, "0123456789.eE+-"))
	reach := size
	if i := bytes.IndexAny(text[:size], "eE"); i >= 0 {
		exponent, _ := strconv.ParseInt(string(text[i+1:size]), 10, 24) // saturates; the syntax is checked later
		reach += int(max(exponent, -exponent))
	}
	if reach > maxScale {
		return 0, errHuge
	}
	return size, nil
}
