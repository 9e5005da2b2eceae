package loader

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/evidence"
)

type (
	// Evidence is what a batch did that may put its content in doubt.
	Evidence = evidence.Evidence
	// Orders says what became of some rows.
	Orders = evidence.Orders
	// Contest is a pair of files between whose differing rows no version decided.
	Contest = evidence.Contest
	// Sample counts the orders of a contest.
	Sample = evidence.Sample
)

// What may decide a contest.
const (
	ByPlace       = evidence.Place
	ByNullVersion = evidence.NullVersion
)

// Watch has Promote find out whether the table loses values in the columns.
func (s *Stage) Watch(columns []string) { s.watched = columns }

// HasUniqueColumn reports whether some column tells apart all the rows of the files, once they are promoted.
func (s *Stage) HasUniqueColumn(ctx context.Context, files []int64, days []calendar.Day) (bool, error) {
	return evidence.HasUniqueColumn(ctx, s.output.Table, files, days)
}
