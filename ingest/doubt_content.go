package ingest

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
)

// doubtContents raises the doubts that need no look at the table's rows.
func (h *hearing) doubtContents(_ context.Context, evidence loader.Evidence) error {
	for _, a := range h.arrivals {
		if a.isSuperseded(evidence) {
			continue
		}
		for _, f := range filter(a.parts, func(f *file) bool { return f.loading() && f.IsNew() }) {
			for _, doubt := range slices.Concat(f.report.Doubts, cutShort(f), rewrittenFolder(f)) {
				if f.Delivery != nil {
					doubt.Evidence = "in " + f.path() + ", " + doubt.Evidence
				}
				h.raiseFirmly(a, doubt)
			}
		}
	}
	return nil
}

// recallOverwritten fetches what is known of the contents that the arrivals overwrite.
func (h *hearing) recallOverwritten(ctx context.Context) error {
	var overwriting []*file
	for _, a := range h.arrivals {
		overwriting = append(overwriting, filter(a.parts, func(f *file) bool { return f.loading() && f.HasRows() })...)
	}
	described, err := h.book.Describe(ctx, h.tx, collect(overwriting, func(f *file) int64 { return f.File.ID }))
	if err != nil {
		return err
	}
	for _, f := range overwriting {
		f.overwrites = described[f.File.ID]
	}
	return h.recallSnapshotsBefore(ctx)
}

// recallSnapshotsBefore counts a snapshot under a new name as overwriting the one
// before it. That matters only if it may have been cut short.
func (h *hearing) recallSnapshotsBefore(ctx context.Context) error {
	for i, a := range h.arrivals {
		f := a.parts[0]
		isNewName := f.Delivery == nil && !f.HasRows()
		if !hasSnapshots(a.source) || !isNewName || !stopsWithinLine(f) {
			continue
		}
		before, err := h.nearestBelow(ctx, f, h.arrivals[:i])
		if err != nil {
			return err
		}
		if before != nil {
			f.overwrites = *before
		}
	}
	return nil
}

func stopsWithinLine(f *file) bool {
	return f.loading() && f.report.Ending.Bytes > 0 && !f.report.Ending.LineEnd
}

func cutShort(f *file) []hold.Doubt {
	ending := f.report.Ending
	if !stopsWithinLine(f) || ending.Bytes >= f.overwrites.ClosedLength {
		return nil
	}
	return []hold.Doubt{{
		Kind:     hold.Cut,
		Evidence: fmt.Sprintf("it stops after %d bytes without a line end, and replaces a text of %d that had one", ending.Bytes, f.overwrites.ClosedLength),
		Answer:   "if it was cut short, upload it again",
	}}
}

// successMarker is what Spark and Hadoop write when a job is done.
const successMarker = "_SUCCESS"

// sparkPart names a file whose marker may be yet to come.
var sparkPart = regexp.MustCompile(`(^|/)part-\d{5}-[0-9a-f]{8}-[0-9a-f]{4}-[^/]*$`)

func rewrittenFolder(f *file) []hold.Doubt {
	if !f.inRewrittenFolder {
		return nil
	}
	return []hold.Doubt{{
		Kind:     hold.Rewritten,
		Evidence: "it is of a job that writes " + successMarker + ", and the files that had loaded from its folder have all gone, but keep their rows",
		Answer:   "if it takes their place, set `delivery: {marker: " + successMarker + "}`",
	}}
}

// findRewrittenFolders marks the new files in folders that a job has written anew. It
// may ask the store, so it comes before the lock is taken.
func findRewrittenFolders(ctx context.Context, r *run, tx pgx.Tx, files []*file) error {
	byFolder := map[string][]*file{}
	for _, f := range filter(files, func(f *file) bool { return f.loading() && !f.HasLoaded() }) {
		if source := r.sourceOf(f); source.Delivery != nil || slices.Contains(source.Accept, hold.Rewritten) {
			continue
		}
		folder, _ := path.Split(f.path())
		byFolder[folder] = append(byFolder[folder], f)
	}
	for folder, added := range byFolder {
		if isMove(added) {
			continue
		}
		rewritten, err := hasOnlyGoneFiles(ctx, r, tx, folder)
		if err == nil && rewritten && !sparkPart.MatchString(added[0].path()) {
			rewritten, err = hasMarker(ctx, r, folder)
		}
		if err != nil {
			return err
		}
		for _, f := range added {
			if f.inRewrittenFolder = rewritten; rewritten {
				f.takesOver = nil // or the rest would no longer seem to be a rewrite
			}
		}
	}
	return nil
}

// hasOnlyGoneFiles reports whether some files of a folder have rows that stay, and none of those is there.
func hasOnlyGoneFiles(ctx context.Context, r *run, tx pgx.Tx, folder string) (bool, error) {
	for limit, seen := 1, 0; ; limit *= 64 { // as a rule, the first is there
		neighbours, err := r.book.InFolder(ctx, tx, folder, limit)
		if err != nil {
			return false, err
		}
		for _, n := range neighbours[min(seen, len(neighbours)):] {
			if n.Missing {
				continue
			}
			if gone, err := r.isGone(ctx, n.Path); err != nil || !gone {
				return false, err
			}
		}
		if seen = len(neighbours); seen < limit {
			return seen > 0 && !r.total.of(r.cfg.SourceOf(folder)).removes, nil
		}
	}
}

// hasMarker looks in a folder and in those above it.
func hasMarker(ctx context.Context, r *run, folder string) (bool, error) {
	for folder = path.Clean(folder); ; folder = path.Dir(folder) {
		found, err := r.store.Has(ctx, path.Join(folder, successMarker))
		if err != nil || found || folder == "." {
			return found, pg.FromStore(err)
		}
	}
}
