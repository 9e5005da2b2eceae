package schema

import (
	"context"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/table"
)

const moment = 100 * time.Millisecond

// withoutBlocking runs DDL that needs a table to itself. New readers queue
// behind such a request, so it asks for a moment at a time until it is granted.
func withoutBlocking(ctx context.Context, t table.Table, ddl func() error) error {
	deadline := time.Now().Add(pg.StallTimeout())
	for {
		if err := forAMoment(ctx, t, ddl); pg.Code(err) != pgerrcode.LockNotAvailable || time.Now().After(deadline) {
			return err
		}
		time.Sleep(2 * moment)
	}
}

// forAMoment undoes the DDL if it has to wait longer than that for a lock.
func forAMoment(ctx context.Context, t table.Table, ddl func() error) error {
	return pgx.BeginFunc(ctx, t.Tx, func(pgx.Tx) error {
		if err := t.Exec(ctx, "limit lock waits", moment.Milliseconds()); err != nil {
			return err
		}
		if err := ddl(); err != nil {
			return err
		}
		return t.Exec(ctx, "limit lock waits", pg.StallTimeout().Milliseconds())
	})
}
