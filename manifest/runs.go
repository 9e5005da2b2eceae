package manifest

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Run is the id of a row in orderly.runs.
type Run int64

// NextRun reserves the id of a run.
func NextRun(ctx context.Context, tx pgx.Tx) (run Run, err error) {
	err = tx.QueryRow(ctx, `select nextval('orderly.runs_id_seq')`).Scan(&run)
	return run, err
}

// Lease shows that the run is alive for as long as tx stays open, which is no
// longer than its process lives. The transaction writes nothing and keeps no
// snapshot, so it does not hold back vacuum.
func (r Run) Lease(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `select pg_advisory_xact_lock_shared(hashtextextended('orderly run ' || $1::bigint, 0))`, r)
	if err != nil {
		return err
	}
	// The statement's portal keeps its snapshot until another one replaces it.
	_, err = tx.Exec(ctx, `select 'orderly: this connection shows that a run is alive'`)
	return err
}

// Start records a leased run as running, and records the runs whose lease has ended as interrupted. A run
// that was taken for interrupted while it had no connection may start again.
func (r Run) Start(ctx context.Context, tx pgx.Tx, table, trigger string) error {
	var batch pgx.Batch
	batch.Queue(`
		with running as materialized (select id from orderly.runs where status = 'running' for update skip locked)
		update orderly.runs
		set status = 'interrupted', finished_at = clock_timestamp(), error = 'its process ended before the run did'
		where id = any (array(
			select id from running where pg_try_advisory_xact_lock(hashtextextended('orderly run ' || id, 0))))`)
	batch.Queue(`
		insert into orderly.runs as r (id, table_name, trigger) values ($1, $2, $3)
		on conflict (id) do update set status = 'running', finished_at = null, error = null where r.status = 'interrupted'`, r, table, trigger)
	return tx.SendBatch(ctx, &batch).Close()
}

// Progress records the run's totals in the transaction of its nth batch, so
// that they are true however the run ends. totals is JSON named like the
// columns of orderly.runs.
func (r Run) Progress(ctx context.Context, tx pgx.Tx, batches int64, totals []byte) error {
	_, err := tx.Exec(ctx, `
		update orderly.runs
		set batches = $2,
		    (files_loaded, files_rejected, files_removed, rows_read, rows_inserted, rows_deleted, rows_unchanged, rows_bad, rows_late, dropped, failed_checks) = (
		        select files_loaded, files_rejected, files_removed, rows_read, rows_inserted, rows_deleted, rows_unchanged, rows_bad, rows_late, dropped, failed_checks
		        from jsonb_populate_record(null::orderly.runs, $3))
		where id = $1`, r, batches, totals)
	return err
}

// Batches returns how many of the run's batches have committed. It waits for
// one that has recorded its progress to end, one way or the other.
func (r Run) Batches(ctx context.Context, tx pgx.Tx) (batches int64, err error) {
	err = tx.QueryRow(ctx, `select coalesce((select batches from orderly.runs where id = $1 for share), 0)`, r).Scan(&batches)
	return batches, err
}

// Finish records how the run ended.
func (r Run) Finish(ctx context.Context, tx pgx.Tx, status string, warnings []string, failure string) error {
	_, err := tx.Exec(ctx, `
		update orderly.runs set status = $2, finished_at = clock_timestamp(), warnings = $3, error = nullif($4, '')
		where id = $1`, r, status, warnings, failure)
	return err
}

// TableOf returns the name of the table that a run was of, or "" if it is not recorded.
func (r Run) TableOf(ctx context.Context, tx pgx.Tx) (table string, err error) {
	err = tx.QueryRow(ctx, `select coalesce((select table_name from orderly.runs where id = $1), (select min(table_name) from orderly.loads where run = $1), '')`, r).Scan(&table)
	return table, err
}

// Age returns how long ago a run began, or zero if it is not recorded.
func (r Run) Age(ctx context.Context, tx pgx.Tx) (age time.Duration, err error) {
	err = tx.QueryRow(ctx, `select coalesce((select clock_timestamp() - started_at from orderly.runs where id = $1), '0')`, r).Scan(&age)
	return age, err
}
