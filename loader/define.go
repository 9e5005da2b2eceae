package loader

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

// Intact reports whether the table and its summaries still exist. It fails if
// loading would delete rows of the user's own tables.
func (t *Table) Intact(ctx context.Context, tx pgx.Tx) (bool, error) {
	var intact bool
	var cascade *string
	err := tx.QueryRow(ctx, `
		select exists (select from orderly.tables where table_name = $1 and relation = to_regclass($2))
		       and (select count(*) from orderly.summaries where table_name = $1 and definition is not null
		            and relation = any (array(select to_regclass(unnest($3::text[]))))) = cardinality($3),
		       (select format('%I of %s', conname, conrelid::regclass) from pg_constraint
		        where contype = 'f' and confdeltype in ('c', 'n', 'd')
		          and coalesce(pg_partition_root(confrelid), confrelid) = to_regclass($2) limit 1)`,
		t.name, t.relation.Quoted(), t.summaryNames()).Scan(&intact, &cascade)
	if err == nil && cascade != nil {
		err = config.Errorf("foreign key %s acts on delete, so rewriting a day of %s would change its rows: make it NO ACTION and DEFERRABLE INITIALLY DEFERRED",
			*cascade, t.name)
	}
	return intact, err
}

// Define creates the table and its summaries, or brings them in line with the
// settings. It reports whether the table is new, and so empty. The caller
// holds the table's lock.
func (t *Table) Define(ctx context.Context, tx pgx.Tx) (created bool, warnings []string, err error) {
	old, err := t.existing(ctx, tx)
	if err != nil {
		return false, nil, err
	}
	if old == nil {
		err = t.create(ctx, tx)
	} else {
		warnings, err = t.grow(ctx, tx, *old)
	}
	if err != nil {
		return false, nil, err
	}
	more, err := t.defineSummaries(ctx, tx, old == nil)
	return old == nil, append(warnings, more...), err
}

// existing returns the table's layout, or nil if there is no such table.
func (t *Table) existing(ctx context.Context, tx pgx.Tx) (*layout, error) {
	var old *layout
	err := tx.QueryRow(ctx, `
		select layout from to_regclass($2) found
		left join orderly.tables on table_name = $1 and relation = found
		where found is not null`, t.name, t.cfg.Name.Quoted()).Scan(&old)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, nil
	case err == nil && old == nil:
		return nil, notOurs(t.cfg.At, t.cfg.Name)
	}
	return old, err
}

func notOurs(at config.Position, name config.Name) error {
	return at.Errorf("%s exists and orderly did not create it: choose another name, or rename or drop that table", name)
}

// create makes an empty table, and forgets all about any earlier one.
func (t *Table) create(ctx context.Context, tx pgx.Tx) error {
	if err := createSchema(ctx, tx, t.relation.Schema); err != nil {
		return err
	}
	statements := `
		create table {table} ({definitions}, _day date not null, _file_id bigint not null, _line bigint not null)
		partition by range ({partition column});
		drop table if exists {aside}, {strays};`
	if t.keyed() {
		statements += `
			create table {aside} ({bytewise}, ` + systemColumns + `, _dropped boolean not null default false, _ordinal bigint);
			create index on {aside} ({key});
			create index on {aside} ({key}) where _dropped;
			create index on {aside} (_file_id);
			create table {strays} ({key bytewise}, _month date, primary key ({key}, _month));`
	}
	err := t.exec(ctx, tx, statements,
		"{definitions}", list(t.cfg.Columns, definition), "{partition column}", quote(t.cfg.Day),
		"{bytewise}", list(t.cfg.Columns, bytewise), "{key bytewise}", list(t.keyColumns(), bytewise))
	if err != nil {
		return fmt.Errorf("create the table: %w", err)
	}
	var batch pgx.Batch
	batch.Queue(`delete from orderly.months where table_name = $1`, t.name)
	batch.Queue(`
		insert into orderly.tables as t (table_name, relation, layout) values ($1, $2::text::regclass, $3)
		on conflict (table_name) do update
		set relation = excluded.relation, layout = excluded.layout, change_seq = t.change_seq + 1, promoted_by = ''`,
		t.name, t.relation.Quoted(), layoutOf(t.cfg))
	batch.Queue(`
		update orderly.days d set rows = 0, change_seq = t.change_seq, updated_at = clock_timestamp()
		from orderly.tables t where t.table_name = $1 and d.table_name = $1 and d.rows <> 0`, t.name)
	return tx.SendBatch(ctx, &batch).Close()
}

func createSchema(ctx context.Context, tx pgx.Tx, schema string) error {
	var missing bool
	if err := tx.QueryRow(ctx, `select to_regnamespace($1) is null`, quote(schema)).Scan(&missing); err != nil || !missing {
		return err
	}
	if err := pg.Lock(ctx, tx, "schema "+schema); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, "create schema if not exists "+quote(schema))
	return err
}

// grow adds and widens columns.
func (t *Table) grow(ctx context.Context, tx pgx.Tx, old layout) (warnings []string, err error) {
	if change := old.conflict(t.cfg); change != "" {
		return nil, config.Errorf("%s: run `orderly reingest --rebuild` to build the table anew from its files", change)
	}
	unchanged := func(c config.Column) bool { return old.Types[c.Name] == c.Type.String() }
	changed := slices.DeleteFunc(slices.Clone(t.cfg.Columns), unchanged)
	if len(changed) == 0 {
		return nil, nil
	}
	if t.rehearsal {
		// Altering the table would lock readers out until the rehearsal ends.
		t.stored = slices.DeleteFunc(slices.Clone(t.cfg.Columns), func(c config.Column) bool {
			return !unchanged(c) && c.Name != t.cfg.Version && !slices.Contains(t.cfg.Key, c.Name)
		})
		return nil, nil
	}

	alter := func(tx pgx.Tx) error { return t.alter(ctx, tx, old, changed) }
	err = withoutBlocking(ctx, tx, func(tx pgx.Tx) (err error) {
		if slices.ContainsFunc(changed, func(c config.Column) bool { return old.Types[c.Name] != "" }) {
			warnings, err = withoutViews(ctx, tx, t.relation, alter)
			return err
		}
		return alter(tx)
	})
	if err != nil {
		return nil, fmt.Errorf("change the table's columns: %w", err)
	}
	_, err = tx.Exec(ctx, `update orderly.tables set layout = $2 where table_name = $1`, t.name, layoutOf(t.cfg))
	return warnings, err
}

func (t *Table) alter(ctx context.Context, tx pgx.Tx, old layout, changed []config.Column) error {
	actions := func(columns []config.Column, define func(config.Column) string) string {
		return list(columns, func(c config.Column) string {
			if old.Types[c.Name] == "" {
				return "add column " + define(c)
			}
			return "alter column " + columnName(c) + " type " + c.Type.SQL()
		})
	}
	keys := slices.DeleteFunc(slices.Clone(changed), func(c config.Column) bool { return !slices.Contains(t.cfg.Key, c.Name) })
	statements := `alter table {table} {actions};`
	if t.keyed() {
		statements += `alter table {aside} {aside actions};`
	}
	if len(keys) > 0 {
		statements += `alter table {strays} {key actions};`
	}
	return t.exec(ctx, tx, statements,
		"{actions}", actions(changed, definition), "{aside actions}", actions(changed, bytewise), "{key actions}", actions(keys, bytewise))
}
