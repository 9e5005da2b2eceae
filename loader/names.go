package loader

import (
	"crypto/rand"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
)

// maxName is where PostgreSQL silently cuts a name, in bytes.
const maxName = 63

// systemColumns follow the declared ones in every table that holds rows.
const systemColumns = "_day date, _file_id bigint, _line bigint"

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

func literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}

func columnName(c config.Column) string { return quote(c.Name) }

func definition(c config.Column) string { return quote(c.Name) + " " + c.Type.SQL() }

// bytewise defines a column whose text compares as bytes: faster than the
// database's collation, and the same on every server.
func bytewise(c config.Column) string { return definition(c) + collation(c) }

func collation(c config.Column) string {
	if c.Type.Kind == config.Text {
		return ` collate "C"`
	}
	return ""
}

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

// suffixed shortens name as far as needed for the suffix to survive.
func suffixed(name, suffix string) string {
	name = name[:min(len(name), maxName-len(suffix)-1)]
	return strings.ToValidUTF8(name, "") + "_" + suffix
}

// unique returns a name beside the given one that no other worker will pick.
// Two transactions that create the same name wait for each other, then fail.
func unique(name config.Name, suffix string) config.Name {
	name.Table = suffixed(name.Table, suffix+"_"+strings.ToLower(rand.Text()[:8]))
	return name
}
