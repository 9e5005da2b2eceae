package ingest

import (
	"context"
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/loader"
)

// doubtContents raises the doubts that need no look at the table's rows.
func (j *judgement) doubtContents(evidence loader.Evidence) {
	for _, a := range j.arrivals {
		if a.isOutranked(evidence) {
			continue
		}
		for _, f := range filter(a.parts, (*file).loadsNewContent) {
			for _, doubt := range slices.Concat(f.report.Doubts, cutShort(f), rewrittenFolder(f)) {
				if f.Delivery != nil {
					doubt.Evidence = "in " + f.path() + ", " + doubt.Evidence
				}
				j.raiseFirmly(a, doubt)
			}
		}
	}
}

// recallOverwritten fetches what is known of the contents that the arrivals overwrite.
func (j *judgement) recallOverwritten(ctx context.Context) error {
	var overwriting []*file
	for _, a := range j.arrivals {
		overwriting = append(overwriting, filter(a.parts, func(f *file) bool { return f.loading() && f.HasRows() })...)
	}
	described, err := j.book.Describe(ctx, j.tx, collect(overwriting, func(f *file) int64 { return f.File.ID }))
	if err != nil {
		return err
	}
	for _, f := range overwriting {
		f.overwrites = described[f.File.ID]
	}
	return j.recallSnapshotsBefore(ctx)
}

// recallSnapshotsBefore treats a snapshot under a new name as overwriting the snapshot before it. It bothers
// only with those that may have been cut short.
func (j *judgement) recallSnapshotsBefore(ctx context.Context) error {
	for i, a := range j.arrivals {
		f := a.parts[0]
		isNewName := f.Delivery == nil && !f.HasRows()
		if !hasSnapshots(a.source) || !isNewName || !stopsWithinLine(f) {
			continue
		}
		before, err := j.nearestBelow(ctx, f, j.arrivals[:i])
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

// cutShort raises hold.Cut for a text that stops within a line, and is shorter than the complete one that it
// overwrites.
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
