package ingest

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/manifest"
)

// Purge removes the rows of the files that match a glob and are gone from the
// source, in the named table or in every table.
func (w *Worker) Purge(ctx context.Context, table string, globs []string) ([]Result, error) {
	if len(globs) == 0 {
		return nil, config.Errorf("name the files to purge, by path or glob")
	}
	return w.eachTable(ctx, table, func(r *run) Result {
		return r.record(ctx, "purge", func() error { return r.purge(ctx, globs) })
	})
}

func (r *run) purge(ctx context.Context, globs []string) error {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	var tasks []*task
	err := r.transact(ctx, func(tx pgx.Tx) error {
		paths, err := r.glob(ctx, tx, globs)
		tasks = nil
		for _, path := range paths {
			tasks = append(tasks, &task{file: manifest.File{Path: path}, removes: true, outcome: outcome{stale: true}})
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := r.retry(ctx, func() error { return r.look(ctx, tasks) }); err != nil {
		return err
	}
	for _, t := range tasks {
		if t.object.Path != "" {
			t.action = nothing
			r.total.warnings.about(t.path(), "not purged, being still in the source; delete or exclude it first")
		}
	}
	return r.carryOut(ctx, tasks)
}
