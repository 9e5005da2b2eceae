package index

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// appendJSON appends valid JSON in a form that is the same for all texts that
// jsonb prints the same: whatever their spacing, escapes and order of keys.
func appendJSON(b, text []byte) []byte { return appendValue(b, gjson.ParseBytes(text)) }

func appendValue(b []byte, value gjson.Result) []byte {
	switch {
	case value.IsArray():
		b = append(b, '[')
		for _, element := range value.Array() {
			b = appendValue(b, element)
		}
		return append(b, ']')
	case value.IsObject():
		return append(appendMembers(append(b, '{'), value), '}')
	case value.Type == gjson.String:
		return appendString(b, value.Str)
	case value.Type == gjson.Number:
		return appendNumber(b, strings.TrimSpace(value.Raw))
	}
	return append(b, value.Raw[0]) // of true, false or null
}

// appendMembers keeps the last of the members that have the same name, as jsonb does.
func appendMembers(b []byte, object gjson.Result) []byte {
	type member struct {
		name  string
		value gjson.Result
	}
	var members []member
	for name, value := range object.ForEach {
		members = append(members, member{name.Str, value})
	}
	slices.SortStableFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	for i, m := range members {
		isLastOfItsName := i+1 == len(members) || members[i+1].name != m.name
		if isLastOfItsName {
			b = appendValue(appendString(b, m.name), m.value)
		}
	}
	return b
}

func appendString(b []byte, text string) []byte {
	return append(binary.AppendUvarint(append(b, '"'), uint64(len(text))), text...)
}

// appendNumber appends the digits that jsonb prints, and how many are decimals.
func appendNumber(b []byte, number string) []byte {
	mantissa, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	shift, _ := strconv.Atoi(exponent) // zero if there is none
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	decimals := len(fraction) - shift
	digits := strings.TrimLeft(whole+fraction+strings.Repeat("0", max(-decimals, 0)), "0")
	if negative && digits != "" {
		digits = "-" + digits
	}
	return appendString(binary.AppendUvarint(append(b, '#'), uint64(max(decimals, 0))), digits)
}
