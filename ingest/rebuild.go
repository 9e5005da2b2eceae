package ingest

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/manifest"
)

// rebuild loads every file into a new table that then takes the old one's
// place, all in one transaction. Stored rows cannot be carried over, so it
// gives up if any file that has some is gone or is rejected.
func (r *run) rebuild(ctx context.Context) error {
	err := r.transact(ctx, func(tx pgx.Tx) error {
		defer r.enclose(tx)()
		if err := r.book.Lock(ctx, tx); err != nil {
			return err
		}
		if err := r.book.Adopt(ctx, tx, false); err != nil {
			return err
		}
		s, err := r.survey(ctx, func(*task) bool { return true })
		if err != nil {
			return err
		}
		hadRows := func(t *task) bool { return t.file.StoredETag != "" }
		if gone := collect(filter(s.gone, hadRows), (*task).path); len(gone) > 0 {
			return config.Errorf("cannot rebuild while files are missing from the source (%s): put them back, or give up their rows with `orderly purge` under the old settings", some(gone))
		}
		needed := collect(filter(s.tasks, hadRows), (*task).path)

		warnings, err := r.table.Rebuild(ctx, tx, func() error {
			if err := r.book.Reset(ctx, tx); err != nil {
				return err
			}
			if err := r.sweep(ctx); err != nil {
				return err
			}
			return r.requireLoaded(ctx, tx, needed)
		})
		r.total.warnings.general(warnings...)
		return err
	})
	if err != nil {
		r.total, r.failures = newTally(), nil // all was rolled back
	}
	return err
}

func (r *run) requireLoaded(ctx context.Context, tx pgx.Tx, paths []string) error {
	if err := sumUp(r.failures); err != nil {
		return err
	}
	files, err := r.book.Files(ctx, tx, nil)
	if err != nil {
		return err
	}
	maps.DeleteFunc(files, func(_ string, file manifest.File) bool { return file.Status != manifest.Loaded })
	lost := slices.DeleteFunc(paths, func(path string) bool { return files[path].ID != 0 })
	if len(lost) == 0 {
		return nil
	}
	if err := r.findRejections(ctx, tx); err != nil {
		return err
	}
	reason := "gone from the source"
	if i := slices.IndexFunc(r.total.Rejections, func(rejection Rejection) bool { return rejection.Path == lost[0] }); i >= 0 {
		reason = r.total.Rejections[i].Error
	}
	return config.Errorf("the table is unchanged, as rebuilding it would lose the rows of %s (%s)", some(lost), reason)
}
