package ingest

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/objstore"
)

// Purge removes the rows of the files that match a glob and are gone from the
// source, in the named table or in every table.
func (w *Worker) Purge(ctx context.Context, table string, globs []string) ([]Result, error) {
	return w.PurgeWith(ctx, PurgeOptions{Table: table, Globs: globs})
}

// PurgeOptions say what to purge.
type PurgeOptions struct {
	// Table names the only table to work on.
	Table string
	// Globs match paths relative to the source.
	Globs []string
	// ETag, with a single path, chooses one content of it, such as a former one
	// that `on_overwrite: accumulate` has kept.
	ETag string
	// Unused, in place of Globs, chooses the files that are gone and whose removal changes no row of the table.
	Unused bool
	// DryRun reports what would happen, and leaves no trace.
	DryRun bool
}

// PurgeWith is Purge with more options.
func (w *Worker) PurgeWith(ctx context.Context, options PurgeOptions) ([]Result, error) {
	switch {
	case options.Unused && (len(options.Globs) > 0 || options.ETag != ""):
		return nil, config.Errorf("--unused chooses the files itself, and takes no path or --etag")
	case len(options.Globs) == 0 && !options.Unused:
		return nil, config.Errorf("name the files to purge, by path or glob, or pass --unused")
	case options.ETag != "" && len(options.Globs) > 1:
		return nil, config.Errorf("--etag takes one path")
	}
	return w.eachTable(ctx, options.Table, func(r *run) Result {
		r.options.DryRun = options.DryRun
		return loadOrRehearse(ctx, r, "purge", func(r *run) error {
			var err error
			if options.Unused {
				err = purgeUnused(ctx, r)
			} else {
				err = purge(ctx, r, options.Globs, options.ETag)
			}
			if err != nil {
				return err
			}
			return settleHolds(ctx, r)
		})
	})
}

func purge(ctx context.Context, r *run, globs []string, etag string) error {
	if err := prepareToLoad(ctx, r); err != nil {
		return err
	}
	holds, err := r.allHolds(ctx)
	if err != nil {
		return err
	}
	var paths []string
	var formers []manifest.File
	var remembered []manifest.Content
	err = r.transact(ctx, func(tx pgx.Tx) (err error) {
		if formers, err = r.book.Formers(ctx, tx); err != nil {
			return err
		}
		if remembered, err = r.book.Remembered(ctx, tx); err != nil {
			return err
		}
		more := slices.Clone(formers)
		for _, c := range remembered {
			more = append(more, manifest.File{Path: c.Path})
		}
		for _, h := range holds {
			more = append(more, manifest.File{Path: h.Name}, manifest.File{Path: h.Part})
		}
		paths, err = r.planner().glob(ctx, tx, globs, more)
		return err
	})
	if err != nil {
		return err
	}
	forgotten, err := purgeHolds(ctx, r, holds, paths, etag)
	if err != nil {
		return err
	}
	purger := planner{r, toPurge}
	files, err := purger.named(ctx, paths, true)
	if err != nil {
		return err
	}
	present := func(path string) bool { return r.total.seen[path] }
	isSpared := func(path, content string) bool {
		_, named := slices.BinarySearch(paths, path)
		_, looked := r.total.seen[path]
		if etag != "" {
			return !named || content != etag
		}
		return !named || !looked || present(path)
	}
	formers = slices.DeleteFunc(formers, func(f manifest.File) bool { return isSpared(f.Path, f.StoredETag) })
	remembered = slices.DeleteFunc(remembered, func(c manifest.Content) bool {
		_, named := slices.BinarySearch(paths, c.Path)
		isGone := etag == "" && named && !present(c.Path) && !r.isDown(c.Path) // a part that was left behind is not even looked at
		return isSpared(c.Path, c.ETag) && !isGone
	})
	if len(remembered) > 0 {
		if err := r.underLock(ctx, func(tx pgx.Tx) error { return r.book.Disown(ctx, tx, idsOf(remembered)) }); err != nil {
			return err
		}
		forgotten = true
	}
	files = filter(files, func(f *file) bool {
		if f.Present() {
			return f.Delivery != nil // it may have to be read again
		}
		return etag == "" || f.state == failed || f.File.StoredETag == etag
	})
	if !slices.ContainsFunc(files, func(f *file) bool { return !f.Present() }) {
		files = nil // parts that were only to be read again beside another content
	}
	for _, former := range formers {
		files = append(files, &file{Unit: plan.Decide(former, objstore.Object{}, true)})
	}
	for _, path := range paths {
		switch {
		case etag == "" && present(path):
			r.total.warnings.about(path, "not purged, being still in the source; delete or exclude it first")
		case etag != "" && !forgotten && !slices.ContainsFunc(files, func(f *file) bool { return f.path() == path }):
			r.total.warnings.about(path, "not purged, as no content of it that is gone from the source has the ETag "+etag)
		}
	}
	return purger.carryOut(ctx, files)
}

// purgeHolds forgets the content at the paths that went while it was held, and reports whether there was any.
func purgeHolds(ctx context.Context, r *run, holds []hold.Hold, paths []string, etag string) (bool, error) {
	isOther := func(h hold.Hold) bool {
		isNamed := slices.Contains(paths, h.Name) || slices.Contains(paths, h.Part)
		return !isNamed || etag != "" && etag != h.Digest
	}
	if holds = slices.DeleteFunc(holds, isOther); len(holds) == 0 {
		return false, nil
	}
	if _, err := lookAtHolds(ctx, r, holds); err != nil { // it may have gone since the last run
		return false, err
	}
	holds, err := r.allHolds(ctx)
	if err != nil {
		return false, err
	}
	gone := slices.DeleteFunc(holds, func(h hold.Hold) bool { return isOther(h) || !h.Gone })
	return len(gone) > 0, r.underLock(ctx, func(tx pgx.Tx) error { return r.holds.Forget(ctx, tx, gone) })
}
