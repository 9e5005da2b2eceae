package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/manifest"
)

// gracePeriod is how long an interrupted run may take to record that it was.
const gracePeriod = 5 * time.Second

// journal is a run's row in orderly.runs, and the lease that shows other workers
// that the run is alive.
type journal struct {
	db      *pg.DB
	table   string
	trigger string       // empty if the run is not recorded
	id      manifest.Run // zero until the run is recorded
	lease   pgx.Tx       // nil while the run has none
}

// loadOrDryRun is recordLoad, unless the run is a dry one.
func loadOrDryRun(ctx context.Context, r *run, trigger string, work func(*run) error) Result {
	if r.options.DryRun {
		return rehearse(ctx, r, work)
	}
	return recordLoad(ctx, r, trigger, func() error { return work(r) })
}

// recordLoad does the work of a command that loads as a run in orderly.runs, and then all
// that follows a load. The mirror is caught up even if the work failed, as earlier batches have committed.
func recordLoad(ctx context.Context, r *run, trigger string, work func() error) Result {
	return record(ctx, r, trigger, func() error {
		err := work()
		if err == nil {
			err = tidy(ctx, r)
		}
		publish(ctx, r, err)
		if err != nil {
			return err
		}
		if err := retire(ctx, r); err != nil { // only after the mirror has caught up
			return err
		}
		return noteUnused(ctx, r)
	})
}

// tidy drops what has expired or is unused after a load, and finds what needs attention.
func tidy(ctx context.Context, r *run) error {
	if err := forgetDue(ctx, r); err != nil {
		return err
	}
	if err := pruneHistory(ctx, r); err != nil {
		return err
	}
	err := r.transact(ctx, func(tx pgx.Tx) error {
		if err := r.table.Settle(ctx, tx); err != nil {
			return err
		}
		return findStanding(ctx, r, tx)
	})
	if err != nil {
		return err
	}
	return r.retry(ctx, func() error { return r.table.DropUnusedMonths(ctx, r.db) })
}

// record does the work as a run in orderly.runs.
func record(ctx context.Context, r *run, trigger string, work func() error) Result {
	err := r.retry(ctx, func() error {
		if err := r.worker.ready(ctx, false); err != nil {
			return err
		}
		r.journal.trigger = trigger
		return r.journal.ensureLease(ctx)
	})
	if err != nil {
		return r.result(ctx, err)
	}
	tell(ctx, r, r.worker.notifier.BeforeRun)
	result := recordEnd(ctx, r, work())
	tell(ctx, r, r.worker.notifier.AfterRun)
	return result
}

// recordEnd records how the run went. failure is what ended it early, if anything did.
func recordEnd(ctx context.Context, r *run, failure error) Result {
	closing, cancel := withGrace(ctx)
	defer cancel()
	if errors.Is(failure, ErrTemporary) { // the database may be down, and has had its retries already
		closing, cancel = context.WithTimeout(closing, gracePeriod)
		defer cancel()
	}
	defer r.journal.dropLease(closing)

	var result Result
	err := r.retry(closing, func() error {
		_, _, err := resolveUnanswered(closing, r)
		result = r.result(ctx, failure)
		if err != nil {
			return err
		}
		return recordResult(closing, r, result)
	})
	switch {
	case err != nil && result.Err == nil:
		return r.result(ctx, fmt.Errorf("record the end of the run: %w", err))
	case err != nil:
		result.Warnings = append(result.Warnings, "could not record the end of the run, so the next one will mark it interrupted: "+err.Error())
	}
	return result
}

// recordResult finishes the run's row, with texts that the database's encoding can store.
func recordResult(ctx context.Context, r *run, result Result) error {
	texts := append([]string{result.Error}, result.Warnings...)
	for _, rejection := range r.total.unrecorded {
		texts = append(texts, rejection.Error)
	}
	if err := r.worker.charset.FitAll(ctx, r.db, texts); err != nil {
		return err
	}
	failure, warnings := texts[0], texts[1:]
	return pgx.BeginFunc(ctx, r.db, func(tx pgx.Tx) error {
		if err := recordReadings(ctx, r, tx); err != nil {
			return err
		}
		return r.journal.id.Finish(ctx, tx, string(result.Status), warnings, failure)
	})
}

func recordReadings(ctx context.Context, r *run, tx pgx.Tx) (err error) {
	readings := r.total.readings
	for path, text := range readings.Failed {
		if readings.Failed[path], err = r.worker.charset.Fit(ctx, tx, text); err != nil {
			return err
		}
	}
	return r.book.RecordReadings(ctx, tx, readings)
}

// withGrace returns a context that outlasts ctx by the grace period.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(gracePeriod, cancel) })
	return lasting, func() {
		stop()
		cancel()
	}
}

// ensureLease takes a lease and records the run as running, unless it still has one. A lease ends with its
// connection, so a run that outlives a restart of the database needs a new one.
func (j *journal) ensureLease(ctx context.Context) (err error) {
	if j.trigger == "" || j.hasLease(ctx) {
		return nil
	}
	j.dropLease(ctx)
	if j.id == 0 {
		if j.id, err = pg.Get(ctx, j.db, func(tx pgx.Tx) (manifest.Run, error) { return manifest.NextRun(ctx, tx) }); err != nil {
			return err
		}
	}
	if j.lease, err = j.db.Begin(ctx); err != nil {
		return err
	}
	if err = j.id.Lease(ctx, j.lease); err == nil {
		err = pgx.BeginFunc(ctx, j.db, func(tx pgx.Tx) error { return j.id.Start(ctx, tx, j.table, j.trigger) })
	}
	if err != nil {
		j.dropLease(ctx)
	}
	return err
}

// startIn records the run in the transaction that does its work. That transaction is its lease for as long as
// it is open.
func (j *journal) startIn(ctx context.Context, tx pgx.Tx, trigger string) (err error) {
	if j.id, err = manifest.NextRun(ctx, tx); err != nil {
		return err
	}
	if err := j.id.Lease(ctx, tx); err != nil {
		return err
	}
	return j.id.Start(ctx, tx, j.table, trigger)
}

func (j *journal) hasLease(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, pg.StallTimeout()) // a server that failed over never answers
	defer cancel()
	return j.lease != nil && j.id.Lease(ctx, j.lease) == nil
}

func (j *journal) dropLease(ctx context.Context) {
	if j.lease != nil {
		_ = j.lease.Rollback(ctx) // this fails only if the connection, and so the lease, is gone
		j.lease = nil
	}
}
