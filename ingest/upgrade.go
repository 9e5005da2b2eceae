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
	stored, err := r.book.Placings(ctx, tx)
	if err != nil {
		return false, err
	}
	paths := make(map[int64]string, len(stored))
	for _, content := range stored {
		paths[content.ID] = content.Path
	}
	digests, err := r.table.Upgrade(ctx, tx, paths)
	if err != nil {
		return false, err
	}
	return true, r.book.NoteRowsDigests(ctx, tx, digests)
}
