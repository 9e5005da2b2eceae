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

// lease marks the job as alive for as long as tx stays open.
func lease(ctx context.Context, tx pgx.Tx, job int64) error {
	_, err := tx.Exec(ctx, `select pg_advisory_xact_lock_shared(hashtextextended('orderly job ' || $1::bigint, 0))`, job)
	return err
}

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
		if tag, err := e.db.Exec(ctx, rescueQuery); err == nil && tag.RowsAffected() > 0 {
			e.log.WarnContext(ctx, "requeued jobs whose worker is gone", "jobs", tag.RowsAffected())
		}
	}
}
