package engine

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/health/notify"
	"github.com/orderly/orderly/internal/health/status"
	"github.com/orderly/orderly/internal/pg"
)

// Replica returns, by table, what package status cannot read from the database by itself.
func (e *Engine) Replica(ctx context.Context) (map[string]status.Replica, error) {
	all := map[string]status.Replica{}
	if !e.started.Load() {
		return all, nil // the queue may not exist yet
	}
	queued, err := pg.Get(ctx, e.db, func(tx pgx.Tx) (map[string]int64, error) { return queuedFiles(ctx, tx) })
	if err != nil {
		return nil, err
	}
	unsent, err := notify.Unsent(ctx, e.db, e.cfg)
	for _, t := range e.tables {
		replica := status.Replica{Queued: queued[t.name], Unsent: unsent[t.name]}
		if why := t.halted.Load(); why != nil {
			replica.Halted = (*why).Error()
		}
		all[t.name] = replica
	}
	return all, err
}

// queuedFiles returns, by table, how many files are named by jobs that are not done yet.
func queuedFiles(ctx context.Context, tx pgx.Tx) (queued map[string]int64, err error) {
	err = tx.QueryRow(ctx, `
		select jsonb_object_agg(name, n) from (
			select args ->> 'table' as name, sum(jsonb_array_length(args -> 'paths')) as n
			from orderly.river_job
			where state in ('available', 'running', 'scheduled', 'retryable') and args ? 'paths'
			group by 1) depths`).Scan(&queued)
	return queued, err
}
