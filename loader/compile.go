package loader

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

// Compile tries the SQL in the table's settings, and returns an error that
// names the line of the first that does not compile. It needs no table, and
// the caller rolls tx back.
func (t *Table) Compile(ctx context.Context, tx pgx.Tx) error {
	for _, rule := range slices.Concat(t.cfg.DropRows, t.cfg.Checks) {
		err := execOne(ctx, tx, t.sql(`select from ({no rows}) {alias} where {rule}`, "{no rows}", t.noRows(), "{rule}", condition(rule)))
		if err != nil {
			return compileError(ctx, rule.At, rule.Name, err)
		}
	}
	for _, summary := range t.cfg.Summaries {
		if err := t.compileSummary(ctx, tx, summary); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) compileSummary(ctx context.Context, tx pgx.Tx, summary config.Summary) error {
	view := config.Name{Schema: "pg_temp", Table: unique(summary.Name, "trial").Table}.Quoted()
	if err := execOne(ctx, tx, "create temp view "+view+" as "+t.summaryOf(summary, t.noRows())); err != nil {
		return compileError(ctx, summary.At, summary.Name.String(), err)
	}
	var hasDay bool
	var other *string
	err := tx.QueryRow(ctx, `
		select exists (select from pg_attribute where attrelid = $1::text::regclass and attname = 'day'
		               and atttypid = any ('{date, timestamp, timestamptz}'::regtype[])),
		       (select refobjid::regclass::text from pg_depend d join pg_rewrite r on d.classid = 'pg_rewrite'::regclass and r.oid = d.objid
		        where ev_class = $1::text::regclass and refclassid = 'pg_class'::regclass and refobjid <> ev_class limit 1)`,
		view).Scan(&hasDay, &other)
	switch {
	case err != nil:
		return err
	case !hasDay:
		return summary.At.Errorf("summary %s must return a date named day, such as `_day as day`", summary.Name)
	case other != nil:
		return summary.At.Errorf("summary %s reads %s, but may read only %s: nothing would rewrite it when the other changes", summary.Name, *other, t.name)
	}
	return nil
}

// noRows is a query with the table's columns.
func (t *Table) noRows() string {
	return "select " + list(t.cfg.Columns, func(c config.Column) string { return "null::" + c.Type.SQL() + " as " + columnName(c) }) +
		", null::date as _day, null::bigint as _file_id, null::bigint as _line limit 0"
}

// condition wraps a rule so that neither its operators nor a closing comment
// reach the statement around it.
func condition(rule config.Rule) string { return "((" + rule.SQL + "\n))" }

// execOne uses the extended protocol, which refuses a second statement.
func execOne(ctx context.Context, tx pgx.Tx, statement string) error {
	_, err := tx.Conn().PgConn().ExecParams(ctx, statement, nil, nil, nil, nil).Close()
	return err
}

func compileError(ctx context.Context, at config.Position, name string, err error) error {
	if pg.Transient(err) || ctx.Err() != nil {
		return err
	}
	return at.Errorf("the SQL of %s does not compile: %s", name, pg.Message(err))
}
