// Package sqltext splits users' SQL as PostgreSQL does, to find the names in it, and spells texts for SQL.
package sqltext

import (
	"iter"
	"regexp"
	"strings"
)

const (
	word   = `[A-Za-z_\x{80}-\x{10ffff}][\w$\x{80}-\x{10ffff}]*`
	quoted = `"(?:[^"]|"")*"`
)

var (
	// opening matches what some SQL starts with: a string with escapes (which may go
	// on after a line break) or without, a quoted or a bare name, a comment, or the
	// start of a nested comment or of dollar quotes.
	opening = regexp.MustCompile(`^(?s:[eE]'(?:[^'\\]|\\.|''|'\s*\n\s*')*'|'[^']*'|` + quoted + `|` + word + `|--[^\n]*|/\*|\$[\w\x{80}-\x{10ffff}]*\$|\s+|.)`)
	name    = regexp.MustCompile(`^(?:` + quoted + `|` + word + `)$`)
)

// Token is a name, a string, a comment, some space or any other character.
type Token string

// Tokens returns the tokens that sql is made of, with nothing left out.
func Tokens(sql string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for rest := sql; rest != ""; {
			token := first(rest)
			if rest = rest[len(token):]; !yield(Token(token)) {
				return
			}
		}
	}
}

func first(sql string) string {
	start := opening.FindString(sql)
	switch {
	case start == "/*":
		for depth, i := 0, 0; i+1 < len(sql); i++ {
			if pair := sql[i : i+2]; pair == "/*" {
				depth, i = depth+1, i+1
			} else if pair == "*/" {
				if depth, i = depth-1, i+1; depth == 0 {
					return sql[:i+1]
				}
			}
		}
		return sql
	case len(start) > 1 && start[0] == '$':
		if text, _, closed := strings.Cut(sql[len(start):], start); closed {
			return start + text + start
		}
		return sql
	}
	return start
}

// Blank reports whether t is space or a comment.
func (t Token) Blank() bool {
	return strings.TrimSpace(string(t)) == "" || strings.HasPrefix(string(t), "--") || strings.HasPrefix(string(t), "/*")
}

// Name returns the name that t spells, or "" if it is none.
func (t Token) Name() string {
	switch {
	case !name.MatchString(string(t)):
		return ""
	case t[0] == '"':
		return strings.ReplaceAll(string(t[1:len(t)-1]), `""`, `"`)
	}
	return strings.Map(func(r rune) rune { // PostgreSQL folds only ASCII
		if 'A' <= r && r <= 'Z' {
			r += 'a' - 'A'
		}
		return r
	}, string(t))
}

// Literal spells a text as a user would type it.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
