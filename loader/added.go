package loader

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/schema"
	"github.com/orderly/orderly/loader/internal/table"
)

// Added returns the columns that `on_new_column: add` has made so far.
func (t *Table) Added(ctx context.Context, tx pgx.Tx) ([]string, error) {
	if t.cfg.OnNewColumn != config.AddNewColumn {
		return nil, nil
	}
	var layout table.Layout
	named := t.named(tx)
	if err := named.Row(ctx, "layout", named.Name).Scan(&layout); err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return nil, err
	}
	return layout.WithAdded(t.cfg).Added(), nil
}

// Added returns the columns that had been added when the batch began. Its files are read with those columns.
func (s *Stage) Added() []string { return s.output.Table.Config.Added() }

// AddColumns adds columns under `on_new_column: add`, or gives some better names. A rehearsal leaves the table as
// it is, and from here on stages the columns without storing them. The caller holds the table's lock.
func (t *Table) AddColumns(ctx context.Context, tx pgx.Tx, names []string) (warnings []string, err error) {
	open, err := table.Open(ctx, tx, t.cfg, t.rehearsal)
	if err != nil {
		return nil, err
	}
	if !t.rehearsal {
		return schema.Add(ctx, open, names)
	}
	t.cfg = t.cfg.WithAdded(decode.MergeNames(open.Config.Added(), names))
	return nil, nil
}
