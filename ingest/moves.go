package ingest

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/manifest"
)

// findMoves finds the new paths that have exactly the rows of a file that is gone, as when
// that file was moved or compressed, and has each take the place of the old one. It may ask the
// store, so it comes before the lock is taken.
func findMoves(ctx context.Context, r *run, tx pgx.Tx, files []*file) error {
	type rows struct{ mount, digest string } // a file moves only within its source
	added := map[rows][]*file{}
	var digests []string
	for _, f := range filter(files, func(f *file) bool { return f.loading() && !f.HasLoaded() && f.tally.Digest != "" }) {
		own := rows{r.sourceOf(f).Mount, f.tally.Digest}
		added[own] = append(added[own], f)
		digests = append(digests, own.digest)
	}
	if len(added) == 0 {
		return nil
	}
	candidates, err := r.book.WithRowsDigests(ctx, tx, digests)
	if err != nil || len(candidates) == 0 {
		return err
	}
	states, err := statesOfCandidates(ctx, r, tx, candidates, files)
	if err != nil {
		return err
	}
	for _, candidate := range candidates {
		own := rows{r.cfg.SourceOf(candidate.Path).Mount, candidate.RowsDigest}
		state := states[candidate.Path]
		unpaired := added[own]
		if len(unpaired) == 0 || state.ID != candidate.ID {
			continue
		}
		gone, err := r.isGone(ctx, candidate.Path)
		if err != nil {
			return err
		}
		if gone {
			// Candidates come from the greatest rank down, so pairing them from the end keeps the files' order.
			last := len(unpaired) - 1
			unpaired[last].takesOver = &state
			added[own] = unpaired[:last]
		}
	}
	return keepDeliveriesWhole(ctx, r, tx, files)
}

// statesOfCandidates reads the state of the files that may have moved, which has to come before
// they are looked for in the source. It leaves out those that the batch has seen there.
func statesOfCandidates(ctx context.Context, r *run, tx pgx.Tx, candidates []manifest.Described, files []*file) (map[string]manifest.File, error) {
	paths := make([]string, len(candidates))
	for i, candidate := range candidates {
		paths[i] = candidate.Path
	}
	states, err := r.book.Files(ctx, tx, paths)
	if err != nil {
		return nil, err
	}
	for _, f := range filter(files, (*file).Present) {
		delete(states, f.path())
	}
	return states, nil
}

// keepDeliveriesWhole calls off the moves that would take some parts out of another
// delivery and leave the rest, or that are only some of what a delivery brings.
func keepDeliveriesWhole(ctx context.Context, r *run, tx pgx.Tx, files []*file) error {
	for _, parts := range byExport(files) {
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
	files = without(files, (*file).isOnlyReadAgain)
	withRows := filter(files, func(f *file) bool { return f.loading() && f.tally.Read > 0 })
	bringsNewRows := slices.ContainsFunc(withRows, func(f *file) bool { return f.takesOver == nil })
	changesStoredRows := slices.ContainsFunc(files, func(f *file) bool { return f.HasRows() && f.changesRows() })
	return len(withRows) > 0 && !bringsNewRows && !changesStoredRows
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
