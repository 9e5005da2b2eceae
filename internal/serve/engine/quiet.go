package engine

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/manifest/arrivals"
)

// quietEvery is how often to ask whether a quiet time has ended.
const quietEvery = time.Second

// watchQuiet looks again at each delivery whose quiet time has ended, and each file that has settled, since no
// event tells of that. The times are in the database, so any replica may.
// Each source is watched apart, so that the pauses of one that is down delay no other.
func (t *table) watchQuiet(ctx, draining context.Context, source *config.Table) {
	hasQuietTime := source.Delivery != nil && source.Delivery.Quiet > 0
	if !hasQuietTime && source.Settle == 0 {
		return
	}
	var failures int
	for wait := quietEvery; calendar.Sleep(ctx, wait) && t.halted.Load() == nil; {
		parts, err := pg.Get(ctx, t.db, func(tx pgx.Tx) ([]string, error) { return arrivals.Book(t.name).Quietened(ctx, tx, time.Now()) })
		parts = t.ofSource(source, parts)
		if err == nil && len(parts) > 0 {
			err = t.sync(draining, "quiet", parts) // the run has reported it
		}
		if wait = quietEvery; err == nil {
			failures = 0
		} else {
			failures++
			wait += t.retry.Pause(failures)
		}
	}
}
