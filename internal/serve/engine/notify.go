package engine

import (
	"context"
	"time"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/health/notify"
)

const (
	// judgeEvery is how often to ask whether a table has become stale or overdue with time alone.
	judgeEvery = 5 * time.Second
	// sendEvery is how often to look for messages.
	sendEvery = time.Second
)

// watchHealth queues messages about the problems that arise between runs. It leaves
// out the halted tables, for which this replica's settings are not the current ones.
func (e *Engine) watchHealth(ctx context.Context) {
	if len(e.notifier.Receivers) == 0 {
		return
	}
	for calendar.Sleep(ctx, judgeEvery) {
		var tables []*config.Table
		for _, t := range e.tables {
			if !t.isHalted() {
				tables = append(tables, t.settings)
			}
		}
		if err := e.notifier.AsTimePasses(ctx, tables); worthLogging(ctx, err) {
			e.log.ErrorContext(ctx, "cannot queue the messages of notify", "error", err)
		}
	}
}

// keepSending sends a receiver its messages until ctx ends. A request that is
// under way then may go on until draining ends.
func (e *Engine) keepSending(ctx, draining context.Context, r notify.Receiver) {
	failures := 0
	wait := sendEvery
	for calendar.Sleep(ctx, wait) {
		if e.sendSlots.Acquire(ctx, 1) != nil {
			return
		}
		err := e.notifier.Send(draining, r)
		e.sendSlots.Release(1)
		if err == nil || transient(err) { // a transient error is the database's, not the receiver's
			failures = 0
			wait = sendEvery
			continue
		}
		failures++
		wait = e.retry.Pause(failures)
		e.log.WarnContext(ctx, "a message was not sent, and stays queued", "receiver", r.String(), "wait", wait.Round(time.Millisecond), "error", err)
	}
}
