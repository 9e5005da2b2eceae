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
	public   []pgparquet.Column // the file's columns that a stored column reads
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
// does not delay its vacuum.
func readSource(ctx context.Context, table *config.Table, last state, full bool) (*reading, error) {
	source, err := pg.Connect(ctx, table.Extract.Database, 1)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	s := &snapshot{table: table}
	if table.Extract.History == "" {
		if s.horizon, err = readHorizon(ctx, source); err != nil {
			return nil, err
		}
	}
	begin := fmt.Sprintf(beginSnapshot, pg.StallTimeout().Milliseconds())
	if s.tx, err = source.BeginTx(ctx, pgx.TxOptions{BeginQuery: begin}); err != nil {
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

// read exports the rows from where start leaves off, unless an earlier extract has
// exported just those. last is the saved state, which stays if there is no row to export.
func (s *snapshot) read(ctx context.Context, start, last state) (*reading, error) {
	next, err := s.stateAfter(ctx, start)
	if err != nil {
		return nil, err
	}
	found := &reading{public: s.public, next: next, warnings: s.horizon.warnings}
	if idle, err := s.isIdle(ctx, start, next); err != nil || idle {
		return found, err
	}
	if found.file, err = pgparquet.Export(ctx, s.tx, s.columns, s.rowsIn(s.windowAfter(start))); err != nil {
		return nil, err
	}
	if found.file.Rows == 0 {
		found.close()
		found.next = last
	}
	return found, nil
}

// stateAfter returns the state to save once the rows after start are exported.
func (s *snapshot) stateAfter(ctx context.Context, start state) (state, error) {
	greatest, err := s.greatest(ctx, s.windowAfter(start))
	if err != nil {
		return state{}, err
	}
	next := start
	next.Settings = s.settings
	next.OpenSince = s.horizon.openSince(start.OpenSince)
	if greatest != nil && (next.LastValue == nil || greatest.After(*next.LastValue)) {
		next.LastValue = greatest
	}
	next.Overlap, err = s.digest(ctx, s.windowAfter(next))
	return next, err
}

// isIdle reports whether the window after start has the same rows as at the last extract.
func (s *snapshot) isIdle(ctx context.Context, start, next state) (bool, error) {
	if start.Overlap == "" {
		return false, nil
	}
	window := s.windowAfter(start)
	if window == s.windowAfter(next) { // its digest has just been computed
		return next.Overlap == start.Overlap, nil
	}
	present, err := s.digest(ctx, window)
	return present == start.Overlap, err
}
