package ingest

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
)

// load is one attempt at a batch, in one transaction: the rows, the manifest
// and the run's counters all change, or none of them does.
func (r *run) load(ctx context.Context, b *batch) error {
	committing := false
	err := pgx.BeginFunc(ctx, r.db, func(tx pgx.Tx) error {
		stage, err := r.stage(ctx, tx, b.tasks)
		if err != nil {
			return err
		}
		if err := r.winnow(ctx, stage, b); err != nil {
			return err
		}
		if err := stage.MakeRoom(ctx, r.db); err != nil {
			return err
		}

		// From here on the table's lock is held. Another worker may have loaded
		// some of these files while we read them.
		fed, err := r.claim(ctx, tx, b.tasks)
		if err != nil {
			return err
		}
		if err := r.winnow(ctx, stage, b); err != nil {
			return err
		}
		change, err := stage.Promote(ctx, replaced(b.tasks, fed))
		if err != nil {
			return err
		}
		if err := r.book.Record(ctx, tx, changes(b.tasks)); err != nil {
			return err
		}
		if b.tally, err = r.review(ctx, tx, b.tasks, fed, change); err != nil {
			return err
		}
		if r.options.DryRun { // no commit will come to try deferred constraints
			_, err = tx.Exec(ctx, `set constraints all immediate; set constraints all deferred`)
			return err
		}
		err = r.recordProgress(ctx, tx, b.tally)
		committing = err == nil
		return err
	})
	if committing && pg.Transient(err) {
		r.inDoubt = b
	}
	return err
}

// winnow takes out of the stage the files that are not to load. In an atomic
// run one such file holds back all the others.
func (r *run) winnow(ctx context.Context, stage *loader.Stage, b *batch) error {
	amiss := func(t *task) bool { return t.stale || t.err != nil || t.rejected() }
	if b.onlyRejections || r.options.Atomic && slices.ContainsFunc(b.tasks, amiss) {
		for _, t := range b.tasks {
			t.withheld = t.withheld || t.loading() || t.action == remove
		}
	}
	return stage.Discard(ctx, collect(filter(b.tasks, func(t *task) bool { return !t.loading() }), (*task).id))
}

// claim takes the lock, marks the tasks whose file has a new state as stale,
// and returns the days that the others fed.
func (r *run) claim(ctx context.Context, tx pgx.Tx, tasks []*task) (map[int64][]calendar.Day, error) {
	tasks = filter(tasks, (*task).going)
	fed, err := r.book.Claim(ctx, tx, collect(tasks, func(t *task) manifest.File { return t.file }))
	if err != nil {
		return nil, err
	}
	for _, t := range tasks {
		_, claimed := fed[t.id()]
		t.stale = !claimed
	}
	return fed, nil
}

// replaced returns the days fed by the files whose stored rows go.
func replaced(tasks []*task, fed map[int64][]calendar.Day) map[int64][]calendar.Day {
	days := map[int64][]calendar.Day{}
	for _, t := range tasks {
		if t.loading() || t.action == remove && t.going() {
			days[t.id()] = fed[t.id()]
		}
	}
	return days
}

func changes(tasks []*task) (c manifest.Changes) {
	for _, t := range filter(tasks, (*task).going) {
		switch t.action {
		case load:
			c.Read = append(c.Read, t.entry())
		case confirm:
			c.Present = append(c.Present, t.path())
		case vanish:
			c.Vanished = append(c.Vanished, t.path())
		case remove:
			c.Removed = append(c.Removed, t.path())
		}
	}
	return c
}

func (t *task) entry() manifest.Entry {
	entry := manifest.Entry{
		ID: t.id(), Path: t.path(), ETag: t.object.ETag, Size: t.object.Size,
		Status: manifest.Rejected, Error: pg.Storable(t.rejection), Repairs: t.repairs.Digest, Letters: t.letters > 0,
		Provisional: t.refusal != "",
	}
	if t.rejection == "" {
		entry.Status, entry.Rows = manifest.Loaded, t.tally.Good()
		for _, day := range slices.Sorted(maps.Keys(t.tally.Days)) {
			entry.Days = append(entry.Days, day.String())
		}
	}
	return entry
}

func (r *run) recordProgress(ctx context.Context, tx pgx.Tx, batch *tally) error {
	totals, err := json.Marshal(r.total.plus(batch.Result))
	if err != nil {
		return err
	}
	return r.id.Progress(ctx, tx, r.total.batches+1, totals)
}
