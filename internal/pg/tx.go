package pg

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// lockKey is the SQL for the key of the advisory lock named $1.
const lockKey = `hashtextextended('orderly ' || $1, 0)`

// Lock takes the advisory lock of that name until tx ends.
func Lock(ctx context.Context, tx pgx.Tx, name string) error {
	if _, err := tx.Exec(ctx, `select pg_advisory_xact_lock(`+lockKey+`)`, name); err != nil {
		return fmt.Errorf("wait for the lock on %s: %w", name, err)
	}
	return nil
}

// TryLock is Lock, but reports false where that would wait.
func TryLock(ctx context.Context, tx pgx.Tx, name string) (taken bool, err error) {
	err = tx.QueryRow(ctx, `select pg_try_advisory_xact_lock(`+lockKey+`)`, name).Scan(&taken)
	return taken, err
}

// Get runs fn in a transaction and returns its result.
func Get[T any](ctx context.Context, db Beginner, fn func(pgx.Tx) (T, error)) (result T, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) (err error) {
		result, err = fn(tx)
		return err
	})
	return result, err
}

// WithRollback runs fn in a transaction that is always rolled back.
func WithRollback(ctx context.Context, db Beginner, fn func(pgx.Tx) error) error {
	done := errors.New("rehearsed")
	err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		if err := fn(tx); err != nil {
			return err
		}
		return done
	})
	if errors.Is(err, done) {
		return nil
	}
	return err
}

// Column runs a query and returns its only column.
func Column[T any](ctx context.Context, tx pgx.Tx, query string, args ...any) ([]T, error) {
	rows, _ := tx.Query(ctx, query, args...) // the rows carry any error
	return pgx.CollectRows(rows, pgx.RowTo[T])
}

// Structs runs a query and returns its rows, with the columns in field order.
func Structs[T any](ctx context.Context, tx pgx.Tx, query string, args ...any) ([]T, error) {
	rows, _ := tx.Query(ctx, query, args...) // the rows carry any error
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

// CheckDeferred tries the deferred constraints now, for a transaction that will never commit.
func CheckDeferred(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `set constraints all immediate; set constraints all deferred`)
	return err
}
