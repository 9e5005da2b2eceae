package ingest

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
)

// attempt is a batch after one transaction. Each of its files has the state that it came to.
type attempt struct {
	batch
	later      []*file  // files that were planned for this batch, but are left to the next
	columns    []string // the columns that its files would add to the table
	tally      *tally
	err        error
	sentCommit bool // it got as far as COMMIT
}

// outcome is how an attempt ended. Only one that is committed, or perhaps unanswered, has changed anything.
type outcome uint8

const (
	committed    outcome = iota
	foundHolds           // some content is to be held, which the next attempt records
	foundColumns         // the table needs more columns for it
	guessedWrong         // the table was not as Stage took it to be
	tooWide              // it has too many months
	suspected            // some file is in doubt or was refused, and it is not known which
	unanswered           // it may have committed after all
	broken               // the database failed
)

func (a attempt) outcome(ctx context.Context) outcome {
	switch {
	case a.err == nil:
		return committed
	case errors.Is(a.err, errNewHolds):
		return foundHolds
	case errors.Is(a.err, errNewColumns):
		return foundColumns
	case errors.Is(a.err, loader.ErrStartOver):
		return guessedWrong
	case errors.Is(a.err, loader.ErrTooWide):
		return tooWide
	case errors.Is(a.err, errInDoubt) || pg.BadData(a.err):
		return suspected
	case a.sentCommit && (pg.Transient(a.err) || ctx.Err() != nil):
		return unanswered
	}
	return broken
}

// conclude adds an attempt that has committed to the run's total, and returns the files that are worth another attempt.
func conclude(ctx context.Context, r *run, a attempt) []*file {
	r.total.add(a.tally)
	r.log.DebugContext(ctx, "batch committed", "files_loaded", a.tally.FilesLoaded, "rows_inserted", a.tally.RowsInserted)
	someWillNotLoad := slices.ContainsFunc(a.files, (*file).needsAttention)
	for _, f := range a.files {
		if f.changesRows() {
			r.total.of(r.sourceOf(f)).hasLoaded = true
		}
		if f.state == held {
			r.total.held[f.hold.Content] = true
		}
		if f.failedForGood() && !f.bystander {
			r.log.ErrorContext(ctx, "cannot read a file", "path", f.path(), "error", f.cause)
			r.total.fail(f.cause)
			r.total.noteUnreadable(f.path(), f.cause)
			someWillNotLoad = true
		}
	}
	if r.options.Atomic && (someWillNotLoad || a.onlyRejections) {
		if slices.ContainsFunc(a.files, func(f *file) bool { return f.state == withheld }) {
			r.total.warnings.general("nothing was loaded, as the run is atomic and a file is rejected, is held or cannot be read")
		}
		return nil
	}
	return filter(a.files, func(f *file) bool {
		failedForNow := f.state == failed && transient(f.cause)
		return failedForNow || f.state == stale || f.state == withheld
	})
}

// resolveUnanswered finds out whether a commit that went unanswered took effect. If so it concludes that
// attempt, and returns the files that are worth another.
func resolveUnanswered(ctx context.Context, r *run) (again []*file, tookEffect bool, err error) {
	a := r.total.unanswered
	if a == nil {
		return nil, false, nil
	}
	batches, err := pg.Get(ctx, r.db, func(tx pgx.Tx) (int64, error) { return r.journal.id.Batches(ctx, tx) })
	if err != nil {
		return nil, false, err
	}
	r.total.unanswered = nil
	if batches <= r.total.batches {
		return nil, false, nil
	}
	return conclude(ctx, r, *a), true, nil
}
