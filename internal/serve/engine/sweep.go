package engine

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
)

// keepScheduled sees to it that the table's next sweep is in the queue. Every
// replica inserts the same unique job, so it runs once. River's periodic jobs
// would skip a sweep that falls due while the leader changes, and the tables
// that the leader does not have.
func (t *table) keepScheduled(ctx context.Context) {
	var queued time.Time
	for {
		due := t.schedule.Next(time.Now())
		if !due.Equal(queued) && !t.isHalted() {
			// A database that is down is reported by River's own polling.
			if err := t.queueSweep(ctx, due); err == nil {
				queued = due
				t.log.DebugContext(ctx, "sweep scheduled", "at", due)
			}
		}
		if !calendar.Sleep(ctx, time.Second) {
			return
		}
	}
}

func (t *table) queueSweep(ctx context.Context, due time.Time) error {
	options := &river.InsertOpts{Queue: t.queues.sweeps, ScheduledAt: due, UniqueOpts: river.UniqueOpts{ByArgs: true}}
	_, err := t.river.Insert(ctx, loadArgs{Table: t.name, At: due}, options)
	return err
}

// Sweep has this replica sweep the tables that have this source, soon.
func (e *Engine) Sweep(source string) {
	for _, t := range e.tables {
		if t.settings.AnySource(func(s *config.Table) bool { return s.Source == source }) {
			t.requestSweep()
		}
	}
}

func (t *table) requestSweep() {
	select {
	case t.sweepWanted <- struct{}{}:
	default: // a sweep that has yet to begin serves this request too
	}
}

// sweepOnRequest sweeps once at start, and then whenever Sweep asks for it. These
// sweeps are not queued, as the first must be this replica's own to bring in its
// settings. They begin until ctx ends, and may go on until draining ends.
func (t *table) sweepOnRequest(ctx, draining context.Context) {
	trigger := "start"
	for ctx.Err() == nil {
		// The run logs its own error.
		_ = t.retryTransient(ctx, "will sweep again", func() error { return t.sweep(draining, trigger) })
		select {
		case <-t.sweepWanted:
		case <-ctx.Done():
		}
		trigger = "catch-up"
	}
}
