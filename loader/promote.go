package loader

import (
	"context"
	"fmt"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/apply"
	"github.com/orderly/orderly/loader/internal/evidence"
	"github.com/orderly/orderly/loader/internal/months"
	"github.com/orderly/orderly/loader/internal/offer"
	"github.com/orderly/orderly/loader/internal/rank"
	"github.com/orderly/orderly/loader/internal/stage"
)

// Change is what a promotion did to the table.
type Change struct {
	Days      map[calendar.Day]*Flow
	Unchanged int64 // rows of the files that were in the table already, and were not written
	Evidence  Evidence
}

// Flow counts the rows inserted into and deleted from one day.
type Flow = apply.Flow

// Promote replaces the stored rows of some files with those in the stage.
// replaced gives the days that each of these files fed, by id; it includes any
// file that is only to be removed. The caller holds the table's lock.
func (s *Stage) Promote(ctx context.Context, replaced map[int64][]calendar.Day) (Change, error) {
	if len(replaced) == 0 {
		return Change{}, nil
	}
	if err := months.RequireReady(ctx, s.output.Table, calendar.Days(s.output.ByMonth())); err != nil {
		return Change{}, err
	}
	if err := stage.Confirm(ctx, s.output); err != nil {
		return Change{}, err
	}
	offers, err := offer.Record(ctx, s.output, replaced)
	if err != nil {
		return Change{}, fmt.Errorf("record what the files hold: %w", err)
	}
	labels := rank.AnyHolder
	if s.output.Table.AltersRows { // a row's digest may not tell it from another with its label
		labels = rank.DistinctLabels
	}
	difference, err := rank.Work(ctx, offers, labels)
	if err != nil {
		return Change{}, err
	}
	values, err := evidence.CountValues(ctx, s.output.Table, s.watched, calendar.Days(difference.In))
	if err != nil {
		return Change{}, err
	}
	flows, err := apply.Apply(ctx, difference, s.token)
	if err != nil {
		return Change{}, err
	}
	change := Change{Days: map[calendar.Day]*Flow{}, Unchanged: difference.Unchanged, Evidence: offers.Witness.Evidence}
	for day, flow := range flows {
		change.Days[day] = &flow
	}
	change.Evidence.Nulled, err = values.Fewer(ctx)
	return change, err
}
