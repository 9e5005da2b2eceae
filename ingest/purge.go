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

// Purge removes the rows of files that are gone from the source, in the named table or in every table.
func (w *Worker) Purge(ctx context.Context, options PurgeOptions) ([]Result, error) {
	namesFiles := len(options.Globs) > 0 || options.ETag != ""
	switch {
	case options.Unused && namesFiles:
		return nil, config.Errorf("--unused chooses the files itself, and takes no path or --etag")
	case len(options.Globs) == 0 && !options.Unused:
		return nil, config.Errorf("name the files to purge, by path or glob, or pass --unused")
	case options.ETag != "" && len(options.Globs) > 1:
		return nil, config.Errorf("--etag takes one path")
	}
	return w.eachTable(ctx, options.Table, func(r *run) Result {
		r.options.DryRun = options.DryRun
		return loadOrDryRun(ctx, r, "purge", func(r *run) error {
			var err error
			if options.Unused {
				err = purgeUnused(ctx, r)
			} else {
				err = purge(ctx, r, options.Globs, options.ETag)
			}
			if err != nil {
				return err
			}
			return rejudgeHolds(ctx, r)
		})
	})
}

// purgeable is what a purge can take out besides the present contents of files.
type purgeable struct {
	holds      []hold.Hold
	formers    []manifest.File    // the former contents that `on_overwrite: accumulate` has kept
	remembered []manifest.Content // the former contents that are kept for an undo
}

// purgeChoice is what the user has asked to purge.
type purgeChoice struct {
	*run
	paths []string // sorted
	etag  string   // if set, only the content that has it
}

func purge(ctx context.Context, r *run, globs []string, etag string) error {
	if err := prepareToLoad(ctx, r); err != nil {
		return err
	}
	all, paths, err := findPurgeable(ctx, r, globs)
	if err != nil {
		return err
	}
	forgotten, err := purgeHolds(ctx, r, all.holds, paths, etag)
	if err != nil {
		return err
	}
	purger := planner{r, toPurge}
	files, err := purger.named(ctx, paths, true)
	if err != nil {
		return err
	}
	choice := purgeChoice{run: r, paths: paths, etag: etag}
	if ids := choice.rememberedAmong(all.remembered); len(ids) > 0 {
		if err := r.underLock(ctx, func(tx pgx.Tx) error { return r.book.Expire(ctx, tx, ids) }); err != nil {
			return err
		}
		forgotten = true
	}
	files = choice.filesAmong(files)
	for _, former := range all.formers {
		if choice.takes(former.Path, former.StoredETag) {
			files = append(files, removalOf(former))
		}
	}
	choice.warnOfSpared(files, forgotten)
	return purger.execute(ctx, files)
}

// findPurgeable also returns the paths that the globs match, among the known files and all that is purgeable.
func findPurgeable(ctx context.Context, r *run, globs []string) (all purgeable, paths []string, err error) {
	if all.holds, err = r.allHolds(ctx); err != nil {
		return all, nil, err
	}
	err = r.transact(ctx, func(tx pgx.Tx) (err error) {
		if all.formers, err = r.book.Formers(ctx, tx); err != nil {
			return err
		}
		if all.remembered, err = r.book.Remembered(ctx, tx); err != nil {
			return err
		}
		more := slices.Clone(all.formers)
		for _, c := range all.remembered {
			more = append(more, manifest.File{Path: c.Path})
		}
		for _, h := range all.holds {
			more = append(more, manifest.File{Path: h.Name}, manifest.File{Path: h.Part})
		}
		paths, err = r.planner().glob(ctx, tx, globs, more)
		return err
	})
	return all, paths, err
}

// removalOf returns the work of taking out a stored content that is not in the source.
func removalOf(content manifest.File) *file {
	return &file{Unit: plan.Decide(content, objstore.Object{}, true)}
}

func (c purgeChoice) names(path string) bool {
	_, found := slices.BinarySearch(c.paths, path)
	return found
}

// takes reports whether a former content is to go. Without an ETag, its path must have been found gone from the source.
func (c purgeChoice) takes(path, etag string) bool {
	if !c.names(path) {
		return false
	}
	if c.etag != "" {
		return etag == c.etag
	}
	present, lookedAt := c.total.seen[path]
	return lookedAt && !present
}

// rememberedAmong returns the ids of the remembered contents that are to go.
func (c purgeChoice) rememberedAmong(contents []manifest.Content) (ids []int64) {
	for _, content := range contents {
		// A part that a rewrite left behind is not even looked at, so it is enough that it was not found.
		notFound := !c.total.seen[content.Path] && !c.isDown(content.Path)
		isGone := c.etag == "" && c.names(content.Path) && notFound
		if isGone || c.takes(content.Path, content.ETag) {
			ids = append(ids, content.ID)
		}
	}
	return ids
}

// filesAmong returns the files that are to go, with the parts that have to be read again without them.
func (c purgeChoice) filesAmong(files []*file) []*file {
	files = filter(files, func(f *file) bool {
		if f.Present() {
			return f.Delivery != nil
		}
		return c.etag == "" || f.hasFailed() || f.File.StoredETag == c.etag
	})
	if anyGoes := slices.ContainsFunc(files, func(f *file) bool { return !f.Present() }); !anyGoes {
		return nil
	}
	return files
}

// warnOfSpared says why a named path loses nothing. forgotten says that some held or remembered content has gone.
func (c purgeChoice) warnOfSpared(files []*file, forgotten bool) {
	for _, path := range c.paths {
		switch {
		case c.etag == "" && c.total.seen[path]:
			c.total.warnings.about(path, "not purged, being still in the source; delete or exclude it first")
		case c.etag != "" && !forgotten && !slices.ContainsFunc(files, func(f *file) bool { return f.path() == path }):
			c.total.warnings.about(path, "not purged, as no content of it that is gone from the source has the ETag "+c.etag)
		}
	}
}

// purgeHolds forgets the content at the paths that went while it was held, and reports whether there was any.
func purgeHolds(ctx context.Context, r *run, holds []hold.Hold, paths []string, etag string) (bool, error) {
	isOther := func(h hold.Hold) bool {
		isNamed := slices.Contains(paths, h.Name) || slices.Contains(paths, h.Part)
		return !isNamed || etag != "" && etag != h.Digest
	}
	holds = slices.DeleteFunc(holds, isOther)
	if len(holds) == 0 {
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
