package engine

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/orderly/orderly/internal/calendar"
)

// keepScheduled sees to it that the table's next sweep is in the queue. Every
// replica inserts the same unique job, so it runs once. River's periodic jobs
// would skip a sweep that falls due while the leader changes, and the tables
// that the leader does not have.
func (t *table) keepScheduled(ctx context.Context) {
	var queued time.Time
	for ok := true; ok; ok = calendar.Sleep(ctx, time.Second) {
		due := t.schedule.Next(time.Now())
		if due.Equal(queued) || t.halted.Load() != nil {
			continue
		}
		options := &river.InsertOpts{Queue: t.queues.sweeps, ScheduledAt: due, UniqueOpts: river.UniqueOpts{ByArgs: true}}
		// A database that is down is reported by River's own polling.
		if _, err := t.river.Insert(ctx, load{Table: t.name, At: due}, options); err == nil {
			queued = due
			t.log.DebugContext(ctx, "sweep scheduled", "at", due)
		}
	}
}
