// Package source receives bucket notifications: by webhook, from SQS, and from
// MinIO's stream. None is acknowledged before its sink has made it durable.
package source

import (
	"context"
	"log/slog"
	"time"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/serve/events"
	"github.com/orderly/orderly/internal/serve/metrics"
)

// credentialsTimeout limits one request for AWS credentials.
const credentialsTimeout = 30 * time.Second

// Sink is where events go.
type Sink interface {
	// Wants reports whether any of the objects is of use.
	Wants(objects []events.Object) bool
	// Submit returns nil once the objects are durably queued.
	Submit(ctx context.Context, objects []events.Object) error
	// Sweep makes up for events that the tables with this source may have missed.
	Sweep(source string)
}

// Receiver is what all sources share.
type Receiver struct {
	Sink    Sink
	Retry   config.Retry
	Metrics *metrics.Metrics
	Reach   *Reach
	Log     *slog.Logger
}

// parse returns the objects of a notification. One that is malformed will never
// be any better, so it is only logged.
func (r Receiver) parse(ctx context.Context, source string, payload []byte) []events.Object {
	objects, err := events.Parse(payload)
	if err != nil {
		r.Log.WarnContext(ctx, "ignored a notification", "source", source, "error", err)
	}
	return objects
}

// submit queues the objects of some notifications, and counts how each fared.
func (r Receiver) submit(ctx context.Context, source string, notifications ...[]events.Object) error {
	var all []events.Object
	for _, objects := range notifications {
		all = append(all, objects...)
	}
	err := r.Sink.Submit(ctx, all)
	for _, objects := range notifications {
		switch {
		case !r.Sink.Wants(objects):
			r.Metrics.Received(source, "ignored")
		case err != nil:
			r.Metrics.Received(source, "failed")
		default:
			r.Metrics.Received(source, "queued")
		}
	}
	return err
}

// keepReceiving calls attempt again and again until ctx ends, pausing after a
// failure. An attempt calls up when it has reached the service. source is the
// service's name in the metrics and the log.
func (r Receiver) keepReceiving(ctx context.Context, source string, s service, attempt func(ctx context.Context, up func()) error) {
	failures := 0
	up := func() {
		failures = 0
		r.Metrics.SourceUp(source, true)
		r.Reach.note(s, nil)
	}
	for ctx.Err() == nil {
		if err := attempt(ctx, up); err != nil && ctx.Err() == nil {
			failures++
			wait := r.Retry.Pause(failures)
			r.Metrics.SourceUp(source, false)
			r.Reach.note(s, err)
			r.Log.WarnContext(ctx, "cannot receive events", "source", source, "wait", wait.Round(time.Millisecond), "error", err)
			calendar.Sleep(ctx, wait)
		}
	}
}
