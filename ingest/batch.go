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
	// maxRounds bounds how often a batch looks again without a pause.
	maxRounds = 8
)

// batch is the files that share a transaction.
type batch struct {
	files          []*file
	onlyRejections bool // it withholds every file that would load
	careful        bool // it has guessed wrong once, so it sends every row and attaches no month with its rows
}

// isOne reports whether no more than one file or delivery of the batch changes any rows.
func (b batch) isOne() bool { return len(together(filter(b.files, (*file).replaces))) <= 1 }

// with returns a batch like it, of other files.
func (b batch) with(files []*file) batch {
	b.files = files
	return b
}

// remainder is what there is still to do when a batch's turn ends.
type remainder struct {
	batch         // the files that a fault has kept from loading
	next  []batch // come before any others
	// splitFor is why those include parts of the batch, if they do.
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

// carryOut does what the source's files need, batch by batch.
func (p planner) carryOut(ctx context.Context, files []*file) error {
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
	queue, rejected := r.cut(files), r.total.FilesRejected
	var splitFor error
	for len(queue) > 0 {
		next := queue[0].with(filter(queue[0].files, func(f *file) bool { return !r.isDown(f.path()) }))
		left, err := r.finish(ctx, next)
		if err != nil {
			return err
		}
		queue, splitFor = slices.Concat(left.next, queue[1:]), cmp.Or(splitFor, left.splitFor)
	}
	if r.options.Atomic && r.total.FilesRejected == rejected {
		return splitFor // its parts load nothing, and no file has turned out to be to blame
	}
	return nil
}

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

// finish attempts a batch until each of its files is done, has failed or is left to another.
// Files that fail do not stop the run; a failing database or a store that is down do.
func (r batcher) finish(ctx context.Context, b batch) (remainder, error) {
	left, retrying := remainder{batch: b}, false
	err := r.retry(ctx, func() error {
		again, tookEffect, err := resolveUnanswered(ctx, r.run)
		if err != nil {
			return err
		}
		if tookEffect {
			left.files = again
		}
		if retrying {
			left.files = collect(left.files, (*file).again)
		}
		retrying = true
		left, err = r.persist(ctx, left)
		return err
	})
	for i := 0; i < len(left.files) && pg.IsFromStore(err); i++ {
		r.total.noteUnread(left.files[i].path(), cmp.Or(left.files[i].cause, err))
	}
	if !pg.IsFromStore(err) || r.enclosed {
		return left, err
	}
	for source, files := range r.bySource(b.files) {
		size, failing := len(together(files)), filter(left.files, func(f *file) bool { return r.sourceOf(f) == source })
		if isStoreDown := size >= breakerLimit && len(together(failing)) == size; isStoreDown {
			return left, r.giveUp(ctx, source, err)
		}
	}
	for _, f := range left.files[1:] {
		r.total.warnings.about(f.path(), "not loaded, as the store kept failing")
	}
	r.total.fail(err)
	return left, nil
}

// persist attempts a batch again and again, while files change under it and nothing fails.
func (r batcher) persist(ctx context.Context, left remainder) (remainder, error) {
	for round := 1; len(left.files) > 0; round++ {
		files, err := r.planAgain(ctx, left.files)
		if err != nil {
			return left, err
		}
		a := r.load(ctx, left.with(files))
		if left.batch = a.batch; len(a.later) > 0 {
			left.next = slices.Insert(left.next, 0, batch{files: collect(a.later, (*file).again)})
		}

		switch outcome := a.outcome(ctx); {
		case outcome == committed:
			left.files = conclude(ctx, r.run, a)
			if err := left.firstFault(round); err != nil {
				return left, err
			}
		case outcome == foundHolds:
			round-- // it has fewer files to judge each time
		case outcome == foundColumns && round < maxRounds:
			if err := r.addColumns(ctx, a.columns); err != nil {
				return left, err
			}
		case outcome == guessedWrong && round < maxRounds:
			left.careful = true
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

// planAgain returns the files for another attempt. One that has failed has to wait for a retry.
func (r batcher) planAgain(ctx context.Context, files []*file) ([]*file, error) {
	files = collect(files, func(f *file) *file {
		if f.state == failed {
			return f
		}
		return f.again()
	})
	files, err := r.look(ctx, files)
	if err != nil {
		return nil, err
	}
	r.feed.rank(files)
	return files, r.feed.identify(ctx, files)
}

// firstFault is for files that a committed attempt has left. It puts the one whose fault it returns first.
func (left remainder) firstFault(round int) error {
	if i := slices.IndexFunc(left.files, func(f *file) bool { return f.state == failed }); i >= 0 {
		left.files[0], left.files[i] = left.files[i], left.files[0]
		return left.files[0].cause
	}
	if round >= maxRounds && len(left.files) > 0 {
		return pg.FromStore(fmt.Errorf("%s: %w", left.files[0].path(), errUnsettled))
	}
	return nil
}
