// Package engine decides when serve loads what.
//
// Work that must outlive a replica is a River job (job.go): the files that
// events name (intake.go) and the scheduled sweeps (sweep.go). Work that any
// replica can find again is not queued: the sweep at start (sweep.go), cleared
// entries and repairs (repairs.go), and files whose quiet time has ended
// (quiet.go). All of it ends in ingest.Worker.Sync (table.go).
//
// Here Sync makes one attempt, and the engine does all the retrying, so that a
// file that waits for its next attempt delays no other.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"golang.org/x/sync/semaphore"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/health/notify"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/pg/queue"
	"github.com/orderly/orderly/internal/serve/metrics"
)

// drainTime is how long runs may go on after a stop. It leaves them time to
// roll back within the 30 seconds that Kubernetes allows by default.
const drainTime = 20 * time.Second

// Engine loads the tables of one configuration.
type Engine struct {
	cfg     *config.Config
	retry   config.Retry
	log     *slog.Logger
	metrics *metrics.Metrics
	db      *pg.DB
	worker  *ingest.Worker
	river   *river.Client[pgx.Tx]
	tables  []*table

	// The slots keep work within the connections that there are (share.go). A job
	// takes a job slot for its lease, and then a run slot like any other run.
	runSlots *semaphore.Weighted
	jobSlots *semaphore.Weighted
	unleased waitingJobs

	notifier  *notify.Notifier
	sendSlots *semaphore.Weighted // a sender uses a connection until its receiver answers

	charset  pg.Charset
	intake   chan submission
	stopping <-chan struct{}
	started  atomic.Bool
}

// New returns an engine, which the caller must close. It keeps its queue in db,
// a pool made by share.Queue, and takes no more events once ctx ends.
func New(ctx context.Context, cfg *config.Config, share Share, db *pg.DB, m *metrics.Metrics, log *slog.Logger) (e *Engine, err error) {
	e = &Engine{
		cfg:       cfg,
		retry:     cfg.Retry,
		log:       log,
		metrics:   m,
		db:        db,
		runSlots:  semaphore.NewWeighted(int64(share.runs)),
		jobSlots:  semaphore.NewWeighted(int64(share.runs)),
		sendSlots: semaphore.NewWeighted(int64(share.senders())),
		intake:    make(chan submission),
		stopping:  ctx.Done(),
	}
	for _, settings := range cfg.Tables {
		t, err := e.newTable(settings)
		if err != nil {
			return nil, err
		}
		e.tables = append(e.tables, t)
	}
	if e.river, err = e.newRiver(); err != nil {
		return nil, err
	}
	if e.notifier, err = notify.New(cfg, db); err != nil {
		return nil, err
	}
	if e.worker, err = ingest.Open(ctx, config.Seal(share.worker(*cfg)), ingest.Options{Logger: log}); err != nil {
		return nil, err
	}
	return e, nil
}

// Close releases the engine's connections, once Run has returned.
func (e *Engine) Close() error { return e.worker.Close() }

// Run works until ctx ends, and then lets the runs under way finish. It waits
// for a database that is down, and fails only if it can never start.
func (e *Engine) Run(ctx context.Context) error {
	if err := e.retryTransient(ctx, "cannot start yet", func() error { return e.start(ctx) }); err != nil {
		return err
	}
	e.started.Store(true)
	e.log.InfoContext(ctx, "ready")

	// Work begins only until ctx ends, but runs under draining, which ends drainTime later.
	draining, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	context.AfterFunc(ctx, func() { time.AfterFunc(drainTime, cancel) })

	var loops sync.WaitGroup
	loops.Go(func() { e.takeIn(ctx) })
	loops.Go(func() { e.rescue(ctx) })
	loops.Go(func() { e.watchHealth(ctx) })
	for _, receiver := range e.notifier.Receivers {
		loops.Go(func() { e.keepSending(ctx, draining, receiver) })
	}
	for _, t := range e.tables {
		loops.Go(func() { t.keepScheduled(ctx) })
		loops.Go(func() { t.sweepOnRequest(ctx, draining) })
		loops.Go(func() { t.watchRepairs(ctx, draining) })
		for _, source := range t.settings.AllSources() {
			loops.Go(func() { t.watchQuiet(ctx, draining, source) })
		}
	}
	loops.Wait()
	<-e.river.Stopped()
	return nil
}

func (e *Engine) start(ctx context.Context) error {
	for _, t := range e.tables {
		if err := t.trySettings(ctx); err != nil {
			return err
		}
	}
	if err := queue.Migrate(ctx, e.db); err != nil {
		return err
	}
	return e.river.Start(ctx)
}

// Ready returns why this replica is not doing all of its work, if it is not.
func (e *Engine) Ready(ctx context.Context) error {
	switch {
	case !e.started.Load():
		return errors.New("starting")
	case e.db.Ping(ctx) != nil:
		return errors.New("the database cannot be reached")
	}
	for _, t := range e.tables {
		if t.isHalted() {
			return errors.New("a table is halted: restart with the current configuration")
		}
	}
	return nil
}

// retryTransient calls attempt until it succeeds or fails with a lasting error.
// It logs complaint at each transient one.
func (e *Engine) retryTransient(ctx context.Context, complaint string, attempt func() error) error {
	for failures := 1; ; failures++ {
		err := attempt()
		if !transient(err) {
			return err
		}
		wait := e.retry.Pause(failures)
		e.log.WarnContext(ctx, complaint, "wait", wait.Round(time.Millisecond), "error", err)
		if !calendar.Sleep(ctx, wait) {
			return ctx.Err()
		}
	}
}

func transient(err error) bool {
	return errors.Is(err, ingest.ErrTemporary) || pg.Transient(err)
}

// settingsRefused reports whether err is the fault of this replica's settings.
func settingsRefused(err error) bool {
	_, is := errors.AsType[*config.Error](err)
	return is
}

// worthLogging reports whether a background loop should log err. A database
// that is down is reported by River's own polling, and a stop is no fault.
func worthLogging(ctx context.Context, err error) bool {
	return err != nil && !transient(err) && ctx.Err() == nil
}
