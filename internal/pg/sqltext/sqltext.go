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
	// opening matches the first token of some SQL, or only its start if a regular expression cannot find its end.
	opening = regexp.MustCompile(`^(?s:` + strings.Join([]string{
		`[eE]'(?:[^'\\]|\\.|''|'\s*\n\s*')*'`, // a string with escapes, which may go on after a line break
		`'[^']*'`,                             // a plain string
		quoted,
		word,
		`--[^\n]*`,                   // a comment to the end of the line
		`/\*`,                        // the start of a comment, which may be nested
		`\$[\w\x{80}-\x{10ffff}]*\$`, // the start of a string in dollar quotes
		`\s+`,
		`.`,
	}, `|`) + `)`)
	name = regexp.MustCompile(`^(?:` + quoted + `|` + word + `)$`)
)

// Token is a name, a string, a comment, some space or any other character.
type Token string

// Tokens returns the tokens that sql is made of, with nothing left out.
func Tokens(sql string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for rest := sql; rest != ""; {
			token := firstToken(rest)
			if !yield(Token(token)) {
				return
			}
			rest = rest[len(token):]
		}
	}
}

// firstToken returns the token that sql starts with. A comment or dollar quotes that are never closed take all the rest.
func firstToken(sql string) string {
	start := opening.FindString(sql)
	switch {
	case start == "/*":
		return blockComment(sql)
	case len(start) > 1 && start[0] == '$':
		if text, _, closed := strings.Cut(sql[len(start):], start); closed {
			return start + text + start
		}
		return sql
	}
	return start
}

// blockComment returns the /* comment */ that sql starts with, including any that are nested in it.
func blockComment(sql string) string {
	depth := 0
	for end := 0; end < len(sql); {
		switch {
		case strings.HasPrefix(sql[end:], "/*"):
			depth++
			end += 2
		case strings.HasPrefix(sql[end:], "*/"):
			depth--
			end += 2
		default:
			end++
		}
		if depth == 0 {
			return sql[:end]
		}
	}
	return sql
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
