package engine

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
)

// River takes a job for dead only once it has outrun a time limit, and a load
// has none. So a job holds a lease, which ends with its connection.

const rescueEvery = 2 * time.Second

// withLease waits until a connection can be spared, and calls work in a
// transaction that marks the job as alive.
func (e *Engine) withLease(ctx context.Context, job int64, work func(pgx.Tx) error) error {
	leased := e.unleased.add(job)
	err := e.await(ctx, e.jobs)
	leased()
	if err != nil {
		return err
	}
	defer e.jobs.Release(1)
	return pgx.BeginFunc(ctx, e.db, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `select pg_advisory_xact_lock_shared(hashtextextended('orderly job ' || $1::bigint, 0))`, job); err != nil {
			return err
		}
		return work(tx)
	})
}

// renewQuery has jobs that still wait for their lease count as just started.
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
