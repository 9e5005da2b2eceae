package ingest

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/manifest"
)

// orKeep ends the refusals of a rebuild that would lose rows.
const orKeep = "add --keep-missing to carry the stored rows into the new settings"

// rebuild loads every file into a new table that then takes the old one's
// place, all in one transaction. Unless it is to keep them, it gives up if any
// file that has stored rows is gone or is rejected.
func rebuild(ctx context.Context, r *run, options ReingestOptions) error {
	build := fromFilesAlone
	if options.KeepMissing {
		build = (&carrier{unread: map[int64]bool{}}).build
	}
	var inner *run
	err := errCarryMore
	for errors.Is(err, errCarryMore) {
		err = r.transact(ctx, func(tx pgx.Tx) error {
			inner = r.within(tx)
			return rebuildIn(ctx, inner, tx, build)
		})
	}
	if err == nil { // else all was rolled back
		r.total = inner.total
		r.total.earlier = nil // what is still held is judged against the new table
	}
	return err
}

// inventory is what a rebuild starts from.
type inventory struct {
	units      []plan.Unit     // one for every file
	withRows   []*file         // the files that have rows stored
	formers    []manifest.File // the former contents that `on_overwrite: accumulate` has kept
	remembered []int64         // the ids of the former contents that are kept for an undo
}

func takeInventory(ctx context.Context, r *run, tx pgx.Tx) (found inventory, err error) {
	if found.units, err = r.planner().everyFile(ctx); err != nil {
		return found, err
	}
	found.withRows = filter(filesOf(found.units), (*file).HasRows)
	found.formers, err = r.book.Formers(ctx, tx)
	return found, err
}

func rebuildIn(ctx context.Context, r *run, tx pgx.Tx, build func(context.Context, *run, pgx.Tx, inventory) error) error {
	if err := r.book.Lock(ctx, tx); err != nil {
		return err
	}
	if err := followName(ctx, r, tx); err != nil {
		return err
	}
	if _, err := adoptSettings(ctx, r, tx, true); err != nil {
		return err
	}
	if _, err := rankStored(ctx, r, tx); err != nil {
		return err
	}
	found, err := takeInventory(ctx, r, tx)
	if err != nil {
		return err
	}
	if found.remembered, err = rememberedToCarry(ctx, r, tx); err != nil {
		return err
	}
	return build(ctx, r, tx, found)
}

// fromFilesAlone is the rebuild without --keep-missing. It refuses to lose the rows of any content that the
// source cannot give again.
func fromFilesAlone(ctx context.Context, r *run, tx pgx.Tx, found inventory) error {
	formers := found.formers
	for _, f := range filter(found.withRows, r.accumulates) { // their stored contents are about to become former ones
		formers = append(formers, f.File)
	}
	if len(formers) > 0 {
		return config.Errorf("cannot rebuild while former contents are kept (%s@%s, of %d): %s, or give them up with `orderly purge PATH --etag ETAG` under the old settings",
			formers[0].Path, formers[0].StoredETag, len(formers), orKeep)
	}
	gone := collect(filter(found.withRows, (*file).isMissing), (*file).path)
	if len(gone) > 0 {
		return config.Errorf("cannot rebuild while files are missing from the source (%s): put them back, or %s, or give them up with `orderly purge` under the old settings", firstFew(gone), orKeep)
	}
	spool, err := setAside(ctx, r, tx, found.remembered)
	if err != nil {
		return err
	}
	return refill(ctx, planner{r, toRebuild}, tx, found.remembered, func() error {
		if err := requireLoaded(ctx, r, tx, mustLoad(found.withRows, found.units)); err != nil {
			return err
		}
		return carryRemembered(ctx, r, tx, spool, found.remembered)
	})
}

// refill sweeps the files into a new table, and calls finish before the swap. The
// manifest goes on knowing the spooled contents as stored.
func refill(ctx context.Context, r planner, tx pgx.Tx, spooled []int64, finish func() error) error {
	warnings, err := r.table.Rebuild(ctx, tx, func() error {
		if err := r.book.ResetBut(ctx, tx, spooled); err != nil {
			return err
		}
		if err := r.sweep(ctx); err != nil {
			return err
		}
		if err := r.total.failure(); err != nil {
			return err
		}
		return finish()
	})
	r.total.warnings.general(warnings...)
	return err
}

// mustLoad returns the files that have rows and are there, and the parts that take the place of the others.
func mustLoad(withRows []*file, units []plan.Unit) []string {
	paths := collect(filter(withRows, (*file).Present), (*file).path)
	for _, u := range units {
		if u.Present() && !u.HasRows() && u.Delivery.IsRewritten() {
			paths = append(paths, u.File.Path)
		}
	}
	return paths
}

// requireLoaded fails unless all the paths have loaded into the new table.
func requireLoaded(ctx context.Context, r *run, tx pgx.Tx, paths []string) error {
	files, err := r.book.Files(ctx, tx, nil)
	if err != nil {
		return err
	}
	lost := slices.DeleteFunc(paths, func(path string) bool { return files[path].Status == manifest.Loaded })
	if len(lost) == 0 {
		return nil
	}
	if err := r.findRejections(ctx, tx); err != nil {
		return err
	}
	return config.Errorf("the table is unchanged, as rebuilding it would lose the rows of %s (%s): mend that, or %s", firstFew(lost), whyNotLoaded(r, lost[0]), orKeep)
}

// whyNotLoaded gives the likeliest reason, once findRejections has found what stands rejected, held or waiting.
func whyNotLoaded(r *run, path string) string {
	for _, waiting := range r.total.Waiting {
		if waiting.Name == path {
			return waiting.Reason
		}
	}
	for _, rejection := range r.total.Rejections {
		if rejection.Path == path {
			return rejection.Error
		}
	}
	if len(r.total.Held) > 0 {
		return r.total.Held[0].Name + " is held: " + r.total.Held[0].Reason
	}
	anyWaitsOrIsRejected := len(r.total.Waiting)+len(r.total.Rejections) > 0
	if anyWaitsOrIsRejected && r.cfg.SourceOf(path).Delivery != nil {
		return "its delivery is incomplete or rejected"
	}
	return "gone from the source"
}
