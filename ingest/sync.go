package ingest

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/objstore"
)

// SyncOptions say what to sync, and how. The zero value sweeps every table.
type SyncOptions struct {
	// Table names the only table to sync.
	Table string
	// Paths, relative to the source or starting with its name, are the only files to look at.
	// Nothing is then listed, and no rows of vanished files are removed. The exception is a
	// part, marker or list, which stands for its whole delivery.
	Paths []string

	// DryRun reports what would happen, and leaves no trace.
	DryRun bool
	// Atomic loads all of a table's files in one transaction, or none of them
	// if any is rejected. Tables that have a deferrable foreign key between them share that transaction.
	Atomic bool
	// AllowMassDelete accepts content that is held only because it shrinks, lets `on_delete: remove`
	// remove most of a table, and gives up the expired files of one that was dropped. It is for
	// one table, which must be named if several have something held.
	AllowMassDelete bool
	// AcceptSource confirms that a changed `source` has the same files.
	AcceptSource bool
	// AcceptMirror takes over a `publish` location that another table or database has written.
	AcceptMirror bool

	// Trigger is recorded in orderly.runs. The default is "sync".
	Trigger string
}

// Sync loads the files that are new or changed, and returns a result for each
// table. The error joins theirs. A rejected or held file is no error: see Result.Status.
func (w *Worker) Sync(ctx context.Context, options SyncOptions) ([]Result, error) {
	var shrinking string
	if options.AllowMassDelete {
		var err error
		if shrinking, err = w.tableToShrink(ctx, options); err != nil {
			return nil, err
		}
	}
	newRun := func(table *config.Table) *run {
		r := w.newRun(table)
		r.options = options
		r.options.AllowMassDelete = table.Name.String() == shrinking
		r.options.Trigger = cmp.Or(options.Trigger, "sync")
		return r
	}
	linked := w.syncLinked(ctx, options, newRun)
	return w.eachTable(ctx, options.Table, func(r *run) Result {
		if loaded := linked[r.cfg]; loaded != nil { // it has loaded along with other tables
			return endLinked(ctx, loaded)
		}
		r = newRun(r.cfg)
		return loadOrDryRun(ctx, r, r.options.Trigger, func(r *run) error { return syncTable(ctx, r) })
	})
}

func syncTable(ctx context.Context, r *run) error {
	if err := trySources(ctx, r); err != nil {
		return err
	}
	if err := prepareToLoad(ctx, r); err != nil {
		return err
	}
	var err error
	if len(r.options.Paths) > 0 {
		err = syncPaths(ctx, r, r.options.Paths)
	} else {
		err = r.planner().sweep(ctx)
	}
	if err != nil {
		return err
	}
	return rejudgeHolds(ctx, r)
}

// trySources checks under --accept-source that each source can be listed, so that a mistyped one is not
// recorded as the table's.
func trySources(ctx context.Context, r *run) error {
	if !r.options.AcceptSource {
		return nil
	}
	admit := func(path string) bool { return decode.Admits(r.cfg, path) }
	return r.retry(ctx, func() error {
		for _, source := range r.cfg.AllSources() {
			err := r.store.ListPrefix(ctx, source.Mount, admit, func(objstore.Object) error { return errFound })
			if err != nil && !errors.Is(err, errFound) {
				return pg.FromStore(err)
			}
		}
		return nil
	})
}

// syncPaths does what the files at the paths need. It sweeps instead if one of
// them is a marker that may complete deliveries in other folders.
func syncPaths(ctx context.Context, r *run, paths []string) error {
	files, err := r.planner().paths(ctx, paths)
	if errors.Is(err, errMarkerAbove) {
		return r.planner().sweep(ctx)
	}
	if err != nil {
		return err
	}
	if err := r.planner().execute(ctx, files); err != nil {
		return err
	}
	r.total.readings.Read = append(r.total.readings.Read, collect(files, (*file).path)...)
	return nil
}

// Pending returns the paths in a table whose manifest entry was cleared, or
// whose repairs changed, since they were read. It does not contact the source.
func (w *Worker) Pending(ctx context.Context, table string) (paths []string, err error) {
	err = w.inspect(ctx, table, func(r *run) error {
		if err := w.ready(ctx, false); err != nil {
			return err
		}
		found, err := pg.Get(ctx, r.db, func(tx pgx.Tx) ([]string, error) { return r.book.Pending(ctx, tx) })
		paths = append(paths, found...)
		return err
	})
	return paths, err
}
