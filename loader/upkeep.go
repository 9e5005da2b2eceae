package loader

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/apply"
	"github.com/orderly/orderly/loader/internal/edits"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/partition"
	"github.com/orderly/orderly/loader/internal/table"
)

// Lock takes the table's lock. The methods here call it only if they find something to do.
type Lock func() error

// alreadyLocked is the Lock of a caller that has the table's lock.
func alreadyLocked() error { return nil }

// CheckMonths takes over the partitions that were made, replaced, truncated or dropped by hand, and
// returns the months whose files must be loaded again. It also finds the rows that were written by hand.
func (t *Table) CheckMonths(ctx context.Context, tx pgx.Tx, lock Lock) (emptied []calendar.Day, warnings []string, err error) {
	suspects, warnings, err := partition.Suspects(ctx, t.named(tx))
	if err != nil {
		return nil, nil, err
	}
	suspicions, err := edits.Suspect(ctx, t.named(tx))
	if err != nil || len(suspects)+len(suspicions) == 0 {
		return nil, warnings, err
	}

	open, err := t.openToReview(ctx, tx, lock)
	if err != nil {
		return nil, nil, err
	}
	if suspects, warnings, err = partition.Suspects(ctx, open); err != nil { // another worker may have been first
		return nil, nil, err
	}
	if suspicions, err = edits.Suspect(ctx, open); err != nil {
		return nil, nil, err
	}
	for _, suspect := range suspects {
		warning, err := apply.Assess(ctx, open, suspect)
		if err != nil {
			return nil, nil, err
		}
		if warning != "" {
			emptied = append(emptied, suspect.Start)
			warnings = append(warnings, warning)
		}
		suspicions.RaiseMonth(suspect.Start, edits.OfUnseen(open))
	}
	_, err = edits.Review(ctx, open, suspicions)
	return emptied, warnings, err
}

// Edits returns the days on which the table differs from what orderly wrote. It also looks for missing rows on some others.
func (t *Table) Edits(ctx context.Context, tx pgx.Tx, lock Lock, others []calendar.Day) (Edits, error) {
	standing, err := edits.Standing(ctx, t.named(tx))
	if err != nil {
		return nil, err
	}
	suspicions, err := edits.Suspect(ctx, t.named(tx))
	if err != nil || len(standing)+len(suspicions)+len(others) == 0 {
		return nil, err
	}

	open, err := t.openToReview(ctx, tx, lock)
	if err != nil {
		return nil, err
	}
	if suspicions, err = edits.Suspect(ctx, open); err != nil {
		return nil, err
	}
	for _, day := range others {
		suspicions.Raise(day, edits.Presence)
	}
	return edits.Review(ctx, open, suspicions)
}

// ReviewReturned looks for edits on the days on which former contents count again. Some of their rows may have
// been changed by hand before they were replaced. The caller holds the table's lock.
func (t *Table) ReviewReturned(ctx context.Context, tx pgx.Tx, days []calendar.Day) error {
	var edited []calendar.Day
	err := index.EachDay(ctx, t.named(tx), days, func(day *index.Day) error {
		if slices.ContainsFunc(day.Rows, func(row index.Row) bool { return row.Edit == index.Edited }) {
			edited = append(edited, day.Date)
		}
		return nil
	})
	if err == nil && len(edited) > 0 {
		_, err = t.Edits(ctx, tx, alreadyLocked, edited)
	}
	return err
}

// GiveUp takes the table as it is where Edits has just found it to differ, and returns what that found.
func (t *Table) GiveUp(ctx context.Context, tx pgx.Tx, lock Lock) (Edits, error) {
	open, err := t.openToReview(ctx, tx, lock)
	if err != nil {
		return nil, err
	}
	return edits.GiveUp(ctx, open)
}

// Excuse accepts the rows that do not match their digests through no fault of anyone's, as after an upgrade. Only
// missing rows then count as edited. The caller holds the table's lock.
func (t *Table) Excuse(ctx context.Context, tx pgx.Tx) error {
	open, err := t.openToReview(ctx, tx, alreadyLocked)
	if err != nil {
		return err
	}
	months, err := partition.Attached(ctx, open)
	if err != nil {
		return err
	}
	suspicions := edits.Suspicions{}
	for start := range months {
		suspicions.RaiseMonth(start, edits.Presence)
	}
	_, err = edits.Review(ctx, open, suspicions)
	return err
}

// openToReview opens the table with the columns that it has, which in a rehearsal may not be the declared ones.
func (t *Table) openToReview(ctx context.Context, tx pgx.Tx, lock Lock) (table.Table, error) {
	if err := lock(); err != nil {
		return table.Table{}, err
	}
	_, layout, err := t.recorded(ctx, tx)
	if err != nil {
		return table.Table{}, err
	}
	cfg := t.cfg
	if t.rehearsal {
		cfg = layout.Settings(cfg)
	}
	open, err := table.Open(ctx, tx, cfg, t.rehearsal)
	if err != nil {
		return open, err
	}
	return open, partition.Lock(ctx, open)
}

// DropUnusedMonths drops the months that are empty, or that a crash has left unattached, unless anyone is using
// the table.
func (t *Table) DropUnusedMonths(ctx context.Context, db pg.Beginner) error {
	return partition.DropUnused(ctx, t.named(nil), db)
}
