package partition

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/table"
)

// maxInTable keeps the table readable: a query over all of it takes three of
// the server's few thousand locks for each month.
const maxInTable = 1200

// Admit fails unless the set has room for so many more.
func (s Set) Admit(more int) error {
	if more == 0 || len(s)+more <= maxInTable {
		return nil
	}
	return fmt.Errorf("the table would have %d months, %w of %d; look for mistyped years, or purge old files", len(s)+more, pg.ErrLimit, maxInTable)
}

// inTheWay words the failure to set a month up, where a partition of the user's
// is to blame. That must not pass for bad data in a file.
func inTheWay(start calendar.Day, err error) error {
	if pg.Code(err) == pgerrcode.InvalidObjectDefinition || pg.BadData(err) { // it overlaps another, or some rows do not fit
		return config.Errorf("a partition that was made by hand stands in the way of the month %s (%s): %s", start.MonthName(), pg.Message(err), detachIt)
	}
	return err
}

// Keep keeps DropUnused away until the transaction ends.
func Keep(ctx context.Context, t table.Table) error { return t.Exec(ctx, "keep months", t.Name) }

// DropUnused drops the months that have no rows and need none, and those that a crash has
// left unattached, a few in each transaction. If anyone is using the table, a later run will.
func DropUnused(ctx context.Context, t table.Table, db pg.Beginner) error {
	for more := true; more; {
		err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) (err error) {
			if more, err = dropAbandoned(ctx, t.In(tx)); err == nil && !more {
				more, err = dropEmpty(ctx, t.In(tx))
			}
			return err
		})
		if errors.Is(err, pg.ErrBusy) || pg.Code(err) == pgerrcode.LockNotAvailable || pg.Code(err) == pgerrcode.InsufficientPrivilege {
			return nil
		} else if err != nil {
			return fmt.Errorf("drop empty months: %w", err)
		}
	}
	return nil
}

type unusedMonth struct {
	Start    calendar.Day
	Relation string
}

// atOnce is how many months one transaction creates or drops. Each takes several locks.
const atOnce = 24

// dropAbandoned reports whether it has dropped any. While the table has no open batch, all its private months are abandoned.
func dropAbandoned(ctx context.Context, t table.Table) (bool, error) {
	drops, err := table.Column[string](ctx, t, "drop private months", t.Name, atOnce)
	if err != nil || len(drops) == 0 {
		return false, err
	}
	var idle bool
	if err := t.Row(ctx, "months are idle", t.Name).Scan(&idle); err != nil || !idle {
		return false, err
	}
	return true, t.ExecEach(ctx, "drop private months", t.Name, atOnce)
}

func dropEmpty(ctx context.Context, t table.Table) (more bool, err error) {
	find := func() ([]unusedMonth, error) {
		return table.Structs[unusedMonth](ctx, t, "unused months", t.Name, t.Table, calendar.Of(time.Now(), t.Config.Timezone).Month(), atOnce)
	}
	unused, err := find()
	if err != nil || len(unused) == 0 {
		return false, err
	}
	var idle bool
	if err := t.Row(ctx, "months are idle", t.Name).Scan(&idle); err != nil || !idle {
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

// drop leaves a month to the user who has put rows in it, or built a view on it.
func drop(ctx context.Context, t table.Table, m unusedMonth) error {
	var theirs bool
	err := pgx.BeginFunc(ctx, t.Tx, func(pgx.Tx) error {
		if err := t.On(m.Relation).Row(ctx, "has rows").Scan(&theirs); err != nil || theirs {
			return err
		}
		return t.On(m.Relation).Exec(ctx, "drop table")
	})
	switch {
	case theirs || pg.Code(err) == "2BP01":
		return t.Exec(ctx, "leave month alone", t.Name, m.Start)
	case err != nil:
		return err
	}
	return t.Exec(ctx, "forget month", t.Name, m.Start)
}
