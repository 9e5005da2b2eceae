package ingest

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
)

// load is one attempt at a planned batch, in one transaction: the rows, the
// manifest and the run's counters all change, or none of them does.
func (r batcher) load(ctx context.Context, b *batch) error {
	committing := false
	err := pgx.BeginFunc(ctx, r.db, func(tx pgx.Tx) error {
		stage, err := reader{r.run, tx, r.progress}.stage(ctx, b.files, b.whole)
		if err != nil {
			return err
		}
		if err := r.requireCarried(ctx, stage, b.files); err != nil {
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
		if err := stage.MakeRoom(ctx, r.db); err != nil {
			return err
		}

		// From here on the table's lock is held. Another worker may have loaded
		// some of these files while we read them.
		fed, err := r.claim(ctx, tx, b.files)
		if err != nil {
			return err
		}
		if err := r.narrow(ctx, stage, b); err != nil {
			return err
		}
		hearing, err := openHearing(ctx, r.run, tx, stage, b.files)
		if err != nil {
			return err
		}
		change, err := r.promote(ctx, stage, b.files, fed) // Offer, Rank and Apply
		if err != nil {
			return err
		}
		if err := r.record(ctx, tx, b.files); err != nil {
			return err
		}
		if err := hearing.judge(ctx, change.Evidence, r.options.Atomic || b.isOne()); err != nil {
			return err
		}
		if b.tally, err = review(ctx, tx, r, b.files, change); err != nil {
			return err
		}
		if r.options.DryRun {
			return pg.CheckDeferred(ctx, tx)
		}
		err = r.recordProgress(ctx, tx, b.tally)
		committing = err == nil
		return err
	})
	if committing && pg.Transient(err) {
		r.total.inDoubt = b
	}
	return r.tellLess(err)
}

// narrow takes out of the stage the files that are not to load. One such file
// holds back the rest of its delivery and, in an atomic run, all the others.
func (r batcher) narrow(ctx context.Context, stage *loader.Stage, b *batch) error {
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
func (r batcher) claim(ctx context.Context, tx pgx.Tx, files []*file) (map[int64][]calendar.Day, error) {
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

// promote replaces what is stored for the files with what is staged.
func (r batcher) promote(ctx context.Context, stage *loader.Stage, files []*file, fed map[int64][]calendar.Day) (loader.Change, error) {
	replaced, regrouped := map[int64][]calendar.Day{}, r.regrouped(files)
	for id := range regrouped {
		replaced[id] = nil
	}
	for _, f := range filter(files, (*file).replaces) {
		replaced[f.id()] = fed[f.id()]
	}
	for _, f := range takenOver(files) {
		replaced[f.takesOver.ID] = fed[f.takesOver.ID]
	}
	stage.Regroup(regrouped)
	return stage.Promote(ctx, replaced)
}
