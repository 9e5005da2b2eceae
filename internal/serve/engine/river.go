package engine

import (
	"context"
	"log/slog"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"golang.org/x/time/rate"

	"github.com/orderly/orderly/internal/digest"
	"github.com/orderly/orderly/internal/pg/queue"
)

// queues names a table's own queues. With them one table's jobs never queue behind
// another's, and a replica gets only jobs for the tables that it has.
type queues struct{ events, retries, sweeps string }

func queuesOf(table string) queues {
	id := digest.Of(table, 8) // River allows few characters in a name
	return queues{"events_" + id, "retries_" + id, "sweeps_" + id}
}

// config returns River's settings for the queues. Events are polled for ten times a
// second, or less often if so many tables would make over a hundred polls a second in all.
func (q queues) config(tables int) map[string]river.QueueConfig {
	pollEvery := max(100*time.Millisecond, time.Duration(tables)*10*time.Millisecond)
	return map[string]river.QueueConfig{
		q.events:  {MaxWorkers: 2, FetchPollInterval: pollEvery},
		q.retries: {MaxWorkers: 1},
		q.sweeps:  {MaxWorkers: 1},
	}
}

func (e *Engine) newRiver() (*river.Client[pgx.Tx], error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(e.work))
	all := map[string]river.QueueConfig{}
	for _, t := range e.tables {
		maps.Copy(all, t.queues.config(len(e.tables)))
	}
	return river.NewClient(riverpgxv5.New(e.db.Pool), &river.Config{
		Schema:  queue.Schema,
		Queues:  all,
		Workers: workers,
		Logger:  slog.New(throttledLog{e.log.Handler(), &rate.Sometimes{Interval: 10 * time.Second}}),

		PollOnly:        true, // LISTEN does not survive a pooler
		FetchCooldown:   20 * time.Millisecond,
		JobTimeout:      -1, // a backfill may take any time; leases find the dead jobs instead
		SoftStopTimeout: drainTime,
		// A concurrent reindex waits for every open load, times out, and leaves an invalid index behind.
		ReindexerSchedule:           river.NeverSchedule(),
		CompletedJobRetentionPeriod: time.Hour, // the history is in orderly.runs
	})
}

// throttledLog passes on some of River's complaints: while the database is down, it
// makes one at every poll.
type throttledLog struct {
	slog.Handler
	sometimes *rate.Sometimes
}

func (throttledLog) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (l throttledLog) Handle(ctx context.Context, record slog.Record) (err error) {
	l.sometimes.Do(func() { err = l.Handler.Handle(ctx, record) })
	return err
}
