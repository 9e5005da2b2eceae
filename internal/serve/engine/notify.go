package engine

import (
	"context"
	"time"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/health/notify"
)

const (
	// judgeEvery is how often to ask whether time alone has given a table a reason.
	judgeEvery = 5 * time.Second
	// sendEvery is how often to look for messages.
	sendEvery = time.Second
)

// watchHealth leaves out the halted tables, for which this replica's settings are not the current ones.
func (e *Engine) watchHealth(ctx context.Context) {
	for len(e.notifier.Receivers) > 0 && calendar.Sleep(ctx, judgeEvery) {
		var tables []*config.Table
		for _, t := range e.tables {
			if t.halted.Load() == nil {
				tables = append(tables, t.settings)
			}
		}
		// A database that is down is reported by River's own polling.
		if err := e.notifier.AsTimePasses(ctx, tables); err != nil && !transient(err) && ctx.Err() == nil {
			e.log.ErrorContext(ctx, "cannot queue the messages of notify", "error", err)
		}
	}
}

// keepSending begins to send until ctx ends, and lets a request go on until draining does.
func (e *Engine) keepSending(ctx, draining context.Context, r notify.Receiver) {
	var failures int
	for wait := sendEvery; calendar.Sleep(ctx, wait) && e.senders.Acquire(ctx, 1) == nil; {
		err := e.notifier.Send(draining, r)
		e.senders.Release(1)
		if wait = sendEvery; err == nil || transient(err) { // the second is the database's fault
			failures = 0
			continue
		}
		failures++
		wait = e.retry.Pause(failures)
		e.log.WarnContext(ctx, "a message was not sent, and stays queued", "receiver", r.String(), "wait", wait.Round(time.Millisecond), "error", err)
	}
}
