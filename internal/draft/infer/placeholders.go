package infer

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/value"
)

const longestPlaceholder = len("0000-00-00 00:00:00")

// placeholders are what exports write for no value, in lower case. Those that
// map to false may be data in a column of text: NA is Namibia.
var placeholders = map[string]bool{
	"-": true, "--": true, "---": true, "–": true, "—": true, "－": true, "/": true, `\n`: true,
	"n/a": true, "#n/a": true, "n.a.": true, "k.a.": true, "<na>": true, "null": true, "(null)": true, "<null>": true, "(blank)": true, "(none)": true,
	"not available": true, "not applicable": true, "0000-00-00": true, "0000-00-00 00:00:00": true,
	"na": false, "nan": false, "nat": false, "none": false, "nil": false, "?": false, ".": false,
}

func isPlaceholder(text []byte) bool {
	if len(text) == 0 || len(text) > longestPlaceholder {
		return false
	}
	if '1' <= text[0] && text[0] <= '9' { // spares most numbers and dates the look-up
		return false
	}
	_, found := placeholders[string(bytes.ToLower(text))]
	return found || value.IsErrorValue(text)
}

// settleNulls lists the placeholders that keep a column from its type, and a spreadsheet's error values.
// One that may be data in another column is listed on its own column only.
func (p *plan) settleNulls(fields []*field) {
	everywhere := map[string]bool{}
	for i, f := range fields {
		c := &p.table.Columns[i]
		isText := c.Type.Kind == config.Text || c.Type.Kind == config.JSONB
		for _, text := range slices.Sorted(maps.Keys(f.placeholders)) {
			switch {
			case value.IsErrorValue([]byte(text)), !isText && placeholders[strings.ToLower(text)]:
				everywhere[text] = true
			case !isText:
				c.Nulls = append(c.Nulls, text)
			}
		}
		if c.Nulls != nil {
			p.doubt("%q will load as null in %s; check its `nulls`", c.Nulls, c.Name)
		}
	}
	p.table.Read.Nulls = slices.Sorted(maps.Keys(everywhere))
	if len(everywhere) > 0 {
		p.doubt("%q will load as null, in every column; check `nulls`", p.table.Read.Nulls)
	}
}
