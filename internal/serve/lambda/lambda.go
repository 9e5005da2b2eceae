// Package lambda answers the invocations of an AWS Lambda function.
package lambda

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/serve/events"
)

// longestReserve is how long before its deadline an invocation is called off, so as to roll back and answer in time.
// It is a quarter of the time at most.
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

// Failure names one.
type Failure struct {
	MessageID string `json:"itemIdentifier"`
}

// Invoke answers any other event with the results of its runs, or with an error if it is to
// come again. A file that is rejected or held is no reason for that.
func (h *Handler) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	ctx, cancel := withReserve(ctx)
	defer cancel()
	i := &invocation{Handler: h, results: []ingest.Result{}}
	batch := events.Batch(payload)
	if batch == nil {
		only := i.read(ctx, events.Message{Body: payload})
		if i.serve(ctx, []*message{only}); only.failure != nil {
			return nil, only.failure
		}
		return json.Marshal(i.results)
	}
	messages := make([]*message, len(batch))
	for n, item := range batch {
		messages[n] = i.read(ctx, item)
	}
	i.serve(ctx, messages)
	response := BatchResponse{Failures: []Failure{}}
	for _, m := range messages {
		if m.failure != nil {
			h.Log.ErrorContext(ctx, "a message is to come again", "id", m.id, "error", m.failure)
			response.Failures = append(response.Failures, Failure{m.id})
		}
	}
	return json.Marshal(response)
}

// withReserve is cancelled ahead of the deadline, as by an interrupt.
func withReserve(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	deadline, hasDeadline := ctx.Deadline()
	if !hasDeadline {
		return ctx, cancel
	}
	left := time.Until(deadline)
	timer := time.AfterFunc(left-min(left/4, longestReserve), cancel)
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

// serve makes one run of each table for all the messages. If that fails, it finds out for which of them.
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

func mayBeAFilesFault(ctx context.Context, err error) bool {
	_, isOfSettings := errors.AsType[*config.Error](err)
	isOfDatabase := errors.Is(err, ingest.ErrTemporary) && !pg.IsFromStore(err)
	return err != nil && !isOfSettings && !isOfDatabase && ctx.Err() == nil
}

func (i *invocation) sync(ctx context.Context, table *config.Table, messages []*message) error {
	options := ingest.SyncOptions{Table: table.Name.String(), Trigger: "sweep"}
	if !slices.ContainsFunc(messages, func(m *message) bool { return m.sweeps }) {
		paths := map[string]bool{}
		for _, m := range messages {
			for _, path := range m.paths[table] {
				paths[path] = true
			}
		}
		options.Trigger, options.Paths = "event", slices.Sorted(maps.Keys(paths))
	}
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
