package ingest

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/objstore"
)

// goneExports returns the ids of the stored contents of each file or delivery of which nothing is in the source, the oldest first.
func goneExports(contents []manifest.Content, isThere func(manifest.Content) bool) (groups [][]int64) {
	at, stays := map[string]int{}, map[string]bool{}
	contents = slices.DeleteFunc(slices.Clone(contents), func(c manifest.Content) bool { return c.Remembered })
	for _, c := range contents {
		stays[c.Delivery] = stays[c.Delivery] || c.Delivery != "" && isThere(c)
	}
	for _, c := range contents {
		switch i, isBegun := at[c.Delivery]; {
		case isThere(c) || stays[c.Delivery]:
		case isBegun && c.Delivery != "":
			groups[i] = append(groups[i], c.ID)
		default:
			at[c.Delivery] = len(groups)
			groups = append(groups, []int64{c.ID})
		}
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
			gone[unit.File.ID] = &file{Unit: plan.Decide(unit.File, objstore.Object{}, true)}
		}
	}
	var unused []int64
	err = r.underLock(ctx, func(tx pgx.Tx) error {
		formers, err := r.book.Formers(ctx, tx)
		if err != nil {
			return err
		}
		for _, former := range formers {
			gone[former.ID] = &file{Unit: plan.Decide(former, objstore.Object{}, true)}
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
	atOnce := batcher{planner: purger, feed: sourceFeed{run: r}, progress: newProgress(r, files)} // some are unused only with the others
	_, err = atOnce.finish(ctx, batch{files: files})
	return err
}

// noteUnused has `status` name `purge --unused`, once the rows that it would remove outnumber the table's.
func noteUnused(ctx context.Context, r *run) error {
	if r.total.changes()+r.total.FilesMissing == 0 || len(r.options.Paths) > 0 {
		return nil
	}
	return r.transact(ctx, func(tx pgx.Tx) error {
		may, visible, isNoted, err := r.book.MayHaveUnused(ctx, tx)
		if err != nil || !may && !isNoted {
			return err
		}
		contents, err := r.book.AllContents(ctx, tx)
		if err != nil {
			return err
		}
		_, rows, err := r.table.Spare(ctx, tx, goneExports(contents, func(c manifest.Content) bool { return c.InSource }))
		if err != nil {
			return err
		}
		if rows <= visible {
			rows = 0
		}
		return r.table.NoteUnused(ctx, tx, rows)
	})
}
