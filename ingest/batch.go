package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
)

const (
	// A batch ends at so many files, or before it would pass so many bytes.
	batchFiles = 2000
	batchBytes = 256 << 20

	// maxRounds bounds how often a batch looks again without a pause.
	maxRounds = 8
)

// batch is the tasks that share a transaction.
type batch struct {
	tasks []*task
	// onlyRejections withholds every file that would load.
	onlyRejections bool

	tally *tally // of the last attempt
}

// carryOut sees the tasks to their end, batch by batch.
func (r *run) carryOut(ctx context.Context, tasks []*task) error {
	tasks = filter(tasks, func(t *task) bool { return t.action != nothing || t.err != nil })
	r.progress.begin(r, bytesToRead(tasks))
	if slices.ContainsFunc(tasks, func(t *task) bool { return t.action == load && t.file.StoredETag == "" }) {
		err := r.transact(ctx, func(tx pgx.Tx) (err error) {
			r.typical, err = r.book.TypicalRows(ctx, tx)
			return err
		})
		if err != nil {
			return err
		}
	}
	for len(tasks) > 0 {
		n := len(tasks)
		if !r.options.Atomic && !r.options.DryRun {
			n = firstBatch(tasks, r.worker.batchFiles)
		}
		if err := r.finish(ctx, &batch{tasks: tasks[:n]}); err != nil {
			return err
		}
		tasks = tasks[n:]
	}
	return nil
}

func firstBatch(tasks []*task, files int) (n int) {
	var bytes int64
	for ; n < min(len(tasks), files); n++ {
		if bytes += bytesToRead(tasks[n : n+1]); bytes > batchBytes && n > 0 {
			break
		}
	}
	return n
}

// finish attempts a batch until each of its tasks is done or has failed. Files
// that fail do not stop the run; a failing database or a store that is down do.
func (r *run) finish(ctx context.Context, b *batch) error {
	size := len(b.tasks)
	again := false
	err := r.retry(ctx, func() error {
		if err := r.resolveDoubt(ctx); err != nil {
			return err
		}
		if again {
			for _, t := range b.tasks {
				t.err = nil
			}
		}
		again = true
		return r.attempt(ctx, b)
	})
	down := len(b.tasks) == size && size >= breakerLimit
	// No task is left if the error is that of a half, which found the store down.
	if pg.IsFromStore(err) && !down && len(b.tasks) > 0 && !r.enclosed {
		for _, t := range b.tasks[1:] {
			r.total.warnings.about(t.path(), "not loaded, as the store kept failing")
		}
		r.failures = append(r.failures, err)
		return nil
	}
	return err
}

// attempt loads the batch, again and again while files change under it. It
// leaves in b.tasks those that a passing fault kept from loading.
func (r *run) attempt(ctx context.Context, b *batch) error {
	for round := 1; len(b.tasks) > 0; round++ {
		for _, t := range b.tasks {
			t.outcome = outcome{stale: t.stale, err: t.err}
		}
		if err := r.look(ctx, b.tasks); err != nil {
			return err
		}
		if err := r.register(ctx, b.tasks); err != nil {
			return err
		}
		switch err := r.load(ctx, b); {
		case errors.Is(err, loader.ErrStartOver):
			continue
		case errors.Is(err, loader.ErrTooWide) && r.options.Atomic:
			return fmt.Errorf("%w for --atomic: load the files in several runs", err)
		case errors.Is(err, loader.ErrTooWide) || pg.BadData(err):
			return r.isolate(ctx, b, err)
		case err != nil && ctx.Err() != nil:
			r.inDoubt = b // the interrupt may have come during COMMIT
			return err
		case err != nil:
			return err
		}
		r.conclude(ctx, b)
		if i := slices.IndexFunc(b.tasks, func(t *task) bool { return t.err != nil }); i >= 0 {
			b.tasks[0], b.tasks[i] = b.tasks[i], b.tasks[0]
			return b.tasks[0].err
		}
		if round == maxRounds && len(b.tasks) > 0 {
			return pg.FromStore(fmt.Errorf("%s: %w", b.tasks[0].path(), errUnsettled))
		}
	}
	return nil
}

// conclude takes in a batch that has committed, and leaves in it the tasks that
// are worth another go.
func (r *run) conclude(ctx context.Context, b *batch) {
	r.total.add(b.tally)
	r.log.DebugContext(ctx, "batch committed", "files_loaded", b.tally.FilesLoaded, "rows_inserted", b.tally.RowsInserted)
	hopeless := slices.ContainsFunc(b.tasks, (*task).rejected)
	for _, t := range b.tasks {
		if t.err != nil && !transient(t.err) {
			r.log.ErrorContext(ctx, "cannot read a file", "path", t.path(), "error", t.err)
			r.failures, hopeless = append(r.failures, t.err), true
		}
	}
	if r.options.Atomic && (hopeless || b.onlyRejections) {
		if slices.ContainsFunc(b.tasks, func(t *task) bool { return t.withheld }) {
			r.total.warnings.general("nothing was loaded, as the run is atomic and a file is rejected or cannot be read")
		}
		b.tasks = nil
		return
	}
	b.tasks = filter(b.tasks, func(t *task) bool {
		if t.err != nil {
			return transient(t.err)
		}
		return t.stale || t.withheld
	})
}

// resolveDoubt finds out whether a commit that went unanswered took effect.
func (r *run) resolveDoubt(ctx context.Context) error {
	if r.inDoubt == nil {
		return nil
	}
	batches, err := pg.Get(ctx, r.db, func(tx pgx.Tx) (int64, error) { return r.id.Batches(ctx, tx) })
	if err != nil {
		return err
	}
	if batches > r.total.batches {
		r.conclude(ctx, r.inDoubt)
	}
	r.inDoubt = nil
	return nil
}

// isolate deals with a batch that the database refused, such as for a user's
// constraint, by halving it until the file to blame stands alone.
func (r *run) isolate(ctx context.Context, b *batch, cause error) error {
	tasks := b.tasks
	b.tasks = nil
	if len(tasks) == 1 {
		t := tasks[0]
		if t.action == remove {
			r.failures = append(r.failures, fmt.Errorf("%s is gone, but its rows cannot be removed until this is dealt with: %s", t.path(), pg.Message(cause)))
			return nil
		}
		if t.action != load || t.refusal != "" {
			return fmt.Errorf("%s: %w", t.path(), cause)
		}
		t.refusal = (&decode.Rejection{Path: t.path(), Reason: "PostgreSQL refused its rows, and every sweep will try them again: " + pg.Message(cause)}).Error()
		return r.finish(ctx, &batch{tasks: tasks})
	}
	rejected := r.total.FilesRejected
	for half := range slices.Chunk(tasks, (len(tasks)+1)/2) {
		if err := r.finish(ctx, &batch{tasks: half, onlyRejections: r.options.Atomic}); err != nil {
			return err
		}
	}
	if r.options.Atomic && r.total.FilesRejected == rejected {
		return cause
	}
	return nil
}
