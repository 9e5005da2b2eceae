package summary

import (
	"regexp"
	"strings"

	"github.com/orderly/orderly/internal/config"
)

const word = `[A-Za-z_\x{80}-\x{10ffff}][\w$\x{80}-\x{10ffff}]*`

// token matches what a query starts with, as PostgreSQL splits it: a string with
// escapes (which may go on after a line break) or without, a quoted or a bare
// name, a comment, or the opening of a nested comment or of dollar quotes.
var token = regexp.MustCompile(`^(?s:[eE]'(?:[^'\\]|\\.|''|'\s*\n\s*')*'|'[^']*'|"(?:[^"]|"")*"|` + word + `|--[^\n]*|/\*|\$[\w\x{80}-\x{10ffff}]*\$|\s+|.)`)

// unqualified takes the schema off wherever the query names the table with it,
// as a WITH query stands in only for a bare name. Strings and comments stay as
// they are.
func unqualified(query string, name config.Name) string {
	var tokens []string
	var code []int // the tokens that are no space or comment
	for rest := strings.TrimRight(query, "; \t\r\n"); rest != ""; {
		next := nextToken(rest)
		rest, tokens = rest[len(next):], append(tokens, next)
		if strings.TrimSpace(next) == "" || strings.HasPrefix(next, "--") || strings.HasPrefix(next, "/*") {
			continue
		}
		code = append(code, len(tokens)-1)
		if n := len(code); n >= 3 && spells(tokens[code[n-3]], name.Schema) && tokens[code[n-2]] == "." && spells(next, name.Table) {
			tokens[code[n-3]], tokens[code[n-2]] = "", ""
		}
	}
	return strings.Join(tokens, "")
}

func nextToken(query string) string {
	opening := token.FindString(query)
	switch {
	case opening == "/*":
		for depth, i := 0, 0; i+1 < len(query); i++ {
			if pair := query[i : i+2]; pair == "/*" {
				depth, i = depth+1, i+1
			} else if pair == "*/" {
				if depth, i = depth-1, i+1; depth == 0 {
					return query[:i+1]
				}
			}
		}
		return query
	case len(opening) > 1 && opening[0] == '$':
		if text, _, closed := strings.Cut(query[len(opening):], opening); closed {
			return opening + text + opening
		}
		return query
	}
	return opening
}

// spells reports whether a token is that name. PostgreSQL folds only ASCII to lower case.
func spells(token, name string) bool {
	folded := strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, token)
	return folded == name || token == `"`+strings.ReplaceAll(name, `"`, `""`)+`"`
}
