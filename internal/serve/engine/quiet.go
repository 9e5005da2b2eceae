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

// watchQuiet loads each delivery whose quiet time has ended, and each file that has
// settled, since no event tells of that. The times are in the database, so any
// replica can do this. Each source has its own loop, so that one that is down delays no other.
func (t *table) watchQuiet(ctx, draining context.Context, source *config.Table) {
	hasQuietTime := source.Delivery != nil && source.Delivery.Quiet > 0
	if !hasQuietTime && source.Settle == 0 {
		return
	}
	failures := 0
	wait := quietEvery
	for calendar.Sleep(ctx, wait) && !t.isHalted() {
		paths, err := t.quietPaths(ctx, source)
		if err == nil && len(paths) > 0 {
			err = t.sync(draining, "quiet", paths) // the run logs its own error
		}
		if err == nil {
			failures = 0
			wait = quietEvery
			continue
		}
		failures++
		wait = quietEvery + t.retry.Pause(failures)
	}
}

// quietPaths returns the files of a source that have waited long enough.
func (t *table) quietPaths(ctx context.Context, source *config.Table) ([]string, error) {
	paths, err := pg.Get(ctx, t.db, func(tx pgx.Tx) ([]string, error) {
		return arrivals.Book(t.name).DueParts(ctx, tx, time.Now())
	})
	return t.ofSource(source, paths), err
}
