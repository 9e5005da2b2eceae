package ingest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/objstore"
	"github.com/orderly/orderly/sql"
)

// farewell is how long an interrupted run may take to record that it was.
const farewell = 5 * time.Second

// run is one command's work on one table.
type run struct {
	worker *Worker
	cfg    *config.Table
	store  *objstore.Store
	book   *manifest.Book
	table  *loader.Table
	log    *slog.Logger
	policy config.Retry

	options  SyncOptions
	db       pg.Beginner // the pool, or the transaction that encloses the run
	enclosed bool
	id       manifest.Run // zero if the run is not recorded
	lease    lease

	total    *tally
	inDoubt  *batch  // the one whose commit was not acknowledged
	failures []error // of single files, which did not stop the others
	adopted  bool    // the run brought new settings
	heldBack bool    // a mass delete was
	typical  int64   // rows in a recent file
	progress progress
}

func (w *Worker) newRun(table *config.Table) *run {
	name := table.Name.String()
	return &run{
		worker: w, cfg: table, store: w.stores[table], db: w.db, policy: w.cfg.Retry,
		book:  manifest.For(name, settingsOf(w.cfg, table)),
		table: loader.New(table, false),
		log:   w.options.Logger.With("table", name),
		total: newTally(),
	}
}

// record does the work as a run in orderly.runs.
func (r *run) record(ctx context.Context, trigger string, work func() error) Result {
	err := r.retry(ctx, func() error {
		if err := r.worker.ready(ctx, false); err != nil {
			return err
		}
		r.lease.trigger = trigger
		return r.holdLease(ctx)
	})
	if err != nil {
		return r.result(ctx, err)
	}

	err = work()
	if trigger == extractTrigger {
		return r.end(ctx, err) // it loaded nothing, so neither rejections nor the mirror concern it
	}
	if err == nil {
		err = r.transact(ctx, func(tx pgx.Tx) error {
			if err := r.table.Settle(ctx, tx); err != nil {
				return err
			}
			return r.findRejections(ctx, tx)
		})
	}
	r.publish(ctx, err)
	return r.end(ctx, err)
}

// end records how the run went. failure is what ended it early, if anything did.
func (r *run) end(ctx context.Context, failure error) Result {
	closing, cancel := linger(ctx, errors.Is(failure, ErrTemporary))
	defer cancel()
	defer r.dropLease(closing)

	result := r.result(ctx, failure)
	err := r.retry(closing, func() error {
		if err := r.resolveDoubt(closing); err != nil {
			return err
		}
		result = r.result(ctx, failure)
		return pgx.BeginFunc(closing, r.db, func(tx pgx.Tx) error {
			return r.id.Finish(closing, tx, string(result.Status), result.Warnings, pg.Storable(result.Error))
		})
	})
	switch {
	case err != nil && result.Err == nil:
		return r.result(ctx, fmt.Errorf("record the end of the run: %w", err))
	case err != nil:
		result.Warnings = append(result.Warnings, "could not record the end of the run, so the next one will mark it interrupted: "+err.Error())
	}
	return result
}

// linger returns a context that outlasts ctx by the time for a farewell. In a
// hurry that time starts now.
func linger(ctx context.Context, hurry bool) (context.Context, context.CancelFunc) {
	if hurry {
		return context.WithTimeout(context.WithoutCancel(ctx), farewell)
	}
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(farewell, cancel) })
	return lingering, func() {
		stop()
		cancel()
	}
}

// rehearse does the work in a transaction that it rolls back.
func (r *run) rehearse(ctx context.Context, work func() error) Result {
	return r.result(ctx, r.retry(ctx, func() error {
		if err := r.worker.ready(ctx, true); err != nil {
			return err
		}
		return pg.Rehearse(ctx, r.db, func(tx pgx.Tx) error {
			defer r.enclose(tx)()
			if err := sql.Migrate(ctx, tx, nil); err != nil {
				return err
			}
			if err := work(); err != nil {
				return err
			}
			return r.findRejections(ctx, tx)
		})
	}))
}

// enclose starts the run afresh inside tx, where its own transactions become
// savepoints, until the function that it returns is called.
func (r *run) enclose(tx pgx.Tx) (leave func()) {
	r.db, r.enclosed = tx, true
	r.table, r.total, r.failures, r.inDoubt = loader.New(r.cfg, r.options.DryRun), newTally(), nil, nil
	return func() { r.db, r.enclosed = r.worker.db, false }
}

// prepare brings the table in line with the settings. As a rule it already is,
// and no lock is needed.
func (r *run) prepare(ctx context.Context) error {
	return r.transact(ctx, func(tx pgx.Tx) error {
		intact, err := r.table.Intact(ctx, tx)
		if err != nil {
			return err
		}
		if agrees, err := r.book.Agrees(ctx, tx); err != nil || agrees && intact {
			return err
		}
		if err := r.book.Lock(ctx, tx); err != nil {
			return err
		}
		if err := r.book.Adopt(ctx, tx, r.options.AcceptSource); err != nil {
			return err
		}
		created, warnings, err := r.table.Define(ctx, tx)
		r.adopted = true
		r.total.warnings.general(warnings...)
		if err != nil || !created {
			return err
		}
		return r.book.Reset(ctx, tx)
	})
}

func (r *run) findRejections(ctx context.Context, tx pgx.Tx) error {
	standing, err := r.book.Rejections(ctx, tx)
	r.total.Rejections = nil
	for _, rejection := range standing {
		r.total.Rejections = append(r.total.Rejections, Rejection{Path: rejection[0], Error: rejection[1]})
	}
	return err
}

// result sums the run up. err is what ended it early, if anything did.
func (r *run) result(ctx context.Context, err error) Result {
	result := r.total.Result
	result.Table = r.cfg.Name.String()
	result.Warnings = r.total.warnings.lines()
	result.Rejections = append([]Rejection{}, result.Rejections...)
	result.Days = []string{}
	for _, day := range slices.Sorted(maps.Keys(r.total.flows)) {
		result.Days = append(result.Days, day.String())
		if flow := r.total.flows[day]; r.options.DryRun {
			result.Changes = append(result.Changes, DayChange{Day: day.String(), RowsIn: flow.In, RowsOut: flow.Out})
		}
	}
	if r.options.DryRun {
		result.Files = slices.Sorted(slices.Values(r.total.loaded))
	}

	if err == nil {
		err = sumUp(r.failures)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		result.Status, err = Interrupted, fmt.Errorf("interrupted (%w); the next run goes on after the last batch that committed", ctx.Err())
	case err != nil:
		result.Status = Failed
	case len(result.Rejections) > 0 || r.heldBack:
		result.Status = Attention
	default:
		result.Status = Success
	}
	if err != nil {
		result.Err, result.Error = err, err.Error()
	}
	return result
}

// sumUp makes one error of those of single files. It is temporary only if they
// all are.
func sumUp(failures []error) error {
	if len(failures) == 0 {
		return nil
	}
	worst := max(0, slices.IndexFunc(failures, func(err error) bool { return !errors.Is(err, ErrTemporary) }))
	if len(failures) == 1 {
		return failures[worst]
	}
	return fmt.Errorf("%w (and %d more failures)", failures[worst], len(failures)-1)
}
