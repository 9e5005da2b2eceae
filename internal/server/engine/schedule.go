package engine

import (
	"context"
	"time"

	"github.com/riverqueue/river"
	"github.com/robfig/cron/v3"

	"github.com/orderly/orderly/internal/calendar"
)

// keepScheduled sees to it that the table's next sweep is in the queue. Every
// replica inserts the same unique job, so it runs once. River's periodic jobs
// would skip a sweep that falls due while the leader changes, and the tables
// that the leader does not have.
func (t *table) keepScheduled(ctx context.Context) {
	var queued time.Time
	for ok := true; ok; ok = calendar.Sleep(ctx, time.Second) {
		due := nextSweep(t.schedule, t.settings.Timezone, time.Now())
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

// nextSweep gives every replica the same answer, even for "@every 1h".
func nextSweep(schedule cron.Schedule, zone *time.Location, now time.Time) time.Time {
	if every, ok := schedule.(cron.ConstantDelaySchedule); ok {
		return now.Truncate(every.Delay).Add(every.Delay).UTC()
	}
	return schedule.Next(now.In(zone)).UTC()
}
