package ingest

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/loader"
)

// upgrade brings the records of a table that an earlier release wrote up to date,
// and reports whether there is such a table. The caller holds the lock.
func upgrade(ctx context.Context, r *run, tx pgx.Tx) (upgraded bool, err error) {
	format, err := r.table.Format(ctx, tx)
	if err != nil || format == 0 || format == loader.Format {
		return false, err
	}
	old, err := r.oldFiles(ctx, tx)
	if err != nil {
		return false, err
	}
	found, err := r.table.Upgrade(ctx, tx, old)
	if err != nil {
		return false, err
	}
	if err := r.book.CountOrigins(ctx, tx, found.Origins); err != nil {
		return false, err
	}
	return true, r.book.NoteRowsDigests(ctx, tx, found.Digests)
}

// oldFiles tells the loader about the stored contents, for when it has to read a table of an earlier format.
func (r *run) oldFiles(ctx context.Context, tx pgx.Tx) (loader.OldFiles, error) {
	stored, err := r.book.Rankings(ctx, tx)
	old := loader.OldFiles{Paths: make(map[int64]string, len(stored)), NewOrigin: r.newOrigin(tx)}
	for _, content := range stored {
		old.Paths[content.ID] = content.Path
	}
	return old, err
}
