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
		fed, err := r.claim(ctx, tx, stage, a.files)
		if err != nil {
			return err
		}
		if err := r.narrow(ctx, stage, a.batch); err != nil {
			return err
		}
		hearing, err := openHearing(ctx, r.run, tx, stage, a.files)
		if err != nil {
			return err
		}
		promoted, err := stage.Promote(ctx, r.withdrawal(a.files, fed), hearing.watched) // Offer, Rank and Apply
		if err != nil {
			return err
		}
		if a.tally, err = r.feed.record(ctx, tx, a.files, promoted); err != nil {
			return err
		}
		if err := hearing.judge(ctx, promoted.Evidence, r.options.Atomic || a.isOne()); err != nil {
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
		closing, cancel := withGrace(ctx, false)
		defer cancel()
		stage.Abandon(closing)
	}
	a.err = r.tellLess(err)
	return a
}

// stage does all that needs no lock. It returns the files that it has got to, and those that it leaves to another batch.
func (r batcher) stage(ctx context.Context, tx pgx.Tx, stage *loader.Stage, b batch) (files, later []*file, err error) {
	withdraws := slices.ContainsFunc(b.files, func(f *file) bool { return f.replaces() && f.HasRows() })
	if !b.careful && !r.linked && (r.enclosed || !withdraws) {
		if err := stage.AllowFreshMonths(ctx, r.db, plan.Bytes(unitsOf(b.files))); err != nil {
			return b.files, nil, err
		}
	}
	read := reader{run: r.run, tx: tx, stage: stage, feed: r.feed, progress: r.progress, whole: b.careful, cleared: r.cfg.Rewrites}
	if b.files, later, err = read.all(ctx, b.files, !r.isOneBatch()); err != nil {
		return b.files, later, err
	}
	return b.files, later, r.ready(ctx, tx, stage, b)
}

// ready takes a batch that has been read up to where it needs the lock.
func (r batcher) ready(ctx context.Context, tx pgx.Tx, stage *loader.Stage, b batch) error {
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

// narrow takes out of the stage the files that are not to load. One such file
// holds back the rest of its delivery and, in an atomic run, all the others.
func (r batcher) narrow(ctx context.Context, stage *loader.Stage, b batch) error {
	stopTogether(b.files)
	amiss := func(f *file) bool { return f.state != planned || f.endsRejected() }
	if b.onlyRejections || r.options.Atomic && slices.ContainsFunc(b.files, amiss) {
		for _, f := range filter(b.files, (*file).replaces) {
			f.stop(errWithheld)
		}
		stopTogether(b.files)
	}
	return discardStopped(ctx, stage, b.files)
}

func discardStopped(ctx context.Context, stage *loader.Stage, files []*file) error {
	return stage.Discard(ctx, collect(filter(files, func(f *file) bool { return !f.loading() }), (*file).id))
}

// claim takes the lock, stops the files whose entry has changed, and returns
// the days that the others fed.
func (r batcher) claim(ctx context.Context, tx pgx.Tx, stage *loader.Stage, files []*file) (map[int64][]calendar.Day, error) {
	files = filter(files, (*file).settles)
	states := collect(files, func(f *file) manifest.File { return f.File })
	for _, f := range takenOver(files) {
		states = append(states, *f.takesOver)
	}
	fed, err := r.book.Claim(ctx, tx, states)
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
		if _, claimed := fed[f.File.ID]; !claimed {
			f.stop(errOvertaken)
		}
	}
	for _, f := range takenOver(files) {
		if _, claimed := fed[f.takesOver.ID]; !claimed {
			f.stop(errOvertaken)
		}
	}
	return fed, claimDeliveries(ctx, tx, r.arrivals, files)
}

// withdrawal has the stored contents that the files take the place of, remove or regroup.
func (r batcher) withdrawal(files []*file, fed map[int64][]calendar.Day) loader.Withdrawal {
	w := loader.Withdrawal{Files: map[int64][]calendar.Day{}, Regrouped: r.feed.regrouped(files), Remembered: map[int64]bool{}}
	for id := range r.feed.remembered(files) {
		w.Remembered[id] = true
	}
	for id := range w.Regrouped {
		w.Files[id] = nil
	}
	for _, f := range filter(files, (*file).replaces) {
		if f.HasRows() && !r.accumulates(f) {
			w.Files[f.File.ID] = fed[f.File.ID]
		}
	}
	for _, f := range takenOver(files) {
		w.Files[f.takesOver.ID] = fed[f.takesOver.ID]
	}
	return w
}
