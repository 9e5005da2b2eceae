package sql

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// Migrate brings the orderly schema up to date. Any number of workers may
// call it at once.
//
// The migrations commit one by one on connections from pool, while tx holds
// the lock: a session lock would not survive a pooler. With a nil pool they
// run in tx itself, for a caller that will roll it back.
func Migrate(ctx context.Context, tx pgx.Tx, pool *pgxpool.Pool) error {
	todo, err := pending(ctx, tx)
	if err != nil || len(todo) == 0 {
		return err
	}
	if _, err := tx.Exec(ctx, `select pg_advisory_xact_lock(hashtextextended('orderly migrations', 0))`); err != nil {
		return fmt.Errorf("wait for another worker's migration: %w", err)
	}
	if todo, err = pending(ctx, tx); err != nil || len(todo) == 0 {
		return err
	}
	if pool == nil {
		err = applyWithin(ctx, tx, todo)
	} else {
		err = apply(ctx, pool)
		// The lock ends with its connection, while a migration of its last holder
		// may still commit. That can overtake each step once: the schema, too.
		for steps := len(todo) + 1; steps > 0 && alreadyExists(err); steps-- {
			err = apply(ctx, pool)
		}
	}
	if err != nil {
		return fmt.Errorf("set up schema orderly: %w", err)
	}
	return nil
}

func alreadyExists(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains([]string{"23505", "42P06", "42P07", "42701", "42710"}, pgErr.Code)
}

// createSchema asks first, since CREATE SCHEMA IF NOT EXISTS needs a right
// that a role lacks when the schema was made for it.
const createSchema = `do $$ begin if to_regnamespace('orderly') is null then create schema orderly; end if; end $$`

func apply(ctx context.Context, pool *pgxpool.Pool) (err error) {
	if _, err := pool.Exec(ctx, createSchema); err != nil {
		return err
	}
	migrations, err := fs.Sub(files, "migrations")
	if err != nil {
		return err
	}
	db := stdlib.OpenDBFromPool(pool)
	defer func() { err = errors.Join(err, db.Close()) }()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations,
		goose.WithTableName("orderly.migrations"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}

func applyWithin(ctx context.Context, tx pgx.Tx, names []string) error {
	if _, err := tx.Exec(ctx, createSchema); err != nil {
		return err
	}
	for _, name := range names {
		text, err := files.ReadFile(name)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, string(text)); err != nil {
			return err
		}
	}
	return nil
}

// pending names the migrations not yet applied. They are numbered from 1
// without gaps.
func pending(ctx context.Context, tx pgx.Tx) ([]string, error) {
	names, err := fs.Glob(files, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	var started bool
	err = tx.QueryRow(ctx, `select exists (select from pg_tables where schemaname = 'orderly' and tablename = 'migrations')`).Scan(&started)
	if err != nil || !started {
		return names, err
	}
	var version int
	if err := tx.QueryRow(ctx, `select coalesce(max(version_id), 0) from orderly.migrations`).Scan(&version); err != nil {
		return nil, err
	}
	if version > len(names) {
		return nil, fmt.Errorf("a newer orderly has upgraded this database (schema version %d, this program knows %d): upgrade this one too", version, len(names))
	}
	return names[version:], nil
}
