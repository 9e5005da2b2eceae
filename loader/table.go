// Package loader owns the table: its definition, the temp output of a batch,
// the checks on it, and its promotion.
//
// A batch goes through a Stage: Copy, Check, MakeRoom, Promote. The stage
// works in the caller's transaction and never commits it. The package is part
// of how orderly works; programs that embed orderly need only package ingest.
//
// The work is done in the packages beneath, one for each step: stage, offer,
// rank and apply. Their SQL is in sql/statements/loader.
package loader

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/apply"
	"github.com/orderly/orderly/loader/internal/partition"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// Table is one run's handle on a table.
type Table struct {
	cfg       *config.Table
	declared  *config.Table // cfg, but with the new names even in a rehearsal; see Rename
	rehearsal bool
	cutter    stage.Cutter
}

// New returns a handle on the table. In a rehearsal the caller will roll back,
// so whatever would block readers or take long to no purpose is left out.
func New(cfg *config.Table, rehearsal bool) *Table {
	return &Table{cfg: cfg, declared: cfg, rehearsal: rehearsal}
}

// named returns the table by its name alone, whether or not it exists.
func (t *Table) named(tx pgx.Tx) table.Table { return table.New(tx, t.cfg, t.cfg.Name) }

// Settle records the months as settled if the table has no reader just now. A run ends with that. Otherwise the
// months that it attached with their rows would keep the next run waiting for readers who came long after them.
func (t *Table) Settle(ctx context.Context, tx pgx.Tx) error {
	_, err := partition.Settle(ctx, t.named(tx), nil)
	return err
}

// Scrub deletes the rows on the days that the index does not know. The caller
// holds the table's lock, and calls Recount afterwards.
func (t *Table) Scrub(ctx context.Context, tx pgx.Tx, days []calendar.Day) error {
	open, err := table.Open(ctx, tx, t.cfg, t.rehearsal)
	if err != nil {
		return err
	}
	return apply.Scrub(ctx, open, days)
}

// Recount makes orderly.days and the summaries agree with the table on the
// days. The caller holds the table's lock.
func (t *Table) Recount(ctx context.Context, tx pgx.Tx, days []calendar.Day) error {
	open, err := table.Open(ctx, tx, t.cfg, t.rehearsal)
	if err != nil {
		return err
	}
	return apply.Recount(ctx, open, days)
}
