package ingest

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/objstore"
)

// SyncOptions say what to sync, and how. The zero value sweeps every table.
type SyncOptions struct {
	// Table names the only table to sync.
	Table string
	// Paths, relative to the source, are the only files to look at. Nothing is
	// then listed, and no rows of vanished files are removed.
	Paths []string

	// DryRun reports what would happen, and leaves no trace.
	DryRun bool
	// Atomic loads all of a table's files in one transaction, or none of them
	// if any is rejected.
	Atomic bool
	// AllowMassDelete lets `on_delete: remove` remove most of a table.
	AllowMassDelete bool
	// AcceptSource confirms that a changed `source` holds the same files.
	AcceptSource bool

	// Trigger is recorded in orderly.runs. The default is "sync".
	Trigger string
}

// Sync loads the files that are new or changed, and returns a result for each
// table. The error joins theirs. A rejected file is no error: see Result.Status.
func (w *Worker) Sync(ctx context.Context, options SyncOptions) ([]Result, error) {
	return w.eachTable(ctx, options.Table, func(r *run) Result {
		r.options = options
		work := func() error {
			if options.AcceptSource {
				if err := r.trySource(ctx); err != nil {
					return err
				}
			}
			if err := r.prepare(ctx); err != nil {
				return err
			}
			if len(options.Paths) > 0 {
				return r.syncPaths(ctx, options.Paths)
			}
			return r.sweep(ctx)
		}
		if options.DryRun {
			return r.rehearse(ctx, work)
		}
		return r.record(ctx, cmp.Or(options.Trigger, "sync"), work)
	})
}

// trySource keeps a mistyped source from being recorded as the table's.
func (r *run) trySource(ctx context.Context) error {
	enough := errors.New("enough")
	return r.retry(ctx, func() error {
		err := r.store.List(ctx, func(path string) bool { return decode.Admits(r.cfg, path) }, func(objstore.Object) error { return enough })
		if errors.Is(err, enough) {
			return nil
		}
		return pg.FromStore(err)
	})
}

func (r *run) sweep(ctx context.Context) error {
	tasks, err := r.planSweep(ctx)
	if err != nil {
		return err
	}
	if bytes := bytesToRead(tasks); bytes > 0 {
		if err := r.transact(ctx, func(tx pgx.Tx) error { return r.table.BeginSweep(ctx, tx, bytes) }); err != nil {
			return err
		}
	}
	return r.carryOut(ctx, tasks)
}

func (r *run) syncPaths(ctx context.Context, paths []string) error {
	tasks, err := r.planPaths(ctx, paths)
	if err != nil {
		return err
	}
	return r.carryOut(ctx, tasks)
}

// Pending returns the paths in a table whose manifest entry was cleared, or
// whose repairs changed, since they were read. It does not contact the source.
func (w *Worker) Pending(ctx context.Context, table string) (paths []string, err error) {
	err = w.inspect(ctx, table, func(r *run, tx pgx.Tx) error {
		found, err := r.book.Pending(ctx, tx)
		paths = append(paths, found...)
		return err
	})
	return paths, err
}

// inspect calls read for the named table, or for every table, without
// recording a run.
func (w *Worker) inspect(ctx context.Context, name string, read func(*run, pgx.Tx) error) error {
	tables, err := w.cfg.Select(name)
	if err != nil {
		return err
	}
	for _, table := range tables {
		r := w.newRun(table)
		err := r.retry(ctx, func() error {
			if err := w.ready(ctx, false); err != nil {
				return err
			}
			return pg.Rehearse(ctx, r.db, func(tx pgx.Tx) error { return read(r, tx) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}
