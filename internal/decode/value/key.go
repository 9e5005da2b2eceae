package value

import "bytes"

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
