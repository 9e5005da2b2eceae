package apply

import (
	"context"
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/partition"
	"github.com/orderly/orderly/loader/internal/table"
)

// Assess takes a suspect month's partition as it now is. It returns a warning if the month
// may have lost its rows, and its files are then to be loaded again. The caller holds the table's lock.
func Assess(ctx context.Context, t table.Table, s partition.Suspect) (warning string, err error) {
	stored, err := table.Column[calendar.Day](ctx, t, "stored days of a month", t.Name, s.Start)
	if err != nil {
		return "", err
	}
	if err := s.Restore(ctx, t, len(stored) > 0); err != nil {
		return "", err
	}
	gaps, err := table.Structs[table.DayCount](ctx, t, "miscounts", t.Name, s.Start.DaysOfMonth())
	if err != nil {
		return "", err
	}
	isMiscounted := slices.ContainsFunc(gaps, func(gap table.DayCount) bool { return gap.Rows != 0 })
	if len(stored) > 0 && (isMiscounted || s.Incident != partition.Rewritten) {
		warning = fmt.Sprintf("the partition for %s was %s by hand, so the files that have rows in that month are loaded again", s.Start.MonthName(), s.Incident)
		if t.Plain {
			warning = fmt.Sprintf("the table was %s by hand, so its files are loaded again", s.Incident)
		}
	}
	return warning, t.Exec(ctx, "accept month", t.Name, s.Start)
}
