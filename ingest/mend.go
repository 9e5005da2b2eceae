package ingest

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// mend rewrites the days that an audit found to differ. It takes out the rows
// that belong to no file, and loads again the files whose rows are wrong.
func (r *run) mend(ctx context.Context, found findings) error {
	days := found.days()
	suspects := map[int64]bool{}
	for _, d := range found.differences {
		for _, id := range d.Files {
			suspects[id] = true
		}
	}
	paths := collect(filter(found.read, func(t *task) bool { return suspects[t.id()] }), (*task).path)

	err := r.underLock(ctx, func(tx pgx.Tx) error {
		if err := r.table.Scrub(ctx, tx, days); err != nil {
			return err
		}
		return r.book.Clear(ctx, tx, paths, days)
	})
	if err != nil {
		return err
	}
	if err := r.syncPaths(ctx, paths); err != nil {
		return err
	}
	return r.underLock(ctx, func(tx pgx.Tx) error { return r.table.Recount(ctx, tx, days) })
}
