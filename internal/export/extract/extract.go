// Package extract exports the changed rows of a live PostgreSQL table as a
// Parquet file in a table's source.
//
// Each extract reads a window of cursor values from one snapshot (window.go).
// The window reaches back far enough to take in the transactions that were
// still open at the last extract (horizon.go). Windows thus overlap, and a
// digest of the overlap tells an idle source from one with a late commit.
//
// The watermark is saved after the file is in place. A crash in between only
// has the same rows exported twice, and the table's key keeps one of each.
//
// A table without a cursor has none of that: it is read whole (history.go).
// Either way, erased rows and unstored values are taken out of the file (redact.go).
package extract

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/export/outbox"
	"github.com/orderly/orderly/internal/pg"
)

// Result is what an extract did.
type Result struct {
	File      string // empty if nothing had changed
	Rows      int64
	Watermark *time.Time
	Warnings  []string
}

// Run extracts the rows of a table that has `extract`: all of them if full is set.
// db is where the watermark is saved. privacy is called only once the rows have
// been read, so that it gives the latest erasures.
func Run(ctx context.Context, db pg.Beginner, table *config.Table, full bool, privacy func(pgx.Tx) (Privacy, error)) (Result, error) {
	if err := refuseLeaks(table); err != nil {
		return Result{}, err
	}
	return pg.Get(ctx, db, func(lock pgx.Tx) (Result, error) {
		// Extracts take turns, so that the later snapshot gets the later file name.
		if err := pg.Lock(ctx, lock, "the extract of "+table.Name.String()); err != nil {
			return Result{}, err
		}
		last, err := loadState(ctx, lock, table)
		if err != nil {
			return Result{}, err
		}
		found, err := readSource(ctx, table, last, full)
		if err != nil {
			return Result{}, fmt.Errorf("extract from %s: %w", table.Extract.Table, err)
		}
		defer found.close()
		rules, err := privacy(lock)
		if err != nil {
			return Result{}, err
		}
		return deliver(ctx, lock, table, found, rules)
	})
}

// deliver puts the file, if there is one, in the table's source, and then moves the watermark.
func deliver(ctx context.Context, lock pgx.Tx, table *config.Table, found *reading, privacy Privacy) (Result, error) {
	result := Result{Watermark: found.next.LastValue, Warnings: found.warnings}
	if found.file != nil {
		// Other exporters may be using _tmp/ itself.
		box, err := outbox.Open(ctx, table.Source, "_tmp/extract/")
		if err != nil {
			return Result{}, err
		}
		result.File = table.Extract.History
		if result.File == "" {
			if result.File, err = nextName(ctx, box, found.next.LastFile); err != nil {
				return Result{}, err
			}
			found.next.LastFile = result.File
		}
		file, err := redact(ctx, table, privacy, found, result.File)
		if err != nil {
			return Result{}, err
		}
		defer file.Close()
		result.Rows = file.Rows
		if err := box.Put(ctx, lock, result.File, file.File); err != nil {
			return Result{}, err
		}
	}
	if found.next.LastFile == "" {
		return result, nil // there is no cursor, or no row has ever been read
	}
	return result, found.next.save(ctx, lock, table)
}

// nextName returns a name that sorts after that of every earlier extract. It lists
// the source too, since a crash may have kept the latest file out of the saved state.
func nextName(ctx context.Context, box *outbox.Outbox, lastSaved string) (string, error) {
	paths, err := box.Paths(ctx)
	if err != nil {
		return "", err
	}
	return nameAfter(append(paths, lastSaved), time.Now()), nil
}

const nameLayout = "extract-20060102T150405.000000Z.parquet"

// nameAfter names a file for now or, if the clock is behind, for just after the
// latest extract among paths. Of two rows with one key and version, the later
// name wins.
func nameAfter(paths []string, now time.Time) string {
	for _, path := range paths {
		if written, err := time.Parse(nameLayout, path); err == nil && now.Before(written.Add(time.Microsecond)) {
			now = written.Add(time.Microsecond)
		}
	}
	return now.UTC().Format(nameLayout)
}
