package ingest

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/pg"
)

const (
	// A batch ends at so many files, or before it would pass so many bytes.
	batchFiles = 2000
	batchBytes = 256 << 20
	// maxRounds bounds how often a batch is attempted again without a pause.
	maxRounds = 8
)

// batch is the files that share a transaction.
type batch struct {
	files []*file
	// onlyRejections is for the parts of an atomic run that was split to find the file
	// at fault. They record rejections and holds, and load nothing.
	onlyRejections bool
	// withoutShortcuts is set once Stage has guessed wrong about the table. The batch
	// then sends every row, and uses no fresh months.
	withoutShortcuts bool
}

// isOneExport reports whether no more than one file or delivery of the batch changes any rows.
func (b batch) isOneExport() bool { return len(byExport(filter(b.files, (*file).changesRows))) <= 1 }

// with returns a batch that has the same flags, and other files.
func (b batch) with(files []*file) batch {
	b.files = files
	return b
}

// remainder is the work that is left when the attempts at a batch end.
type remainder struct {
	batch         // the files that a fault has kept from loading
	next  []batch // batches that go to the front of the queue
	// splitFor is the error for which the batch was split into some of those, if it was.
	splitFor error
}

// batcher sees a run's batches to their end.
type batcher struct {
	planner
	feed     feed
	progress *progress
}

// isOneBatch reports whether the run must do all its work in one transaction.
func (r *run) isOneBatch() bool { return r.options.Atomic || r.options.DryRun }

