package loader

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/apply"
	"github.com/orderly/orderly/loader/internal/partition"
	"github.com/orderly/orderly/loader/internal/table"
)

// CheckMonths takes over the partitions that were made, replaced, truncated or
// dropped by hand, and returns the months whose files must be loaded again. Only
// if there is such a partition does it call lock, which takes the table's lock.
func (t *Table) CheckMonths(ctx context.Context, tx pgx.Tx, lock func() error) (damaged []calendar.Day, warnings []string, err error) {
	suspects, warnings, err := partition.Suspects(ctx, t.named(tx))
	if err != nil || len(suspects) == 0 {
		return nil, warnings, err
	}
	if err := lock(); err != nil {
		return nil, nil, err
	}
	open, err := table.Open(ctx, tx, t.cfg, t.rehearsal)
	if err != nil {
		return nil, nil, err
	}
	if err := partition.Lock(ctx, open); err != nil {
		return nil, nil, err
	}
	if suspects, warnings, err = partition.Suspects(ctx, open); err != nil { // another worker may have been first
		return nil, nil, err
	}
	for _, suspect := range suspects {
		lostRows, warning, err := apply.Assess(ctx, open, suspect)
		if err != nil {
			return nil, nil, err
		}
		if lostRows {
			damaged = append(damaged, suspect.Start)
		}
		if warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return damaged, warnings, nil
}

// Losses returns the days of damaged months that still lack rows, and the days
// of those that no longer do. Recount has a month count as whole again.
func (t *Table) Losses(ctx context.Context, tx pgx.Tx) (losses []Difference, whole []calendar.Day, err error) {
	lacking, whole, err := apply.Losses(ctx, t.named(tx))
	for _, day := range lacking {
		losses = append(losses, Difference{Table: t.cfg.Name.String(), Day: day.Day, Missing: day.Rows})
	}
	return losses, whole, err
}

// DropUnusedMonths drops those that are empty, or that a crash has left unattached, unless anyone is using the table.
func (t *Table) DropUnusedMonths(ctx context.Context, db pg.Beginner) error {
	return partition.DropUnused(ctx, t.named(nil), db)
}
