package ingest

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// mend rewrites the days that an audit found to differ. It takes out the rows
// that belong to no file, and loads again the files whose rows are wrong.
func mend(ctx context.Context, r *run, found findings) error {
	if err := prepareToLoad(ctx, r); err != nil {
		return err
	}
	days := found.days()
	suspects := map[int64]bool{}
	for _, d := range found.differences {
		for _, id := range d.Files {
			suspects[id] = true
		}
	}
	paths := collect(filter(found.read, func(f *file) bool { return suspects[f.id()] || suspects[f.File.ID] }), (*file).path)

	err := r.underLock(ctx, func(tx pgx.Tx) error {
		if err := r.table.Scrub(ctx, tx, days); err != nil {
			return err
		}
		return r.book.Clear(ctx, tx, paths, days)
	})
	if err != nil {
		return err
	}
	if err := syncPaths(ctx, r, paths); err != nil {
		return err
	}
	return r.underLock(ctx, func(tx pgx.Tx) error {
		if err := r.table.Scrub(ctx, tx, days); err != nil { // a row that was moved to another day has a new copy by now
			return err
		}
		return r.table.Recount(ctx, tx, days)
	})
}
