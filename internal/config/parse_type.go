package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxPrecision is PostgreSQL's limit for a numeric that declares one.
const maxPrecision = 1000

var (
	kinds        = []string{"text", "boolean", "integer", "bigint", "numeric", "double", "date", "timestamp", "timestamptz", "uuid", "jsonb"}
	sizedNumeric = regexp.MustCompile(`^numeric *\( *(\d{1,9}) *(?:, *(\d{1,9}) *)?\)$`)
)

// ParseType reads a column type such as "bigint" or "numeric(12,2)", in any letter case.
func ParseType(text string) (Type, error) {
	spelling := strings.ToLower(strings.TrimSpace(text))
	if spelling == "double precision" {
		return Type{Kind: Double}, nil
	}
	if slices.Contains(kinds, spelling) {
		return Type{Kind: Kind(spelling)}, nil
	}
	m := sizedNumeric.FindStringSubmatch(spelling)
	if m == nil {
		return Type{}, fmt.Errorf("unknown type %q; %s", text, suggest(spelling, append([]string{"numeric(p,s)"}, kinds...)))
	}
	precision, _ := strconv.Atoi(m[1])
	scale, _ := strconv.Atoi(cmp.Or(m[2], "0"))
	if precision < 1 || precision > maxPrecision || scale > precision {
		return Type{}, fmt.Errorf("%s needs a precision from 1 to %d, and a scale no greater", text, maxPrecision)
	}
	return Type{Kind: Numeric, Precision: precision, Scale: scale}, nil
}

func (t Type) is(kinds ...Kind) bool { return slices.Contains(kinds, t.Kind) }

// IsTime reports whether its values lie on a day.
func (t Type) IsTime() bool { return t.is(Date, Timestamp, Timestamptz) }
