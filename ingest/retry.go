package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/objstore"
)

// ErrTemporary is wrapped by the error of a run that a transient fault outlasted.
// Running it again later may well succeed.
var ErrTemporary = errors.New("a passing fault outlasted the retries")

// errKeepsChanging is a file that changed each time it was about to be loaded.
var errKeepsChanging = errors.New("the file keeps changing: sync again once it has been written, or set `settle` to wait for that")

// transient reports whether another attempt may get past err. One that has
// had all its attempts is not tried again by an outer retry.
func transient(err error) bool {
	if errors.Is(err, ErrTemporary) {
		return false
	}
	if pg.IsFromStore(err) {
		return objstore.Transient(err) || errors.Is(err, errKeepsChanging)
	}
	return pg.Transient(err)
}

// retry calls attempt until it is free of transient faults, with exponential
// backoff and full jitter. Nothing below it retries; serve asks for one attempt
// and does its own.
func (r *run) retry(ctx context.Context, attempt func() error) error {
	if r.enclosed {
		return attempt() // the transaction around the run is retried as a whole
	}
	err := attempt()
	for n := 1; ; n++ {
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case !transient(err):
			return err
		case !pg.IsFromStore(err):
			r.worker.db.Reset() // after a restart or failover every connection is stale
		}
		if n >= r.worker.cfg.Retry.Attempts {
			return fmt.Errorf("%w: %w", ErrTemporary, err)
		}
		wait := r.worker.cfg.Retry.Wait(n)
		r.log.WarnContext(ctx, "retrying", "attempt", n, "wait", wait.Round(time.Millisecond), "error", err)
		if !calendar.Sleep(ctx, wait) {
			return ctx.Err()
		}
		if err = r.journal.ensureLease(ctx); err == nil {
			err = attempt()
		}
	}
}

// transact runs fn in a transaction of its own, with retries.
func (r *run) transact(ctx context.Context, fn func(pgx.Tx) error) error {
	return r.retry(ctx, func() error { return pgx.BeginFunc(ctx, r.db, fn) })
}

// underLock runs fn with the table's lock, provided that the settings still stand.
func (r *run) underLock(ctx context.Context, fn func(pgx.Tx) error) error {
	return r.transact(ctx, func(tx pgx.Tx) error {
		if err := r.lock(ctx, tx); err != nil {
			return err
		}
		return fn(tx)
	})
}

// lock takes the table's lock, and fails if another worker has changed its settings.
func (r *run) lock(ctx context.Context, tx pgx.Tx) error {
	_, err := r.book.Claim(ctx, tx, nil)
	return err
}

// once does work that must not be done twice. It does it in one transaction under the table's lock, and
// counts that as a batch of the run, so that a retry can tell whether an unanswered commit took effect.
func (r *run) once(ctx context.Context, work func(pgx.Tx) (*tally, error)) error {
	return r.retry(ctx, func() error {
		if _, tookEffect, err := resolveUnanswered(ctx, r); err != nil || tookEffect {
			return err // a second attempt would find nothing, and report that
		}
		var sum *tally
		err := pgx.BeginFunc(ctx, r.db, func(tx pgx.Tx) (err error) {
			if err := r.lock(ctx, tx); err != nil {
				return err
			}
			if sum, err = work(tx); err != nil {
				return err
			}
			if r.options.DryRun {
				return pg.CheckDeferred(ctx, tx)
			}
			r.total.unanswered = &attempt{tally: sum}
			return r.recordProgress(ctx, tx, sum)
		})
		if err == nil {
			r.total.unanswered = nil
			r.total.add(sum)
		}
		return r.redact(err)
	})
}
