package value

import (
	"bytes"
	"regexp"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

var plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?$`)

// spelledDecimal reads a number the way people write one, such as -1.234,50 €.
func (e *Encoder) spelledDecimal(text []byte) (decimal, error) {
	if !isPlainASCII(text) {
		text = width.Fold.Bytes(text)
	}
	number, ok := stripAffixes(withoutApostrophes(trim(text)))
	if !ok {
		return decimal{}, errNotNumber
	}
	var pointBuf, commaBuf [40]byte
	withPoint, fitsPoint := ungroup(pointBuf[:0], number.body, '.', ',')
	withComma, fitsComma := ungroup(commaBuf[:0], number.body, ',', '.')
	evidence := point
	switch {
	case !fitsPoint && !fitsComma:
		return decimal{}, errNotNumber
	case fitsPoint && fitsComma && bytes.Equal(withPoint, withComma):
		evidence = neutral
	case fitsPoint && fitsComma:
		evidence = either
	case fitsComma:
		evidence = comma
	}
	plain := withPoint
	if evidence == comma || evidence == either && e.spelling.choice == comma {
		plain = withComma
	}
	d, err := e.plainDecimal(plain)
	if err != nil {
		return d, err
	}
	d.negative = number.negative
	if number.currency != nil && e.sawCurrency != nil {
		e.currency = number.currency
		*e.sawCurrency = true
	}
	return d, e.spelling.admit(evidence)
}

// withoutApostrophes unwraps '-10.68 and '-10.68', which exports write so that a spreadsheet sees no formula.
func withoutApostrophes(text []byte) []byte {
	if rest, wrapped := bytes.CutPrefix(text, []byte("'")); wrapped {
		return bytes.TrimSuffix(rest, []byte("'"))
	}
	return text
}

// bareNumber is a number apart from what stood around its digits.
type bareNumber struct {
	body     []byte
	negative bool
	currency []byte // nil without one
}

// stripAffixes takes the sign and the currency off both ends of a number.
func stripAffixes(text []byte) (number bareNumber, ok bool) {
	start := bytes.IndexAny(text, "0123456789")
	end := bytes.LastIndexAny(text, "0123456789") + 1
	if start < 0 {
		return number, false
	}
	// A mark before the first digit belongs to the number, except in "Rs.50".
	if start > 0 && (text[start-1] == '.' || text[start-1] == ',') {
		if before, _ := utf8.DecodeLastRune(text[:start-1]); !unicode.IsLetter(before) {
			start--
		}
	}
	number.body = text[start:end]
	before := text[:start]
	after := bytes.TrimPrefix(text[end:], []byte("."))
	signs := 0
	if bytes.Count(before, []byte("(")) == 1 && bytes.Count(after, []byte(")")) == 1 {
		number.negative = true
		signs = 1
	} else if bytes.ContainsAny(text, "()") {
		return number, false
	}
	for _, side := range [...][]byte{before, after} {
		minuses := bytes.Count(side, []byte("-")) + bytes.Count(side, []byte("−"))
		signs += minuses + bytes.Count(side, []byte("+"))
		number.negative = number.negative || minuses > 0
		word := bytes.TrimFunc(side, isSignOrSpace)
		if len(word) > 0 && !isCurrency(word) {
			return number, false
		}
		isLettered := len(word) > 0 && 'A' <= word[0] && word[0] <= 'Z'
		if isLettered || len(word) > 0 && number.currency == nil { // in "$5 CAD" the code says more
			number.currency = word
		}
	}
	// "TOP-100" is somebody's code rather than a debt in Tonga.
	isCode := len(before) == 4 && before[3] == '-' && 'A' <= before[2] && before[2] <= 'Z'
	return number, signs <= 1 && !isCode
}

func isSignOrSpace(r rune) bool {
	return r == '-' || r == '−' || r == '+' || r == '(' || r == ')' || unicode.IsSpace(r)
}

// ungroup respells body plainly, if it is sound with these two marks. Spaces
// and apostrophes may group digits too. Groups have three digits, or two as in
// India's 12,34,567.
func ungroup(dst, body []byte, decimalMark, groupMark rune) ([]byte, bool) {
	var separator rune
	run, inner := 0, 0 // digits in this group, and in the groups between separators
	for len(body) > 0 {
		r, size := utf8.DecodeRune(body)
		if r == decimalMark || r == 'e' || r == 'E' {
			break
		}
		body = body[size:]
		switch {
		case '0' <= r && r <= '9':
			dst = append(dst, byte(r))
			run++
			continue
		case r != groupMark && !alwaysGroups(r):
			return nil, false
		case separator == 0: // the first group
			if run == 0 || run > 3 || dst[0] == '0' {
				return nil, false
			}
		default:
			hasGroupSize := run == 3 || run == 2 && r == ','
			isLikeEarlier := r == separator && (inner == 0 || run == inner)
			if !hasGroupSize || !isLikeEarlier {
				return nil, false
			}
			inner = run
		}
		separator = r
		run = 0
	}
	if separator != 0 && run != 3 {
		return nil, false
	}
	if len(body) > 0 && rune(body[0]) == decimalMark {
		dst = append(dst, '.')
		body = body[1:]
	}
	return append(dst, body...), !bytes.ContainsAny(body, ".,")
}

// alwaysGroups reports whether r may group digits under either decimal mark.
func alwaysGroups(r rune) bool { return r == '\'' || r == '’' || unicode.Is(unicode.Zs, r) }
