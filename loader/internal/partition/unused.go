package partition

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/table"
)

// Keep keeps DropUnused away until the transaction ends.
func Keep(ctx context.Context, t table.Table) error { return t.Exec(ctx, "keep months", t.Name) }

// DropUnused drops the months that have no rows and need none, and those that a crash has
// left unattached, a few in each transaction. If anyone is using the table, a later run will.
func DropUnused(ctx context.Context, t table.Table, db pg.Beginner) error {
	for more := true; more; {
		err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) (err error) {
			more, err = dropAbandoned(ctx, t.In(tx))
			if err != nil || more {
				return err
			}
			more, err = dropEmpty(ctx, t.In(tx))
			return err
		})
		isInUse := errors.Is(err, pg.ErrBusy) || pg.Code(err) == pgerrcode.LockNotAvailable
		if isInUse || pg.Code(err) == pgerrcode.InsufficientPrivilege {
			return nil
		}
		if err != nil {
			return fmt.Errorf("drop empty months: %w", err)
		}
	}
	return nil
}

type unusedMonth struct {
	Start    calendar.Day
	Relation string
}

// dropAbandoned drops some of the fresh months that were never attached, and reports whether there were any. While
// the table has no open batch, nobody is going to attach them.
func dropAbandoned(ctx context.Context, t table.Table) (bool, error) {
	drops, err := table.Column[string](ctx, t, "drop private months", t.Name, atOnce)
	if err != nil || len(drops) == 0 {
		return false, err
	}
	if idle, err := lockIfIdle(ctx, t); err != nil || !idle {
		return false, err
	}
	return true, t.ExecEach(ctx, "drop private months", t.Name, atOnce)
}

// lockIfIdle keeps new batches away until the transaction ends, and reports false if one is open already.
func lockIfIdle(ctx context.Context, t table.Table) (idle bool, err error) {
	err = t.Row(ctx, "months are idle", t.Name).Scan(&idle)
	return idle, err
}

// dropEmpty drops some of the months that have no rows and need none, and reports whether there may be more.
func dropEmpty(ctx context.Context, t table.Table) (more bool, err error) {
	find := func() ([]unusedMonth, error) {
		present := calendar.Of(time.Now(), t.Config.Timezone).Month()
		return table.Structs[unusedMonth](ctx, t, "unused months", t.Name, t.Table, present, atOnce)
	}
	unused, err := find()
	if err != nil || len(unused) == 0 {
		return false, err
	}
	if idle, err := lockIfIdle(ctx, t); err != nil || !idle {
		return false, err
	}
	if err := t.Exec(ctx, "lock the table at once"); err != nil {
		return false, err
	}
	if unused, err = find(); err != nil { // a batch may have committed meanwhile
		return false, err
	}
	for _, m := range unused {
		if err := drop(ctx, t, m); err != nil {
			return false, err
		}
	}
	return len(unused) == atOnce, nil
}

// drop drops an unused month, unless the user has put rows in it or built a view on it.
func drop(ctx context.Context, t table.Table, m unusedMonth) error {
	var theirs bool
	err := pgx.BeginFunc(ctx, t.Tx, func(pgx.Tx) error {
		if err := t.On(m.Relation).Row(ctx, "has rows").Scan(&theirs); err != nil || theirs {
			return err
		}
		return t.On(m.Relation).Exec(ctx, "drop table")
	})
	switch {
	case theirs || pg.Code(err) == pgerrcode.DependentObjectsStillExist:
		return t.Exec(ctx, "leave month alone", t.Name, m.Start)
	case err != nil:
		return err
	}
	return t.Exec(ctx, "forget month", t.Name, m.Start)
}
