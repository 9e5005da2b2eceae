package ingest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/export/extract"
)

// extractTrigger is what orderly.runs records as the trigger of an extract, which loads nothing.
const extractTrigger = "extract"

// ExtractOptions say what to extract. The zero value takes the changed rows of
// every table that has an `extract` setting.
type ExtractOptions struct {
	// Table names the only table to extract.
	Table string
	// Full reads every row, whatever the watermark. A table without a cursor needs it.
	Full bool
}

// Extraction is what one extract did. Its JSON is that of `orderly extract --json`.
type Extraction struct {
	Table  string `json:"table"`
	Status Status `json:"status"`

	File      string   `json:"file"`      // relative to the source; empty if nothing had changed
	Rows      int64    `json:"rows"`      // in that file
	Watermark string   `json:"watermark"` // the greatest cursor value read so far, if any
	Warnings  []string `json:"warnings"`

	Error string `json:"error,omitempty"`
	Err   error  `json:"-"`
}

// Extract exports the changed rows of live PostgreSQL tables as Parquet files
// in their sources, for Sync to load. It returns a result for each table that
// has an `extract` setting, and the error joins theirs.
func (w *Worker) Extract(ctx context.Context, options ExtractOptions) ([]Extraction, error) {
	tables, err := w.cfg.Select(options.Table)
	if err != nil {
		return nil, err
	}
	tables = slices.DeleteFunc(slices.Clone(tables), func(table *config.Table) bool { return table.Extract == nil })
	switch {
	case len(tables) == 0 && options.Table != "":
		return nil, config.Errorf("table %s has no `extract` setting in %s", options.Table, w.cfg.File)
	case len(tables) == 0:
		return nil, config.Errorf("no table has an `extract` setting in %s", w.cfg.File)
	}
	defer w.sendMessages(ctx)
	var extractions []Extraction
	var errs []error
	for _, table := range tables {
		var done extract.Result
		result := w.inTurn(ctx, table, func(r *run) Result { return extractTable(ctx, r, options.Full, &done) })
		extractions = append(extractions, extractionOf(result, &done))
		errs = append(errs, result.Err)
		if ctx.Err() != nil {
			break
		}
	}
	return extractions, errors.Join(errs...)
}

// extractTable extracts one table as a recorded run, and sets done if that succeeds. It loads nothing, so it
// neither looks for rejections nor publishes.
func extractTable(ctx context.Context, r *run, full bool, done *extract.Result) Result {
	if !full && r.cfg.Extract.History != "" {
		return r.result(ctx, r.cfg.At.Errorf("there is no cursor to tell which rows changed: run `orderly extract --full` to export them all, or set %s", config.CursorNeeds))
	}
	return record(ctx, r, extractTrigger, func() error {
		return r.retry(ctx, func() error {
			attempt, err := extract.Run(ctx, r.db, r.cfg, full, func(tx pgx.Tx) (extract.Privacy, error) { return privacyOf(ctx, r, tx) })
			if err == nil {
				*done = attempt
				r.total.warnings.general(done.Warnings...)
			}
			return err
		})
	})
}

func privacyOf(ctx context.Context, r *run, tx pgx.Tx) (extract.Privacy, error) {
	if err := r.readErasures(ctx, tx); err != nil {
		return extract.Privacy{}, err
	}
	computer, err := r.table.Computer(ctx, tx)
	return extract.Privacy{Erasures: r.erasures.Erasures, Computer: computer}, err
}

func extractionOf(result Result, done *extract.Result) Extraction {
	extraction := Extraction{
		Table: result.Table, Status: result.Status, File: done.File, Rows: done.Rows,
		Warnings: result.Warnings, Error: result.Error, Err: result.Err,
	}
	if done.Watermark != nil {
		extraction.Watermark = done.Watermark.UTC().Format(time.RFC3339Nano)
	}
	return extraction
}
