package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
)

// River takes a job for dead only once it has outrun a time limit, and a load
// has none. So a running job has a lease: an advisory lock, which ends with its
// connection. A running job without one has lost its worker, and is queued again.

// rescueEvery is how often to look for such jobs.
const rescueEvery = 2 * time.Second

// withLease waits until a connection can be spared, and calls work in a
// transaction that holds the job's lease.
func (e *Engine) withLease(ctx context.Context, job int64, work func(pgx.Tx) error) error {
	stopWaiting := e.unleased.add(job)
	err := e.acquire(ctx, e.jobSlots)
	stopWaiting()
	if err != nil {
		return err
	}
	defer e.jobSlots.Release(1)
	return pgx.BeginFunc(ctx, e.db, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `select pg_advisory_xact_lock_shared(hashtextextended('orderly job ' || $1::bigint, 0))`, job); err != nil {
			return err
		}
		return work(tx)
	})
}

// renewQuery makes jobs that still wait for their lease count as just started,
// so that rescueQuery spares them.
const renewQuery = `
	update orderly.river_job set attempted_at = now()
	where id = any (array(select id from orderly.river_job where id = any ($1) and state = 'running' for update skip locked))`

// rescueQuery spares a job that has only just started, and may not have its
// lease yet. To rescue a live job would only repeat its work.
const rescueQuery = `
	with running as materialized (
		select id from orderly.river_job
		where state = 'running' and attempted_at < now() - interval '5 seconds'
		for update skip locked)
	update orderly.river_job set state = 'available'
	where id = any (array(select id from running where pg_try_advisory_xact_lock(hashtextextended('orderly job ' || id, 0))))`

// rescue puts the jobs whose lease has ended back in their queues.
func (e *Engine) rescue(ctx context.Context) {
	for calendar.Sleep(ctx, rescueEvery) {
		// A database that is down is reported by River's own polling.
		if ids := e.unleased.list(); len(ids) > 0 {
			_, _ = e.db.Exec(ctx, renewQuery, ids)
		}
		if tag, err := e.db.Exec(ctx, rescueQuery); err == nil && tag.RowsAffected() > 0 {
			e.log.WarnContext(ctx, "requeued jobs whose worker is gone", "jobs", tag.RowsAffected())
		}
	}
}

// waitingJobs are the jobs that River has handed out, but that have no
// connection for a lease yet.
type waitingJobs struct {
	mu  sync.Mutex
	ids map[int64]bool
}

func (w *waitingJobs) add(id int64) (remove func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ids == nil {
		w.ids = map[int64]bool{}
	}
	w.ids[id] = true
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.ids, id)
	}
}

func (w *waitingJobs) list() []int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.ids))
}
