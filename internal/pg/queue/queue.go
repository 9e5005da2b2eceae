// Package queue sets up River's tables, which store the events and sweeps of
// serve and the messages of `notify`.
package queue

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/orderly/orderly/internal/pg"
)

// Schema is where the tables are.
const Schema = "orderly"

// Migrate brings River's tables up to date. It needs two connections: River's
// migrations must commit one by one, so the lock that keeps workers apart is held
// by a transaction beside them.
func Migrate(ctx context.Context, db *pg.DB) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(db.Pool), &rivermigrate.Config{Schema: Schema, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		if err := pg.Lock(ctx, tx, "queue migrations"); err != nil {
			return err
		}
		if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
			return fmt.Errorf("set up the queue: %w", err)
		}
		return dropInvalidIndexes(ctx, tx)
	})
}

// dropInvalidIndexes drops the indexes that River's reindexer left behind when it timed
// out, under an earlier release that ran it. No query uses them, but every write updates them.
func dropInvalidIndexes(ctx context.Context, tx pgx.Tx) error {
	names, err := pg.Column[string](ctx, tx, `
		select indexrelid::regclass::text from pg_index join pg_class i on i.oid = indexrelid
		where indrelid = to_regclass('`+Schema+`.river_job') and not indisvalid and relname ~ '_cc(new|old)\d*$' and pg_has_role(relowner, 'usage')`)
	if err != nil {
		return err
	}
	for _, name := range names {
		if _, err := tx.Exec(ctx, "drop index if exists "+name); err != nil {
			return err
		}
	}
	return nil
}
