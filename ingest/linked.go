package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/sql"
)

// Under a deferred foreign key, neither of two tables may be able to take its correction without the other's.
// So an atomic sync loads such linked tables in one transaction. If anything goes wrong with that
// transaction, each table has its own run as usual, and that run reports the fault.

// syncLinked loads each group of linked tables. It returns the runs whose work has committed, which endLinked
// has to end.
func (w *Worker) syncLinked(ctx context.Context, options SyncOptions, newRun func(*config.Table) *run) map[*config.Table]*run {
	if !options.Atomic || options.Table != "" || len(w.cfg.Tables) < 2 {
		return nil
	}
	done := map[*config.Table]*run{}
	w.inTurn(ctx, w.cfg.Tables[0], func(first *run) Result {
		var groups [][]*config.Table
		err := first.transact(ctx, func(tx pgx.Tx) (err error) {
			groups, err = loader.Linked(ctx, tx, w.cfg.Tables)
			return err
		})
		for _, group := range groups {
			var runs []*run
			for _, table := range group {
				runs = append(runs, newRun(table))
			}
			loaded, failure := loadLinked(ctx, runs)
			for _, r := range loaded {
				done[r.cfg] = r
			}
			err = errors.Join(err, failure)
		}
		if err != nil {
			w.options.Logger.WarnContext(ctx, "cannot load the tables that foreign keys link together, so each is loaded by itself", "error", err)
		}
		return Result{}
	})
	return done
}

// loadLinked loads one group of linked tables. It returns their runs as they are afterwards, or none if it
// fails.
func loadLinked(ctx context.Context, runs []*run) (loaded []*run, err error) {
	first := runs[0]
	if err := first.retry(ctx, func() error { return first.worker.ready(ctx, first.options.DryRun) }); err != nil {
		return nil, err
	}
	if !first.options.DryRun {
		// A change of settings may block readers, so it commits ahead of the long transaction.
		for _, r := range runs {
			if err := trySources(ctx, r); err != nil {
				return nil, err
			}
			if err := r.prepare(ctx); err != nil {
				return nil, err
			}
		}
	}
	err = first.retry(ctx, func() (err error) {
		for range len(runs) + maxRounds {
			loaded, err = attemptLinked(ctx, runs)
			room, lacksMonths := errors.AsType[*loader.RoomNeeded](err)
			if !lacksMonths {
				break
			}
			if err := room.Make(ctx, first.db); err != nil {
				return err
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return loaded, nil
}

func attemptLinked(ctx context.Context, runs []*run) (loaded []*run, err error) {
	first := runs[0]
	work := func(tx pgx.Tx) error {
		if err := sql.Migrate(ctx, tx); err != nil { // only a dry run has yet to do this
			return err
		}
		if err := lockLinked(ctx, tx, runs); err != nil {
			return err
		}
		for _, r := range runs {
			inner, err := syncWithin(ctx, r, tx)
			if err != nil {
				return r.redact(err)
			}
			loaded = append(loaded, inner)
		}
		err := pg.CheckDeferred(ctx, tx)
		for _, r := range loaded { // the error may quote a row of any of the tables
			err = r.redact(err)
		}
		return err
	}
	if first.options.DryRun {
		err = pg.WithRollback(ctx, first.db, work)
	} else {
		err = pgx.BeginFunc(ctx, first.db, work)
	}
	return loaded, err
}

// lockLinked takes the locks in the order of the tables' names, which is the same for every worker.
func lockLinked(ctx context.Context, tx pgx.Tx, runs []*run) error {
	byName := func(a, b *run) int { return cmp.Compare(a.cfg.Name.String(), b.cfg.Name.String()) }
	for _, r := range slices.SortedFunc(slices.Values(runs), byName) {
		if err := r.book.Lock(ctx, tx); err != nil {
			return err
		}
	}
	_, err := tx.Exec(ctx, `set constraints all deferred`)
	return err
}

// syncWithin does the work of a run in tx, where it also records it. It returns the run that is to go on once tx has ended.
func syncWithin(ctx context.Context, r *run, tx pgx.Tx) (_ *run, err error) {
	inner := r.within(tx)
	inner.linked = true
	inner.journal = new(*r.journal) // a copy, as tx may be rolled back
	inner.total.add(r.total.tally)
	inner.total.batches, inner.total.adopted = r.total.batches, r.total.adopted
	if !r.options.DryRun {
		if err := inner.journal.startIn(ctx, tx, r.options.Trigger); err != nil {
			return nil, err
		}
	}
	if err := syncTable(ctx, inner); err != nil {
		return nil, err
	}
	if err := cmp.Or(inner.total.failure(), findStanding(ctx, inner, tx)); err != nil {
		return nil, err
	}
	outer := *r
	outer.journal, outer.total = inner.journal, inner.total
	return &outer, nil
}

// endLinked ends a run whose work syncLinked has done.
func endLinked(ctx context.Context, r *run) Result {
	if r.options.DryRun {
		return r.result(ctx, nil)
	}
	return recordLoad(ctx, r, r.options.Trigger, func() error { return nil })
}

// checkDeferred does in a dry run what a commit would, unless other tables have yet to load.
func (r *run) checkDeferred(ctx context.Context, tx pgx.Tx) error {
	if r.linked {
		return nil
	}
	return pg.CheckDeferred(ctx, tx)
}
