package ingest

import (
	"context"
	"log/slog"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/manifest/arrivals"
	"github.com/orderly/orderly/manifest/erasure"
	"github.com/orderly/orderly/objstore"
	"github.com/orderly/orderly/sql"
)

// run is the state of one command's work on one table.
type run struct {
	worker   *Worker
	cfg      *config.Table
	store    *objstore.Store
	book     *manifest.Book
	arrivals arrivals.Book
	holds    manifest.Holds
	table    *loader.Table
	log      *slog.Logger
	options  SyncOptions
	erasures erasure.Rules // the rules under which the last batch was staged

	db       pg.Beginner // the pool, or the transaction that encloses the run
	enclosed bool        // db is a transaction
	linked   bool        // that transaction also loads other tables; see linked.go
	journal  *journal
	total    *total
}

func (w *Worker) newRun(table *config.Table) *run {
	name := table.Name.String()
	return &run{
		worker: w, cfg: table, store: w.stores[table], db: w.db,
		book:     manifest.For(name, settingsOf(w.cfg, table)),
		arrivals: arrivals.Book(name),
		holds:    manifest.Holds(name),
		table:    loader.New(table, false),
		log:      w.options.Logger.With("table", name),
		journal:  &journal{db: w.db, table: name},
		total:    newTotal(),
	}
}

// within returns a run that starts afresh inside tx, where its own transactions
// become savepoints.
func (r *run) within(tx pgx.Tx) *run {
	inner := *r
	inner.db = tx
	inner.enclosed = true
	inner.table = loader.New(r.cfg, r.options.DryRun)
	inner.total = newTotal()
	return &inner
}

// rehearse does the work in a transaction that it rolls back. If work is nil, it only finds what needs
// attention.
func rehearse(ctx context.Context, r *run, work func(*run) error) Result {
	last := r
	err := r.retry(ctx, func() error {
		if err := r.worker.ready(ctx, true); err != nil {
			return err
		}
		return pg.WithRollback(ctx, r.db, func(tx pgx.Tx) error {
			last = r.within(tx)
			if err := sql.Migrate(ctx, tx); err != nil {
				return err
			}
			if work == nil {
				return findStanding(ctx, last, tx)
			}
			if err := work(last); err != nil {
				return err
			}
			if err := retire(ctx, last); err != nil {
				return err
			}
			return findStanding(ctx, last, tx)
		})
	})
	return last.result(ctx, err)
}

// findStanding notes in the run's result all that needs attention: edits by hand, rejections, holds and
// waiting deliveries. It includes what earlier runs brought about.
func findStanding(ctx context.Context, r *run, tx pgx.Tx) error {
	if err := findEdits(ctx, r, tx); err != nil {
		return err
	}
	return r.findRejections(ctx, tx)
}

// findRejections lists what stands rejected or held, and the deliveries that wait.
func (r *run) findRejections(ctx context.Context, tx pgx.Tx) error {
	if err := r.findHolds(ctx, tx); err != nil {
		return err
	}
	rejections, err := r.book.Rejections(ctx, tx)
	r.total.Rejections = nil
	for _, rejection := range rejections {
		r.total.Rejections = append(r.total.Rejections, Rejection(rejection))
	}
	if err != nil || !r.cfg.AnySource((*config.Table).MayWait) {
		return err
	}
	waiting, err := r.arrivals.Waiting(ctx, tx)
	r.total.Waiting = nil
	for _, d := range waiting {
		r.total.Waiting = append(r.total.Waiting, Waiting{Name: d.Name, Reason: d.Reason})
	}
	return err
}
