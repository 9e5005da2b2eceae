package extract

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/export/pgparquet"
	"github.com/orderly/orderly/internal/pg"
)

// beginSnapshot also fixes how values are spelled as text.
const beginSnapshot = `
	begin isolation level repeatable read, read only;
	set local lock_timeout = %d;
	set local timezone = 'UTC';
	set local datestyle = 'ISO';
	set local intervalstyle = 'iso_8601';
	set local extra_float_digits = 1`

// reading is what one snapshot of the source gave.
type reading struct {
	file     *pgparquet.File    // nil if nothing has changed
	public   []pgparquet.Column // those of its columns that stored ones read
	next     state              // to save once the file is in place
	warnings []string
}

func (r *reading) close() {
	if r.file != nil {
		_ = r.file.Close() // it has no name, so nothing can be lost
		r.file = nil
	}
}

// snapshot is the live table at one moment.
type snapshot struct {
	tx      pgx.Tx
	table   *config.Table
	horizon horizon
	shape
}

// readSource lets go of the source before it returns, so that a slow upload
// does not hold back its vacuum.
func readSource(ctx context.Context, table *config.Table, last state, full bool) (*reading, error) {
	source, err := pg.Connect(ctx, table.Extract.Database, 1)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	s := &snapshot{table: table}
	if table.Extract.History == "" {
		if s.horizon, err = lookAhead(ctx, source); err != nil {
			return nil, err
		}
	}
	if s.tx, err = source.BeginTx(ctx, pgx.TxOptions{BeginQuery: fmt.Sprintf(beginSnapshot, pg.Patience().Milliseconds())}); err != nil {
		return nil, err
	}
	defer func() { _ = s.tx.Rollback(ctx) }() // it only read
	if s.shape, err = shapeOf(ctx, s.tx, table); err != nil {
		return nil, err
	}
	if table.Extract.History != "" {
		return pg.AllRows(ctx, s.tx, func() (*reading, error) { return s.readHistory(ctx) })
	}
	start := last
	if full || last.Settings != s.settings {
		start = state{LastFile: last.LastFile}
	}
	return pg.AllRows(ctx, s.tx, func() (*reading, error) { return s.read(ctx, start, last) })
}

// read exports the rows from where start leaves off, unless they are the ones
// that it has already seen.
func (s *snapshot) read(ctx context.Context, start, last state) (*reading, error) {
	window := s.windowAfter(start)
	greatest, err := s.greatest(ctx, window)
	if err != nil {
		return nil, err
	}
	found := &reading{public: s.public, next: start, warnings: s.horizon.warnings}
	next := &found.next
	next.Settings, next.OpenSince = s.settings, s.horizon.openSince(start.OpenSince)
	if greatest != nil && (next.LastValue == nil || greatest.After(*next.LastValue)) {
		next.LastValue = greatest
	}
	if next.Overlap, err = s.digest(ctx, s.windowAfter(*next)); err != nil {
		return nil, err
	}

	if start.Overlap != "" {
		present := next.Overlap
		if window != s.windowAfter(*next) {
			present, err = s.digest(ctx, window)
		}
		if err != nil || present == start.Overlap {
			return found, err
		}
	}
	if found.file, err = pgparquet.Export(ctx, s.tx, s.columns, s.rowsIn(window)); err != nil {
		return nil, err
	}
	if found.file.Rows == 0 {
		found.close()
		found.next = last
	}
	return found, nil
}
