// Package ingest keeps PostgreSQL tables equal to the files in a bucket or a
// directory. It is all that a program needs to embed orderly: LoadConfig, Open,
// and then Sync or HandleEvent.
//
// A run plans a unit of work for each file that differs from the manifest
// (planner.go), cuts those into batches and sees each to its end (batch.go), one
// transaction at a time (load.go). Every command that writes goes that way.
package ingest

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/export/mirror"
	"github.com/orderly/orderly/internal/export/outbox"
	"github.com/orderly/orderly/internal/health/notify"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/objstore"
	"github.com/orderly/orderly/sql"
)

// Config is a validated configuration file.
type Config = config.Sealed

// LoadConfig reads an orderly.yaml.
func LoadConfig(path string) (Config, error) {
	cfg, err := config.Load(path)
	return config.Seal(cfg), err
}

// Options adapt a Worker. The zero value will do.
type Options struct {
	// Logger hears of retries and batches. The default is slog.Default().
	Logger *slog.Logger
	// Progress, if set, is told how many of the bytes that a run set out to
	// read it has got through. Calls for one run do not overlap.
	Progress func(table string, done, total int64)
}

// Worker loads the tables of one configuration. It is safe for concurrent use,
// and any number of workers may share a database.
type Worker struct {
	cfg     *config.Config
	options Options
	db      *pg.DB
	charset pg.Charset
	stores  map[*config.Table]*objstore.Store
	mirrors map[*config.Table]*outbox.Outbox

	// runs is a semaphore with a slot for each run that the pool can serve in full. With
	// more runs, each could take some of its connections and wait for the rest for ever.
	runs chan struct{}

	notifier  *notify.Notifier
	hasQueued atomic.Bool // a run has been recorded since messages were last sent

	batchFiles int // the most files in a batch, which tests lower

	mu                 sync.Mutex
	compiled, migrated bool
}

// Open returns a worker, which the caller must close. It starts the embedded
// database if there is one, but does not yet contact any other.
func Open(ctx context.Context, cfg Config, options Options) (w *Worker, err error) {
	if options.Logger == nil {
		options.Logger = slog.Default()
	}
	w = &Worker{
		cfg: config.Unseal(cfg), options: options, batchFiles: batchFiles,
		stores: map[*config.Table]*objstore.Store{}, mirrors: map[*config.Table]*outbox.Outbox{},
	}
	if w.cfg == nil {
		return nil, errors.New("ingest.Open needs a Config from LoadConfig")
	}
	connections, err := pg.Limit(w.cfg, pg.RunConnections)
	if err != nil {
		return nil, err
	}
	w.runs = make(chan struct{}, connections/pg.RunConnections)
	for _, table := range w.cfg.Tables {
		if w.stores[table], err = openSources(ctx, table); err != nil {
			return nil, err
		}
		if table.Publish != "" {
			if w.mirrors[table], err = mirror.Outbox(ctx, table); err != nil {
				return nil, err
			}
		}
	}
	if w.db, err = pg.Open(ctx, w.cfg); err != nil {
		return nil, err
	}
	if w.notifier, err = notify.New(w.cfg, w.db); err != nil {
		return nil, errors.Join(err, w.db.Close())
	}
	return w, nil
}

// Close releases the worker's connections, once its calls have returned.
func (w *Worker) Close() error {
	return w.db.Close()
}

// ready tries the zones and the SQL in all the settings before anything is written,
// and then brings the orderly schema up to date unless this is a rehearsal.
func (w *Worker) ready(ctx context.Context, rehearsal bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.compiled {
		err := pg.WithRollback(ctx, w.db, func(tx pgx.Tx) error {
			for _, table := range w.cfg.Tables {
				if err := pg.CheckZone(ctx, tx, table); err != nil {
					return err
				}
				if err := loader.New(table, true).Compile(ctx, tx); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		w.compiled = true
	}
	if w.migrated || rehearsal {
		return nil
	}
	err := pgx.BeginFunc(ctx, w.db, func(tx pgx.Tx) error { return sql.Migrate(ctx, tx) })
	w.migrated = err == nil
	return err
}

// eachTable makes a run of the named table, or of every table. One that fails
// does not stop the next.
func (w *Worker) eachTable(ctx context.Context, name string, do func(*run) Result) ([]Result, error) {
	tables, err := w.cfg.Select(name)
	if err != nil {
		return nil, err
	}
	defer w.sendMessages(ctx)
	var results []Result
	var errs []error
	for _, table := range tables {
		result := w.inTurn(ctx, table, do)
		results = append(results, result)
		errs = append(errs, result.Err)
		if ctx.Err() != nil {
			break
		}
	}
	return results, errors.Join(errs...)
}

// inTurn waits until the pool has connections for another run, and then calls do with a new run of the table.
func (w *Worker) inTurn(ctx context.Context, table *config.Table, do func(*run) Result) Result {
	select {
	case w.runs <- struct{}{}:
		defer func() { <-w.runs }()
	case <-ctx.Done(): // the run will end at once, and say why
	}
	return do(w.newRun(table))
}

// inspect calls read for the named table, or for every table, without
// recording a run or migrating the schema.
func (w *Worker) inspect(ctx context.Context, name string, read func(*run) error) error {
	tables, err := w.cfg.Select(name)
	if err != nil {
		return err
	}
	for _, table := range tables {
		r := w.newRun(table)
		err := r.retry(ctx, func() error {
			if err := w.ready(ctx, true); err != nil {
				return err
			}
			return read(r)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
