package sqltext

import (
	"slices"
	"testing"
)

func TestNamesAreFoundOnlyOutsideStringsAndComments(t *testing.T) {
	for sql, want := range map[string][]string{
		`Lower("E ""Mail") || Äb`:              {"lower", `E "Mail`, "Äb"},
		`'it''s' || a || E'\' b' -- c`:         {"a"},
		`$q$ it's $q$ || a || $q$ it's b $q$`:  {"a"},
		`/* /* b */ it's */ a /* it's */ + $1`: {"a"},
		`a || "`:                               {"a"},
	} {
		var names []string
		var whole Token
		for token := range Tokens(sql) {
			if whole += token; token.Name() != "" {
				names = append(names, token.Name())
			}
		}
		if !slices.Equal(names, want) || string(whole) != sql {
			t.Errorf("%s has the names %q in %s, want %q", sql, names, whole, want)
		}
	}
}
