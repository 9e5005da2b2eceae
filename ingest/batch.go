package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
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

// batch is the files that share a transaction.
type batch struct {
	files          []*file
	onlyRejections bool // it withholds every file that would load
	whole          bool // it has had to start over, and takes no row to be stored already

	tally *tally // of the last attempt
}

// isOne reports whether no more than one file or delivery of the batch changes any rows.
func (b *batch) isOne() bool { return len(together(filter(b.files, (*file).replaces))) <= 1 }

// batcher sees a run's batches to their end.
type batcher struct {
	*run
	progress *progress
	typical  int64 // rows in a recent file
}

// carryOut does what the files need, batch by batch.
func carryOut(ctx context.Context, r *run, files []*file) error {
	files = filter(files, func(f *file) bool { return f.Action != plan.Nothing })
	files, err := withoutHeld(ctx, r, files)
	if err != nil || len(files) == 0 {
		return err
	}
	r.rankFiles(files)
	replaces := r.cfg.Replaces != ""
	slices.SortStableFunc(files, func(a, b *file) int {
		return cmp.Or(cmp.Compare(a.Turn(replaces), b.Turn(replaces)), cmp.Compare(a.rank, b.rank))
	})
	if replaces && r.total.earlier == nil {
		err := r.transact(ctx, func(tx pgx.Tx) (err error) {
			r.total.earlier, err = r.table.Rows(ctx, tx)
			return err
		})
		if err != nil {
			return err
		}
	}
	b := batcher{run: r, progress: newProgress(r, files)}
	if slices.ContainsFunc(files, func(f *file) bool { return f.loading() && !f.HasRows() }) {
		err := r.transact(ctx, func(tx pgx.Tx) (err error) {
			b.typical, err = r.book.TypicalRows(ctx, tx)
			return err
		})
		if err != nil {
			return err
		}
	}
	sizes := []int{len(files)}
	if !r.options.Atomic && !r.options.DryRun {
		sizes = plan.Batches(unitsOf(files), r.worker.batchFiles, batchBytes)
	}
	for _, size := range sizes {
		if err := b.finish(ctx, &batch{files: files[:size]}); err != nil {
			return err
		}
		files = files[size:]
	}
	return nil
}

// finish attempts a batch until each of its files is done or has failed. Files
// that fail do not stop the run; a failing database or a store that is down do.
func (r batcher) finish(ctx context.Context, b *batch) error {
	size := len(together(b.files))
	retrying := false
	err := r.retry(ctx, func() error {
		if err := resolveDoubt(ctx, r.run); err != nil {
			return err
		}
		if retrying {
			b.files = collect(b.files, (*file).again)
		}
		retrying = true
		return r.attempt(ctx, b)
	})
	down := len(together(b.files)) == size && size >= breakerLimit
	// No file is left if the error is that of a part of the batch, which found the store down.
	if pg.IsFromStore(err) && !down && len(b.files) > 0 && !r.enclosed {
		for _, f := range b.files[1:] {
			r.total.warnings.about(f.path(), "not loaded, as the store kept failing")
		}
		r.total.fail(err)
		return nil
	}
	return err
}

// attempt loads the batch, again and again while files change under it. It
// leaves in b.files those that a transient fault kept from loading.
func (r batcher) attempt(ctx context.Context, b *batch) error {
	for round := 1; len(b.files) > 0; round++ {
		for i, f := range b.files {
			if f.state != failed { // that has to wait for a retry
				b.files[i] = f.again()
			}
		}
		files, err := planner{r.run}.look(ctx, b.files)
		if err != nil {
			return err
		}
		b.files = files
		if err := (planner{r.run}).register(ctx, b.files); err != nil {
			return err
		}
		holds := countHolds(b.files)
		switch err := r.load(ctx, b); {
		case errors.Is(err, errInDoubt) && countHolds(b.files) > holds:
			round-- // the next attempt records those, and has fewer files to judge
			continue
		case errors.Is(err, loader.ErrStartOver) && round < maxRounds:
			b.whole = true
			continue
		case errors.Is(err, loader.ErrTooWide) && r.options.Atomic:
			return fmt.Errorf("%w for --atomic: load the files in several runs", err)
		case errors.Is(err, errInDoubt) || errors.Is(err, loader.ErrTooWide) || pg.BadData(err):
			return r.isolate(ctx, b, err)
		case err != nil && ctx.Err() != nil:
			r.total.inDoubt = b // the interrupt may have come during COMMIT
			return err
		case err != nil:
			return err
		}
		conclude(ctx, r.run, b)
		if i := slices.IndexFunc(b.files, func(f *file) bool { return f.state == failed }); i >= 0 {
			b.files[0], b.files[i] = b.files[i], b.files[0]
			return b.files[0].cause
		}
		if round >= maxRounds && len(b.files) > 0 {
			return pg.FromStore(fmt.Errorf("%s: %w", b.files[0].path(), errUnsettled))
		}
	}
	return nil
}

