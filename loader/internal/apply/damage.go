package apply

import (
	"context"
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/partition"
	"github.com/orderly/orderly/loader/internal/table"
)

// Assess takes a suspect month as it now is, and counts its days again. If it
// may have lost rows it is marked damaged, and its files are to be loaded again.
// The caller holds the table's lock.
func Assess(ctx context.Context, t table.Table, s partition.Suspect) (damaged bool, warning string, err error) {
	held, err := table.Column[calendar.Day](ctx, t, "held days of a month", t.Name, s.Start)
	if err != nil {
		return false, "", err
	}
	if err := s.Restore(ctx, t, len(held) > 0); err != nil {
		return false, "", err
	}
	gaps, err := table.Structs[table.DayCount](ctx, t, "miscounts", t.Name, daysOf(s.Start))
	if err != nil {
		return false, "", err
	}
	miscounted := slices.ContainsFunc(gaps, func(gap table.DayCount) bool { return gap.Rows != 0 })
	switch damaged = len(held) > 0 && (miscounted || s.Incident != partition.Rewritten); {
	case damaged:
		warning = fmt.Sprintf("the partition for %s was %s by hand, so the files that have rows in that month are loaded again", s.Start.MonthName(), s.Incident)
		err = Recount(ctx, t, held)
	case miscounted && s.Incident == partition.Made:
		warning = fmt.Sprintf("partition %s was made by hand, with rows that no file gave: they stay, unless `orderly verify --rewrite` removes them", s.Relation)
	}
	if err != nil {
		return false, "", err
	}
	return damaged, warning, t.Exec(ctx, "accept month", t.Name, s.Start, damaged)
}

func daysOf(month calendar.Day) (days []calendar.Day) {
	for day := month; day < month.NextMonth(); day++ {
		days = append(days, day)
	}
	return days
}

// Losses returns how many rows each day of the damaged months still lacks, and
// the days of those that are whole again.
func Losses(ctx context.Context, t table.Table) (losses []table.DayCount, whole []calendar.Day, err error) {
	damaged, err := table.Column[calendar.Day](ctx, t, "damaged months", t.Name)
	if err != nil {
		return nil, nil, err
	}
	for _, month := range damaged {
		lost, err := lossesOn(ctx, t, daysOf(month))
		if err != nil {
			return nil, nil, err
		}
		if losses = append(losses, lost...); len(lost) > 0 {
			continue
		}
		held, err := table.Column[calendar.Day](ctx, t, "held days of a month", t.Name, month)
		if err != nil {
			return nil, nil, err
		}
		if len(held) == 0 {
			held = []calendar.Day{month}
		}
		whole = append(whole, held...)
	}
	return losses, whole, nil
}

func lossesOn(ctx context.Context, t table.Table, dates []calendar.Day) (losses []table.DayCount, err error) {
	counts, err := table.Structs[table.DayCount](ctx, t, "rows by day", dates)
	if err != nil {
		return nil, err
	}
	lacking := map[calendar.Day]int64{}
	for _, count := range counts {
		lacking[count.Day] = -count.Rows
	}
	err = index.EachDay(ctx, t, dates, func(day *index.Day) error {
		if lacks := lacking[day.Date] + day.Visible(); lacks > 0 {
			losses = append(losses, table.DayCount{Day: day.Date, Rows: lacks})
		}
		return nil
	})
	return losses, err
}
