package status

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/pg"
)

// optionalRelation is a relation in schema orderly that may not be readable. The
// schema may be of an older release, and a role may have been granted only the
// manifest, runs, dead letters and days. Queries name such a relation without a
// schema, and a WITH clause gives them either the real one or a stand-in.
type optionalRelation struct {
	name    string
	column  string // the real relation is used only if it has this column
	standIn string // the query that is used otherwise
}

var optional = []optionalRelation{
	{"dead_letters", "unresolved", `select *, not discard as unresolved from orderly.dead_letters`},
	{"last_files", "loaded_at", `
		select table_name, coalesce(substring(path from '^[^/]*/'), '') as mount, max(processed_at) as loaded_at
		from orderly.manifest where status <> 'rejected' group by 1, 2`},
	{"settings", "new_headers", `select '' as table_name, '{}'::jsonb as new_headers where false`},
	{"changes", "n", `select '' as table_name, 0 as n where false`},
	{"files", "held_back", `select '' as table_name, '' as path, '' as etag, now() as loaded_at, 0 as id, false as held_back where false`},
	{"months", "relation", `select '' as table_name, current_date as month, 0::regclass as relation where false`},
	{"edits", "month", `select '' as table_name where false`},
	{"edited_days", "missing", `select '' as table_name, 0 as missing, 0 as changed, 0 as extra where false`},
	{"unread", "since", `select '' as table_name, '' as path, '' as error, now() as since where false`},
	{"arrivals", "files", `select table_name, finished_at as loaded_at, files_loaded as files, rows_read as rows from orderly.runs`},
	{"export_days", "written", `select '' as table_name, '' as mount, now() as written where false`},
	{"deliveries", "since", `select '' as table_name, '' as name, '' as reason, now() as since where false`},
	{"retired", "held", `select '' as table_name, '' as held where false`},
	{"tables", "unused_rows", `select '' as table_name, 0 as unused_rows where false`},
	{"mass_deletes", "allowed", `select '' as table_name, '' as name, '' as content, '' as reason, now() as since, false as allowed where false`},
	{"holds", "gone", `select table_name, name, content, 'shrinks' as kind, 'loading it ' || reason as reason, since, allowed as accepted, false as gone from mass_deletes`},
}

// byMount are the relations that have the column `mount`, except in a schema from before tables had `sources`.
var byMount = []string{"last_files", "export_days"}

// schema is schema orderly as a transaction can read it.
type schema struct {
	tx            pgx.Tx
	exists        bool   // orderly has set it up in this database
	countsChanges bool   // orderly.changes can be read
	with          string // the WITH clause that names the optional relations
}

func openSchema(ctx context.Context, tx pgx.Tx) (schema, error) {
	s := schema{tx: tx}
	if err := tx.QueryRow(ctx, `select to_regclass('orderly.days') is not null`).Scan(&s.exists); err != nil || !s.exists {
		return s, err
	}
	var names []string
	for _, relation := range optional {
		names = append(names, "orderly."+relation.name)
	}
	readable, err := pg.Column[string](ctx, tx, `
		select name || '.' || attname from unnest($1::text[]) name join pg_attribute on attrelid = to_regclass(name)
		where has_table_privilege(attrelid, 'select')`, names)
	if err != nil {
		return s, err
	}
	var clauses []string
	for _, relation := range optional {
		clauses = append(clauses, relation.name+" as not materialized ("+relation.query(readable)+")")
	}
	s.with = "with " + strings.Join(clauses, ", ") + " "
	s.countsChanges = slices.Contains(readable, "orderly.changes.n")
	return s, nil
}

// query returns what to read for the relation. readable has the columns that
// can be read, each as "orderly.relation.column".
func (r optionalRelation) query(readable []string) string {
	name := "orderly." + r.name
	switch {
	case !slices.Contains(readable, name+"."+r.column):
		return r.standIn
	case slices.Contains(byMount, r.name) && !slices.Contains(readable, name+".mount"):
		return "select *, '' as mount from " + name
	}
	return "select * from " + name
}

// queryOptional runs a query that may name the optional relations.
func queryOptional[T any](ctx context.Context, s schema, query string, args ...any) ([]T, error) {
	return pg.Structs[T](ctx, s.tx, s.with+query, args...)
}
