package ingest

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/manifest"
)

// lease shows other workers that a recorded run is alive.
type lease struct {
	trigger string // empty if the run is not recorded
	tx      pgx.Tx // nil while the lease is not held
}

// holdLease records the run as running, unless its lease still holds. A lease
// ends with its connection, so a run that outlives a restart needs a new one.
func (r *run) holdLease(ctx context.Context) (err error) {
	if r.lease.trigger == "" || r.leaseHolds(ctx) {
		return nil
	}
	r.dropLease(ctx)
	if r.id == 0 {
		if r.id, err = pg.Get(ctx, r.db, func(tx pgx.Tx) (manifest.Run, error) { return manifest.NextRun(ctx, tx) }); err != nil {
			return err
		}
	}
	if r.lease.tx, err = r.db.Begin(ctx); err != nil {
		return err
	}
	if err = r.id.Lease(ctx, r.lease.tx); err == nil {
		err = pgx.BeginFunc(ctx, r.db, func(tx pgx.Tx) error { return r.id.Start(ctx, tx, r.cfg.Name.String(), r.lease.trigger) })
	}
	if err != nil {
		r.dropLease(ctx)
	}
	return err
}

func (r *run) leaseHolds(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, pg.Patience()) // a server that failed over never answers
	defer cancel()
	return r.lease.tx != nil && r.id.Lease(ctx, r.lease.tx) == nil
}

func (r *run) dropLease(ctx context.Context) {
	if r.lease.tx != nil {
		_ = r.lease.tx.Rollback(ctx) // this fails only if the connection, and so the lease, is gone
		r.lease.tx = nil
	}
}
