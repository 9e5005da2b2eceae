package loader

import (
	"context"
	"fmt"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/apply"
	"github.com/orderly/orderly/loader/internal/audit"
	"github.com/orderly/orderly/loader/internal/evidence"
	"github.com/orderly/orderly/loader/internal/offer"
	"github.com/orderly/orderly/loader/internal/partition"
	"github.com/orderly/orderly/loader/internal/rank"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// Promotion is what a batch did to the table.
type Promotion struct {
	Change
	Unchanged int64 // rows of the files that were in the table already, and were not written
	Evidence  Evidence
}

// Promote withdraws the rows of some files, and stores those in the stage. It finds out whether
// the table loses values in the watched columns. The caller holds the table's lock.
func (s *Stage) Promote(ctx context.Context, withdrawal Withdrawal, watched []string) (p Promotion, err error) {
	o := s.output
	if len(withdrawal.Files)+len(withdrawal.Formers)+len(o.Files) == 0 {
		return Promotion{Change: apply.NoChange()}, o.Fresh.DropRest(ctx)
	}
	if err := stage.Confirm(ctx, o); err != nil {
		return p, err
	}
	offers, err := offer.Record(ctx, o, withdrawal)
	if err != nil {
		return p, fmt.Errorf("record what the files contain: %w", err)
	}
	difference, err := rank.Work(ctx, offers)
	if err != nil {
		return p, err
	}
	values, err := evidence.CountValues(ctx, o.Table, watched, calendar.Days(difference.Inserted))
	if err != nil {
		return p, err
	}
	if p.Change, err = apply.Apply(ctx, difference); err != nil {
		return p, err
	}
	p.Unchanged = difference.Unchanged
	p.Evidence = offers.Witness.Evidence
	if p.Evidence.Nulled, err = values.Fewer(ctx); err != nil {
		return p, err
	}
	return p, o.Fresh.DropRest(ctx)
}

// HasUniqueColumn reports whether some column tells apart all the rows of the files, once they are promoted.
func (s *Stage) HasUniqueColumn(ctx context.Context, files []int64, days []calendar.Day) (bool, error) {
	return evidence.HasUniqueColumn(ctx, s.output.Table, files, days)
}

// Audit takes the place of Promote, and only reports how the table, its summaries and the superseded rows differ
// from the files. Every Source must be Cleared, and every other file that is stored must be withdrawn. A file that
// cannot be read is regrouped, so that its stored rows stand in for it.
func (s *Stage) Audit(ctx context.Context, withdrawal Withdrawal) (differences []Difference, err error) {
	o := s.output
	if err := o.Table.With(table.Parts{Name: table.Literal(o.Table.Name)}).Exec(ctx, "begin audit"); err != nil {
		return nil, err
	}
	o.Table = o.Table.ForAudit()
	if o.Months, err = partition.Attached(ctx, o.Table); err != nil {
		return nil, err
	}
	offers, err := offer.Record(ctx, o, withdrawal)
	if err != nil {
		return nil, err
	}
	if _, err := rank.Work(ctx, offers); err != nil {
		return nil, err
	}
	if err := o.Table.Exec(ctx, "any joins"); err != nil {
		return nil, err
	}
	return audit.Compare(ctx, offers)
}
