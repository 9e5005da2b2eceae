package ingest

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/manifest"
)

// sameRows is what a moved file has in common with its old path. A file moves only within its source.
type sameRows struct{ mount, digest string }

// moveFinder goes through a batch's exports in order, and sees each as if those before it had
// loaded. So what moves does not depend on where a batch ends.
type moveFinder struct {
	run *run
	tx  pgx.Tx

	candidates map[sameRows][]manifest.File // stored files that may be gone, from the greatest rank down
	dropped    map[int64]bool               // the parts that their own deliveries have taken out
	gained     map[string]int64             // how many rows each delivery has more than are stored
}

// findMoves finds the new paths that have exactly the rows of a file that is gone, as when
// that file was moved or compressed, and has each take the place of the old one. It may ask the
// store, so it comes before the lock is taken.
func findMoves(ctx context.Context, r *run, tx pgx.Tx, files []*file) error {
	m := moveFinder{run: r, tx: tx, candidates: map[sameRows][]manifest.File{}, dropped: map[int64]bool{}, gained: map[string]int64{}}
	if err := m.findCandidates(ctx, files); err != nil || len(m.candidates) == 0 {
		return err
	}
	// Lone files are paired together, so that they keep their order.
	if err := m.pair(ctx, filter(files, func(f *file) bool { return f.Delivery == nil })); err != nil {
		return err
	}
	for _, parts := range byExport(files) {
		if parts[0].Delivery != nil {
			if err := m.pair(ctx, parts); err != nil {
				return err
			}
		}
		if err := m.keepDeliveriesWhole(ctx, parts); err != nil {
			return err
		}
		m.noteChanges(parts)
	}
	return nil
}

// mayHaveMoved reports whether the file is a new path whose rows can be recognised.
func (f *file) mayHaveMoved() bool { return f.loading() && !f.HasLoaded() && f.tally.Digest != "" }

func (m moveFinder) rowsOf(f *file) sameRows {
	return sameRows{m.run.sourceOf(f).Mount, f.tally.Digest}
}

// findCandidates finds the stored files that have the same rows as a new path.
func (m moveFinder) findCandidates(ctx context.Context, files []*file) error {
	digests := collect(filter(files, (*file).mayHaveMoved), func(f *file) string { return f.tally.Digest })
	if len(digests) == 0 {
		return nil
	}
	candidates, err := m.run.book.WithRowsDigests(ctx, m.tx, digests)
	if err != nil || len(candidates) == 0 {
		return err
	}
	states, err := statesOfCandidates(ctx, m.run, m.tx, candidates, files)
	if err != nil {
		return err
	}
	for _, candidate := range candidates {
		if state := states[candidate.Path]; state.ID == candidate.ID {
			rows := sameRows{m.run.cfg.SourceOf(candidate.Path).Mount, candidate.RowsDigest}
			m.candidates[rows] = append(m.candidates[rows], state)
		}
	}
	return nil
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

// pair has each new path take over a candidate that is gone. Pairing the greatest with the greatest keeps the files' order.
func (m moveFinder) pair(ctx context.Context, files []*file) error {
	for _, f := range slices.Backward(filter(files, (*file).mayHaveMoved)) {
		rows := m.rowsOf(f)
		for f.takesOver == nil && len(m.candidates[rows]) > 0 {
			candidate := m.candidates[rows][0]
			m.candidates[rows] = m.candidates[rows][1:]
			if m.dropped[candidate.ID] {
				continue
			}
			gone, err := m.run.isGone(ctx, candidate.Path)
			if err != nil {
				return err
			}
			if gone {
				f.takesOver = &candidate
			}
		}
	}
	return nil
}

// keepDeliveriesWhole calls off the moves of one export if they would take some parts out
// of another delivery and leave the rest, or if they are only some of what it brings.
func (m moveFinder) keepDeliveriesWhole(ctx context.Context, parts []*file) error {
	leaving := filter(takenOver(parts), func(f *file) bool { return f.takesOver.Delivery != f.DeliveryName() })
	if len(leaving) == 0 {
		return nil
	}
	exports, err := m.run.book.Exports(ctx, m.tx, collect(leaving, func(f *file) int64 { return f.takesOver.ID }))
	if err != nil {
		return err
	}
	taken := map[string]int64{}
	for _, f := range leaving {
		taken[exports[f.takesOver.ID].Name] += f.takesOver.StoredRows
	}
	isPartial := func(f *file) bool {
		from := exports[f.takesOver.ID]
		return taken[from.Name] < from.Rows+m.gained[from.Name]
	}
	if isMove(parts) && !slices.ContainsFunc(leaving, isPartial) {
		return nil
	}
	for _, f := range leaving {
		rows := m.rowsOf(f)
		m.candidates[rows] = slices.Insert(m.candidates[rows], 0, *f.takesOver) // a later export may take it
		f.takesOver = nil
	}
	return nil
}

// noteChanges notes what an export does to the deliveries, for the exports after it.
func (m moveFinder) noteChanges(parts []*file) {
	for _, f := range filter(parts, (*file).changesRows) {
		switch {
		case f.Action == plan.Load:
			m.gained[f.DeliveryName()] += f.tally.Good()
		case f.Action == plan.Regroup:
			m.gained[f.DeliveryName()] += f.File.StoredRows
		case f.Delivery != nil && f.Delivery.AnyPresent:
			m.dropped[f.File.ID] = true
		default:
			continue // all of the export is gone, so it may have moved
		}
		m.gained[f.File.Delivery] -= f.File.StoredRows
	}
	for _, f := range takenOver(parts) {
		if old := f.takesOver; !m.dropped[old.ID] {
			m.gained[old.Delivery] -= old.StoredRows
		}
	}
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
