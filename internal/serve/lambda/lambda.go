// Package lambda answers the invocations of an AWS Lambda function.
package lambda

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/serve/events"
)

// An invocation is cancelled ahead of its deadline, so that it can roll back and
// answer in time. The reserve is a quarter of its time, or longestReserve if that is less.
const longestReserve = 10 * time.Second

// Handler keeps its worker, and so its connections, from one invocation to the next.
type Handler struct {
	Worker *ingest.Worker
	Tables []*config.Table
	Log    *slog.Logger
}

// BatchResponse answers an SQS batch with the messages that are to come again.
type BatchResponse struct {
	Failures []Failure `json:"batchItemFailures"`
}

// Failure names a message that SQS is to deliver again.
type Failure struct {
	MessageID string `json:"itemIdentifier"`
}

// Invoke answers an SQS batch with a BatchResponse. It answers any other event with
// the results of its runs, or with an error if the event is to come again. A file
// that is rejected or held is no reason for that.
func (h *Handler) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	ctx, cancel := withReserve(ctx)
	defer cancel()
	i := &invocation{Handler: h, results: []ingest.Result{}}
	if batch := events.Batch(payload); batch != nil {
		return i.answerBatch(ctx, batch)
	}
	return i.answerEvent(ctx, payload)
}

func (i *invocation) answerEvent(ctx context.Context, payload []byte) ([]byte, error) {
	m := i.read(ctx, events.Message{Body: payload})
	i.serve(ctx, []*message{m})
	if m.failure != nil {
		return nil, m.failure
	}
	return json.Marshal(i.results)
}

func (i *invocation) answerBatch(ctx context.Context, batch []events.Message) ([]byte, error) {
	messages := make([]*message, len(batch))
	for n, item := range batch {
		messages[n] = i.read(ctx, item)
	}
	i.serve(ctx, messages)
	response := BatchResponse{Failures: []Failure{}}
	for _, m := range messages {
		if m.failure != nil {
			i.Log.ErrorContext(ctx, "a message is to come again", "id", m.id, "error", m.failure)
			response.Failures = append(response.Failures, Failure{m.id})
		}
	}
	return json.Marshal(response)
}

// withReserve returns a context that is cancelled ahead of the deadline, as if by an interrupt.
func withReserve(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	deadline, hasDeadline := ctx.Deadline()
	if !hasDeadline {
		return ctx, cancel
	}
	left := time.Until(deadline)
	reserve := min(left/4, longestReserve)
	timer := time.AfterFunc(left-reserve, cancel)
	return ctx, func() {
		timer.Stop()
		cancel()
	}
}

// message is what one event asks for, and how that went.
type message struct {
	id      string
	sweeps  bool
	paths   map[*config.Table][]string
	failure error
}

func (h *Handler) read(ctx context.Context, item events.Message) *message {
	objects, err := events.Parse(item.Body)
	m := &message{id: item.ID, sweeps: events.IsScheduled(item.Body), paths: map[*config.Table][]string{}, failure: err}
	for _, table := range h.Tables {
		m.paths[table] = events.Paths(table, objects)
	}
	if len(objects) == 0 && !m.sweeps && err == nil {
		h.Log.WarnContext(ctx, `an event names no object, and does nothing; one with "detail-type": "Scheduled Event" would sweep`, "id", m.id)
	}
	return m
}

func (m *message) concerns(table *config.Table) bool { return m.sweeps || len(m.paths[table]) > 0 }

type invocation struct {
	*Handler
	results []ingest.Result
}

// serve makes one run of each table for all the messages together. If that fails,
// it makes a run for each message, so that only those that fail by themselves come again.
func (i *invocation) serve(ctx context.Context, all []*message) {
	for _, table := range i.Tables {
		messages := slices.DeleteFunc(slices.Clone(all), func(m *message) bool { return !m.concerns(table) })
		if len(messages) == 0 {
			continue
		}
		err := i.sync(ctx, table, messages)
		for _, m := range messages {
			own := err
			if len(messages) > 1 && mayBeAFilesFault(ctx, err) {
				own = i.sync(ctx, table, []*message{m})
			}
			m.failure = errors.Join(m.failure, own)
		}
	}
}

// mayBeAFilesFault reports whether a run of other files might not fail with err.
func mayBeAFilesFault(ctx context.Context, err error) bool {
	if err == nil || ctx.Err() != nil {
		return false
	}
	_, isOfSettings := errors.AsType[*config.Error](err)
	isOfDatabase := errors.Is(err, ingest.ErrTemporary) && !pg.IsFromStore(err)
	return !isOfSettings && !isOfDatabase
}

// syncOptions asks for a sweep if any of the messages does, and else for the files that they name.
func syncOptions(table *config.Table, messages []*message) ingest.SyncOptions {
	var paths []string
	for _, m := range messages {
		if m.sweeps {
			return ingest.SyncOptions{Table: table.Name.String(), Trigger: "sweep"}
		}
		paths = append(paths, m.paths[table]...)
	}
	slices.Sort(paths)
	return ingest.SyncOptions{Table: table.Name.String(), Trigger: "event", Paths: slices.Compact(paths)}
}

func (i *invocation) sync(ctx context.Context, table *config.Table, messages []*message) error {
	options := syncOptions(table, messages)
	results, err := i.Worker.Sync(ctx, options)
	for _, result := range results {
		level := slog.LevelInfo
		if result.Status != ingest.Success {
			level = slog.LevelWarn
		}
		i.Log.Log(ctx, level, "run ended", "trigger", options.Trigger, "status", result.Status, "result", result)
	}
	i.results = append(i.results, results...)
	if err != nil {
		return fmt.Errorf("%s: %w", table.Name, err)
	}
	return nil
}
