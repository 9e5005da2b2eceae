package ingest

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/manifest"
)

// goneExports returns the ids of the stored contents of each file or delivery of which nothing is in the source, the oldest first.
func goneExports(contents []manifest.Content, isThere func(manifest.Content) bool) (groups [][]int64) {
	contents = slices.DeleteFunc(slices.Clone(contents), func(c manifest.Content) bool { return c.Remembered })
	deliveryIsThere := map[string]bool{}
	for _, c := range contents {
		if c.Delivery != "" && isThere(c) {
			deliveryIsThere[c.Delivery] = true
		}
	}
	groupOf := map[string]int{} // by delivery
	for _, c := range contents {
		if isThere(c) || deliveryIsThere[c.Delivery] {
			continue
		}
		if i, found := groupOf[c.Delivery]; found && c.Delivery != "" {
			groups[i] = append(groups[i], c.ID)
			continue
		}
		groupOf[c.Delivery] = len(groups)
		groups = append(groups, []int64{c.ID})
	}
	return groups
}

// purgeUnused removes the files that are gone, and whose removal changes no row of the table.
func purgeUnused(ctx context.Context, r *run) error {
	if err := prepareToLoad(ctx, r); err != nil {
		return err
	}
	purger := planner{r, toPurge}
	units, err := purger.everyFile(ctx)
	if err != nil {
		return err
	}
	gone := map[int64]*file{}
	for _, unit := range units {
		if !unit.Present() && unit.HasRows() {
			gone[unit.File.ID] = removalOf(unit.File)
		}
	}
	var unused []int64
	err = r.underLock(ctx, func(tx pgx.Tx) error {
		formers, err := r.book.Formers(ctx, tx)
		if err != nil {
			return err
		}
		for _, former := range formers {
			gone[former.ID] = removalOf(former)
		}
		contents, err := r.book.AllContents(ctx, tx)
		if err != nil {
			return err
		}
		unused, err = r.table.Unused(ctx, tx, goneExports(contents, func(c manifest.Content) bool { return gone[c.ID] == nil }))
		return err
	})
	if err != nil || len(unused) == 0 {
		return err
	}
	var files []*file
	for _, id := range unused {
		files = append(files, gone[id])
		r.total.Unused = append(r.total.Unused, contentName(gone[id]))
	}
	// They go in one batch, as some are unused only if the others go too.
	atOnce := batcher{planner: purger, feed: sourceFeed{run: r}, progress: newProgress(r, files)}
	_, err = atOnce.finish(ctx, batch{files: files})
	return err
}

// noteUnused has `status` name `purge --unused`, once the rows that it would remove outnumber the table's.
func noteUnused(ctx context.Context, r *run) error {
	if r.total.changes()+r.total.FilesMissing == 0 || len(r.options.Paths) > 0 {
		return nil
	}
	return r.transact(ctx, func(tx pgx.Tx) error {
		storage, err := r.book.Storage(ctx, tx)
		if err != nil {
			return err
		}
		if !storage.MayHaveUnused && !storage.UnusedIsNoted {
			return nil
		}
		contents, err := r.book.AllContents(ctx, tx)
		if err != nil {
			return err
		}
		_, rows, err := r.table.SeeminglyUnused(ctx, tx, goneExports(contents, func(c manifest.Content) bool { return c.InSource }))
		if err != nil {
			return err
		}
		if rows <= storage.VisibleRows {
			rows = 0
		}
		return r.table.NoteUnused(ctx, tx, rows)
	})
}