func countHolds(files []*file) int {
	return len(filter(files, func(f *file) bool { return f.hold != nil }))
}

// conclude takes in a batch that has committed, and leaves in it the files that
// are worth another go.
func conclude(ctx context.Context, r *run, b *batch) {
	r.total.add(b.tally)
	r.log.DebugContext(ctx, "batch committed", "files_loaded", b.tally.FilesLoaded, "rows_inserted", b.tally.RowsInserted)
	hopeless := slices.ContainsFunc(b.files, (*file).needsAttention)
	for _, f := range b.files {
		if f.state == held {
			r.total.held[f.hold.Content] = true
		}
		if f.state == failed && !transient(f.cause) && !f.bystander {
			r.log.ErrorContext(ctx, "cannot read a file", "path", f.path(), "error", f.cause)
			r.total.fail(f.cause)
			hopeless = true
		}
	}
	if r.options.Atomic && (hopeless || b.onlyRejections) {
		if slices.ContainsFunc(b.files, func(f *file) bool { return f.state == withheld }) {
			r.total.warnings.general("nothing was loaded, as the run is atomic and a file is rejected, is held or cannot be read")
		}
		b.files = nil
		return
	}
	b.files = filter(b.files, func(f *file) bool {
		return f.state == stale || f.state == withheld || f.state == failed && transient(f.cause)
	})
}

// resolveDoubt finds out whether a commit that went unanswered took effect.
func resolveDoubt(ctx context.Context, r *run) error {
	if r.total.inDoubt == nil {
		return nil
	}
	batches, err := pg.Get(ctx, r.db, func(tx pgx.Tx) (int64, error) { return r.journal.id.Batches(ctx, tx) })
	if err != nil {
		return err
	}
	if batches > r.total.batches {
		conclude(ctx, r, r.total.inDoubt)
	}
	r.total.inDoubt = nil
	return nil
}

// isolate deals with a batch that is in doubt or that the database refused, such as for
// a user's constraint, by splitting it until the file or delivery to blame stands alone.
func (r batcher) isolate(ctx context.Context, b *batch, cause error) error {
	groups := together(b.files)
	if b.files = nil; len(groups) == 1 {
		return r.blame(ctx, groups[0], cause)
	}
	rejected := r.total.FilesRejected
	for _, files := range split(groups) {
		if err := r.finish(ctx, &batch{files: files, onlyRejections: r.options.Atomic}); err != nil {
			return err
		}
	}
	if r.options.Atomic && r.total.FilesRejected == rejected {
		return cause
	}
	return nil
}

// split keeps the order of files and deliveries. It sets each suspect apart, or else makes two halves.
func split(groups [][]*file) (batches [][]*file) {
	isSuspect := func(parts []*file) bool { return slices.ContainsFunc(parts, func(f *file) bool { return f.suspect }) }
	if !slices.ContainsFunc(groups, isSuspect) {
		middle := (len(groups) + 1) / 2
		return [][]*file{slices.Concat(groups[:middle]...), slices.Concat(groups[middle:]...)}
	}
	for i, parts := range groups {
		if i == 0 || isSuspect(parts) || isSuspect(groups[i-1]) {
			batches = append(batches, nil)
		}
		last := len(batches) - 1
		batches[last] = append(batches[last], parts...)
	}
	return batches
}

// blame rejects a file, or the first part of a delivery, whose rows were refused.
func (r batcher) blame(ctx context.Context, parts []*file, cause error) error {
	loads := filter(parts, func(f *file) bool { return f.Action == plan.Load })
	if r.spool != nil {
		return cannotCarry(loads[0], loads[0].rejection(0, "the rows were refused: %s", pg.Message(cause)))
	}
	if len(loads) == 0 && slices.ContainsFunc(parts, (*file).replaces) {
		r.total.fail(fmt.Errorf("%s is gone, but its rows cannot be removed until this is dealt with: %s", parts[0].path(), pg.Message(cause)))
		return nil
	}
	if len(loads) == 0 || loads[0].refusal != nil {
		return fmt.Errorf("%s: %w", parts[0].path(), cause)
	}
	f, who, whose := loads[0], "PostgreSQL", "its rows"
	if errors.Is(cause, pg.ErrLimit) {
		who = "orderly"
	}
	if f.Delivery != nil {
		whose = "the rows of delivery " + f.Delivery.Name
	}
	f.refusal = f.rejection(0, "%s refused %s, and every sweep will try them again: %s", who, whose, pg.Message(cause))
	return r.finish(ctx, &batch{files: parts})
}