// execute does what has been planned for the source's files, batch by batch.
func (p planner) execute(ctx context.Context, files []*file) error {
	files, err := p.withoutHeld(ctx, filter(files, func(f *file) bool { return f.Action != plan.Nothing }))
	if err != nil || len(files) == 0 {
		return err
	}
	feed := sourceFeed{run: p.run, typical: map[string]int64{}}
	feed.remembers = p.aim == toSync && p.cfg.UndoWithin > 0 && !p.options.DryRun
	err = p.transact(ctx, func(tx pgx.Tx) error {
		for source, files := range p.bySource(files) {
			if err := feed.recall(ctx, tx, source, files); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return p.loadAll(ctx, feed, files)
}

// loadAll cuts the files into batches, and takes each to its end.
func (p planner) loadAll(ctx context.Context, feed feed, files []*file) error {
	r := batcher{planner: p, feed: feed, progress: newProgress(p.run, files)}
	queue := r.cut(files)
	rejectedBefore := r.total.FilesRejected
	var splitFor error
	for len(queue) > 0 {
		next := queue[0].with(filter(queue[0].files, func(f *file) bool { return !r.isDown(f.path()) }))
		left, err := r.finish(ctx, next)
		if err != nil {
			return err
		}
		queue = slices.Concat(left.next, queue[1:])
		splitFor = cmp.Or(splitFor, left.splitFor)
	}
	if r.options.Atomic && r.total.FilesRejected == rejectedBefore {
		// If an atomic run was split, it has loaded nothing. As no single file
		// turned out to be at fault, the error of the whole batch is the run's.
		return splitFor
	}
	return nil
}

// cut sorts the files into the order in which they load, and cuts them into batches.
func (r batcher) cut(files []*file) (batches []batch) {
	r.feed.rank(files)
	turn := func(f *file) int { return f.Turn(r.sourceOf(f).Replaces != "") }
	slices.SortStableFunc(files, func(a, b *file) int {
		return cmp.Or(cmp.Compare(turn(a), turn(b)), cmp.Compare(a.rank, b.rank))
	})
	if r.isOneBatch() {
		return []batch{{files: files}}
	}
	for _, size := range plan.Batches(unitsOf(files), r.worker.batchFiles, batchBytes) {
		batches = append(batches, batch{files: files[:size]})
		files = files[size:]
	}
	return batches
}

// finish attempts a batch until each of its files is done, has failed or is left to another batch.
// A file that fails does not stop the run. A failing database does, and so does a store that is down.
func (r batcher) finish(ctx context.Context, b batch) (remainder, error) {
	left := remainder{batch: b}
	isRetry := false
	err := r.retry(ctx, func() error {
		unfinished, tookEffect, err := resolveUnanswered(ctx, r.run)
		if err != nil {
			return err
		}
		if tookEffect {
			left.files = unfinished
		}
		if isRetry {
			left.files = collect(left.files, (*file).forRetry)
		}
		isRetry = true
		left, err = r.attemptWhileChanging(ctx, left)
		return err
	})
	if pg.IsFromStore(err) {
		return left, r.noteStoreFault(ctx, b.files, left.files, err)
	}
	return left, err
}

// noteStoreFault records that the store's fault has kept the failing files of a batch
// from loading. The first of them is the one that err is about. It returns nil if the run can go on.
func (r batcher) noteStoreFault(ctx context.Context, all, failing []*file, err error) error {
	for _, f := range failing {
		r.total.noteUnreadable(f.path(), cmp.Or(f.cause, err))
	}
	if r.enclosed {
		return err
	}
	for source, files := range r.bySource(all) {
		tried := len(byExport(files))
		failures := len(byExport(filter(failing, func(f *file) bool { return r.sourceOf(f) == source })))
		if isStoreDown := tried >= breakerLimit && failures == tried; isStoreDown {
			return r.giveUp(ctx, source, err)
		}
	}
	for _, f := range failing[1:] {
		r.total.warnings.about(f.path(), "not loaded, as the store kept failing")
	}
	r.total.fail(err)
	return nil
}

// attemptWhileChanging attempts a batch again at once whenever its files or the table have changed under it.
// It returns at the first fault, so that the caller can pause before a retry.
func (r batcher) attemptWhileChanging(ctx context.Context, left remainder) (remainder, error) {
	for round := 1; len(left.files) > 0; round++ {
		files, err := r.planAgain(ctx, left.files)
		if err != nil {
			return left, err
		}
		a := r.load(ctx, left.with(files))
		left.batch = a.batch
		if len(a.later) > 0 {
			left.next = slices.Insert(left.next, 0, batch{files: collect(a.later, (*file).forRetry)})
		}

		switch outcome := a.outcome(ctx); {
		case outcome == committed:
			left.files = conclude(ctx, r.run, a)
			if err := left.firstFault(round); err != nil {
				return left, err
			}
		case outcome == foundHolds:
			round-- // such rounds need no bound, as each leaves fewer files to judge
		case outcome == foundColumns && round < maxRounds:
			if err := r.addColumns(ctx, a.columns); err != nil {
				return left, err
			}
		case outcome == guessedWrong && round < maxRounds:
			left.withoutShortcuts = true
		case outcome == tooWide && r.options.Atomic:
			return left, fmt.Errorf("%w for --atomic: load the files in several runs", a.err)
		case outcome == tooWide || outcome == suspected:
			parts, err := r.isolate(a)
			return remainder{next: slices.Concat(parts, left.next), splitFor: a.splitFor()}, err
		case outcome == unanswered:
			r.total.unanswered = &a
			return left, a.err
		default:
			return left, a.err
		}
	}
	return left, nil
}

// planAgain returns the files for another attempt, with a new look at those that were out of date. A file
// that has failed stays so until the next retry.
func (r batcher) planAgain(ctx context.Context, files []*file) ([]*file, error) {
	files = collect(files, func(f *file) *file {
		if f.state == failed {
			return f
		}
		return f.forRetry()
	})
	files, err := r.look(ctx, files)
	if err != nil {
		return nil, err
	}
	r.feed.rank(files)
	return files, r.feed.identify(ctx, files)
}

// firstFault returns why a committed attempt should not be followed at once by another, or nil. It moves the
// file that the error is about to the front.
func (left remainder) firstFault(round int) error {
	if i := slices.IndexFunc(left.files, (*file).hasFailed); i >= 0 {
		left.files[0], left.files[i] = left.files[i], left.files[0]
		return left.files[0].cause
	}
	if round >= maxRounds && len(left.files) > 0 {
		return pg.FromStore(fmt.Errorf("%s: %w", left.files[0].path(), errKeepsChanging))
	}
	return nil
}
