package table

import (
	"crypto/rand"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
)

// maxName is where PostgreSQL silently cuts a name, in bytes.
const maxName = 63

var escaper = strings.NewReplacer(`\`, `\\`, `'`, `''`)

// Quote quotes an identifier for SQL.
func Quote(name string) string { return pgx.Identifier{name}.Sanitize() }

// Literal quotes a text as a constant for SQL.
func Literal(text string) string { return "E'" + escaper.Replace(text) + "'" }

// Condition wraps a rule so that neither its operators nor a closing comment
// reach the statement around it.
func Condition(rule config.Rule) string { return "((" + rule.SQL + "\n))" }

// Collation makes a column's text compare as bytes: faster than the database's
// collation, and the same on every server.
func Collation(c config.Column) string {
	if c.Type.Kind == config.Text {
		return ` collate "C"`
	}
	return ""
}

func columnName(c config.Column) string { return Quote(c.Name) }

func definition(c config.Column) string { return Quote(c.Name) + " " + c.Type.SQL() }

func bytewise(c config.Column) string { return definition(c) + Collation(c) }

func list[T any](items []T, spell func(T) string) string {
	return join(items, ", ", spell)
}

func join[T any](items []T, separator string, spell func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = spell(item)
	}
	return strings.Join(parts, separator)
}

// Suffixed shortens name as far as needed for the suffix to survive.
func Suffixed(name, suffix string) string {
	name = name[:min(len(name), maxName-len(suffix)-1)]
	return strings.ToValidUTF8(name, "") + "_" + suffix
}

// Unique returns a name beside the given one that no other worker will pick.
// Two transactions that create the same name wait for each other, then fail.
func Unique(name config.Name, suffix string) config.Name {
	name.Table = Suffixed(name.Table, suffix+"_"+strings.ToLower(rand.Text()[:8]))
	return name
}
