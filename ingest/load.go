package ingest

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
)

// load is one attempt at a planned batch, in one transaction: the rows, the
// manifest and the run's counters all change, or none of them does.
func (r batcher) load(ctx context.Context, b batch) attempt {
	a := attempt{batch: b}
	var stage *loader.Stage
	err := pgx.BeginFunc(ctx, r.db, func(tx pgx.Tx) (err error) {
		if stage, err = r.table.Stage(ctx, tx); err != nil {
			return err
		}
		if a.files, a.later, err = r.stage(ctx, tx, stage, b); err != nil {
			return err
		}
		// From here on the table's lock is held. Another worker may have loaded
		// some of these files while we read them.
		daysByFile, err := r.claim(ctx, tx, stage, a.files)
		if err != nil {
			return err
		}
		if err := r.narrow(ctx, stage, a.batch); err != nil {
			return err
		}
		judgement, err := beginJudgement(ctx, r.run, tx, stage, a.files)
		if err != nil {
			return err
		}
		promoted, err := stage.Promote(ctx, r.withdrawal(a.files, daysByFile), judgement.watched) // Offer, Rank and Apply
		if err != nil {
			return err
		}
		if a.tally, err = r.feed.record(ctx, tx, a.files, promoted); err != nil {
			return err
		}
		if err := judgement.judge(ctx, promoted.Evidence, r.options.Atomic || a.isOneExport()); err != nil {
			return err
		}
		if a.columns = r.newColumns(stage, a.files); len(a.columns) > 0 {
			return errNewColumns
		}
		if r.options.DryRun {
			return r.checkDeferred(ctx, tx)
		}
		err = r.recordProgress(ctx, tx, a.tally)
		a.sentCommit = err == nil
		return err
	})
	if err != nil && stage != nil {
		closing, cancel := withGrace(ctx)
		defer cancel()
		stage.Abandon(closing)
	}
	a.err = r.redact(err)
	return a
}

// stage reads the batch's files and does all else that needs no lock. It returns the
// files that stay in this batch, and those that it leaves to a later one.
func (r batcher) stage(ctx context.Context, tx pgx.Tx, stage *loader.Stage, b batch) (files, later []*file, err error) {
	if r.mayUseFreshMonths(b) {
		if err := stage.AllowFreshMonths(ctx, r.db, plan.Bytes(unitsOf(b.files))); err != nil {
			return b.files, nil, err
		}
	}
	read := reader{
		run: r.run, tx: tx, stage: stage, feed: r.feed, progress: r.progress,
		sendsAllRows: b.withoutShortcuts, rewritesAllRows: r.cfg.Rewrites,
	}
	if b.files, later, err = read.all(ctx, b.files, !r.isOneBatch()); err != nil {
		return b.files, later, err
	}
	return b.files, later, r.prepareToClaim(ctx, tx, stage, b)
}

// mayUseFreshMonths reports whether the batch may fill new months in private and attach them
// with their rows. Readers could otherwise see old rows leave without seeing the new ones come.
func (r batcher) mayUseFreshMonths(b batch) bool {
	if b.withoutShortcuts || r.linked {
		return false
	}
	withdrawsRows := slices.ContainsFunc(b.files, func(f *file) bool { return f.changesRows() && f.HasRows() })
	return r.enclosed || !withdrawsRows
}

// prepareToClaim does the slow work that comes after reading a batch and before taking
// the lock: it asks the store about moved files, and creates the months that are needed.
func (r batcher) prepareToClaim(ctx context.Context, tx pgx.Tx, stage *loader.Stage, b batch) error {
	if err := r.feed.confirm(ctx, stage, b.files); err != nil {
		return err
	}
	if err := r.narrow(ctx, stage, b); err != nil {
		return err
	}
	if err := findMoves(ctx, r.run, tx, b.files); err != nil {
		return err
	}
	if err := findRewrittenFolders(ctx, r.run, tx, b.files); err != nil {
		return err
	}
	if r.linked && !r.options.DryRun {
		return stage.RequireRoom(ctx, r.worker.db)
	}
	return stage.MakeRoom(ctx, r.db)
}

// narrow takes out of the stage the files that are not to load. One such file stops the rest of its delivery
// and, in an atomic run, all the others.
func (r batcher) narrow(ctx context.Context, stage *loader.Stage, b batch) error {
	stopWholeExports(b.files)
	cannotLoad := func(f *file) bool { return f.state != planned || f.endsRejected() }
	failsAtomicRun := r.options.Atomic && slices.ContainsFunc(b.files, cannotLoad)
	if b.onlyRejections || failsAtomicRun {
		for _, f := range filter(b.files, (*file).changesRows) {
			f.stop(errWithheld)
		}
		stopWholeExports(b.files)
	}
	return discardStopped(ctx, stage, b.files)
}

func discardStopped(ctx context.Context, stage *loader.Stage, files []*file) error {
	return stage.Discard(ctx, collect(filter(files, func(f *file) bool { return !f.loading() }), (*file).id))
}

// claim takes the table's lock, and stops the files whose manifest entry has changed since
// they were planned. It returns the days on which each of the others has rows, by its id.
func (r batcher) claim(ctx context.Context, tx pgx.Tx, stage *loader.Stage, files []*file) (map[int64][]calendar.Day, error) {
	files = filter(files, (*file).isDecided)
	states := collect(files, func(f *file) manifest.File { return f.File })
	for _, f := range takenOver(files) {
		states = append(states, *f.takesOver)
	}
	daysByFile, err := r.book.Claim(ctx, tx, states)
	if err != nil {
		return nil, err
	}
	if err := r.confirmErasures(ctx, tx); err != nil {
		return nil, err
	}
	if err := r.confirmColumns(ctx, tx, stage); err != nil {
		return nil, err
	}
	if err := r.confirmRetired(ctx, tx, stage); err != nil {
		return nil, err
	}
	for _, f := range files {
		if _, claimed := daysByFile[f.File.ID]; !claimed {
			f.stop(errOvertaken)
		}
	}
	for _, f := range takenOver(files) {
		if _, claimed := daysByFile[f.takesOver.ID]; !claimed {
			f.stop(errOvertaken)
		}
	}
	return daysByFile, claimDeliveries(ctx, tx, r.arrivals, files)
}

// withdrawal tells the loader which stored contents the files replace, remove or regroup.
func (r batcher) withdrawal(files []*file, daysByFile map[int64][]calendar.Day) loader.Withdrawal {
	w := loader.Withdrawal{Files: map[int64][]calendar.Day{}, Regrouped: r.feed.regrouped(files), Remembered: map[int64]bool{}}
	for id := range r.feed.remembered(files) {
		w.Remembered[id] = true
	}
	for id := range w.Regrouped {
		w.Files[id] = nil
	}
	for _, f := range filter(files, (*file).changesRows) {
		if f.HasRows() && !r.accumulates(f) {
			w.Files[f.File.ID] = daysByFile[f.File.ID]
		}
	}
	for _, f := range takenOver(files) {
		w.Files[f.takesOver.ID] = daysByFile[f.takesOver.ID]
	}
	return w
}
