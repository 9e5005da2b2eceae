package ingest

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
)

// findMoves has each new path that has exactly the rows of a file that is gone take
// its place, as when that was moved or compressed. It may ask the store, so it
// comes before the lock is taken.
func findMoves(ctx context.Context, r *run, tx pgx.Tx, files []*file) error {
	type rows struct{ mount, digest string } // a file moves only within its source
	added, digests := map[rows][]*file{}, []string{}
	for _, f := range filter(files, func(f *file) bool { return f.loading() && !f.HasLoaded() && f.tally.Digest != "" }) {
		own := rows{r.sourceOf(f).Mount, f.tally.Digest}
		added[own], digests = append(added[own], f), append(digests, own.digest)
	}
	if len(added) == 0 {
		return nil
	}
	twins, err := r.book.WithRows(ctx, tx, digests)
	if err != nil || len(twins) == 0 {
		return err
	}
	paths := make([]string, len(twins))
	for i, twin := range twins {
		paths[i] = twin.Path
	}
	states, err := r.book.Files(ctx, tx, paths) // before the source is looked at
	if err != nil {
		return err
	}
	for _, f := range files {
		if f.Present() {
			delete(states, f.path())
		}
	}
	for _, twin := range twins {
		own := rows{r.cfg.SourceOf(twin.Path).Mount, twin.RowsDigest}
		state, waiting := states[twin.Path], added[own]
		if len(waiting) == 0 || state.ID != twin.ID {
			continue
		}
		gone, err := r.isGone(ctx, twin.Path)
		if err != nil {
			return err
		}
		if gone {
			last := len(waiting) - 1 // twins come from the greatest down, so moved files keep their order
			waiting[last].takesOver, added[own] = &state, waiting[:last]
		}
	}
	return keepDeliveriesWhole(ctx, r, tx, files)
}

// keepDeliveriesWhole calls off the moves that would take some parts out of another
// delivery and leave the rest, or that are only some of what a delivery brings.
func keepDeliveriesWhole(ctx context.Context, r *run, tx pgx.Tx, files []*file) error {
	for _, parts := range together(files) {
		leaving := filter(takenOver(parts), func(f *file) bool { return f.takesOver.Delivery != f.DeliveryName() })
		if len(leaving) == 0 {
			continue
		}
		exports, err := r.book.Exports(ctx, tx, collect(leaving, func(f *file) int64 { return f.takesOver.ID }))
		if err != nil {
			return err
		}
		taken := map[string]int64{}
		for _, f := range leaving {
			taken[exports[f.takesOver.ID].Name] += f.takesOver.StoredRows
		}
		isPartial := func(f *file) bool { return taken[exports[f.takesOver.ID].Name] < exports[f.takesOver.ID].Rows }
		if isMove(parts) && !slices.ContainsFunc(leaving, isPartial) {
			continue
		}
		for _, f := range leaving {
			f.takesOver = nil
		}
	}
	return nil
}

// isMove reports whether the files bring nothing but the rows of others that are gone.
func isMove(files []*file) bool {
	withRows := filter(files, func(f *file) bool { return f.loading() && f.tally.Read > 0 })
	return len(withRows) > 0 && !slices.ContainsFunc(withRows, func(f *file) bool { return f.takesOver == nil }) &&
		!slices.ContainsFunc(files, func(f *file) bool { return f.HasRows() && f.replaces() })
}

// takenOver returns the files that load in the place of others.
func takenOver(files []*file) []*file {
	return filter(files, func(f *file) bool { return f.loading() && f.takesOver != nil })
}

// isGone reports whether a file that has rows stored has left the source, or is no longer the table's.
func (r *run) isGone(ctx context.Context, path string) (bool, error) {
	if gone := r.total.of(r.cfg.SourceOf(path)).gone; gone != nil {
		return gone[path], nil
	}
	if !decode.Admits(r.cfg, path) {
		return true, nil
	}
	isThere, err := r.store.Has(ctx, path)
	return !isThere, pg.FromStore(err)
}
