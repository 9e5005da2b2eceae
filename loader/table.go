// Package loader owns the table: its definition, the temp output of a batch,
// the checks on it, and its promotion.
//
// A batch goes through a Stage: Copy, Check, MakeRoom, Promote. The stage
// works in the caller's transaction and never commits it. The package is part
// of how orderly works; programs that embed orderly need only package ingest.
//
// Beside a table with a key stand two more, in schema orderly. One keeps aside
// the rows that lost or were dropped; the other lists the keys that lie outside
// their month's span (see locate.go).
package loader

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
)

// Table is one run's handle on a table.
type Table struct {
	cfg        *config.Table
	name       string          // as in the table_name columns
	relation   config.Name     // cfg.Name, except while the table is being rebuilt
	stored     []config.Column // cfg.Columns, except for those a rehearsal cannot add
	rehearsal  bool
	rebuilding bool
	token      string      // tells this run's promotions from those of others
	first      *firstSweep // nil unless this run has written all that the table holds
}

// New returns a handle on the table. In a rehearsal the caller will roll back,
// so whatever would block readers or take long to no purpose is left out.
func New(cfg *config.Table, rehearsal bool) *Table {
	return &Table{
		cfg: cfg, name: cfg.Name.String(), relation: cfg.Name, stored: cfg.Columns,
		rehearsal: rehearsal, token: rand.Text(),
	}
}

func (t *Table) keyed() bool { return len(t.cfg.Key) > 0 }

// hidden reports whether no reader will see the batches as they are promoted.
func (t *Table) hidden() bool { return t.rehearsal || t.rebuilding }

// sql fills in the {placeholders} of a statement: the table's own, and more
// given in pairs. What is filled in is not searched again, so users' names
// and expressions may hold braces.
func (t *Table) sql(statement string, more ...string) string {
	version := "null::integer"
	if t.cfg.Version != "" {
		version = quote(t.cfg.Version)
	}
	key := list(t.cfg.Key, quote)
	pairs := []string{
		"{table}", t.relation.Quoted(),
		"{alias}", quote(t.cfg.Name.Table),
		"{aside}", t.companion("aside"),
		"{strays}", t.companion("strays"),
		"{declared}", list(t.cfg.Columns, columnName) + ", _day, _file_id, _line",
		"{columns}", list(t.stored, columnName) + ", _day, _file_id, _line",
		"{key}", key,
		"{same key as k}", "(" + key + ") = (" + list(t.cfg.Key, func(name string) string { return "k." + quote(name) }) + ")",
		"{version}", version,
		"{day}", t.dayColumn(),
	}
	// Temp tables last as long as their connection, so their names tell layouts apart.
	layout := digest(list(t.cfg.Columns, definition), key, version)
	for _, temp := range []string{"stage", "flags", "touched", "probes", "rivals", "moves"} {
		pairs = append(pairs, "{"+temp+"}", "pg_temp."+temp+"_"+layout, "{"+temp+" index}", temp+"_index_"+layout)
	}
	return strings.NewReplacer(slices.Concat(more, pairs)...).Replace(statement)
}

// exec runs statements that have placeholders but no parameters.
func (t *Table) exec(ctx context.Context, tx pgx.Tx, statements string, more ...string) error {
	_, err := tx.Exec(ctx, t.sql(statements, more...))
	return err
}

// dayColumn is the indexed column that holds a row's day: the user's own where
// that is a date, so that their queries gain from the index too.
func (t *Table) dayColumn() string {
	if t.column(t.cfg.Day).Type.Kind == config.Date {
		return quote(t.cfg.Day)
	}
	return "_day"
}

func (t *Table) column(name string) config.Column {
	return t.cfg.Columns[t.cfg.Index(name)]
}

func (t *Table) keyColumns() []config.Column {
	columns := make([]config.Column, len(t.cfg.Key))
	for i, name := range t.cfg.Key {
		columns[i] = t.column(name)
	}
	return columns
}

func (t *Table) companion(role string) string {
	return config.Name{Schema: "orderly", Table: suffixed(t.cfg.Name.Table, role+"_"+digest(t.name))}.Quoted()
}

// inZone makes users' SQL read times in the table's zone, not the server's.
func (t *Table) inZone(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `select set_config('timezone', $1, true)`, t.cfg.Timezone.String())
	return err
}

// digest is part of the names of stored tables, so it must never change.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:6])
}
