package apply

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/history"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/partition"
	"github.com/orderly/orderly/loader/internal/rank"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/summary"
	"github.com/orderly/orderly/loader/internal/table"
)

// Scrub deletes the rows on the days, visible or superseded, that the index does not know. It
// spares a row that was only moved to another day by hand, which may be the last copy.
func Scrub(ctx context.Context, t table.Table, dates []calendar.Day) error {
	visible := rank.Deletion{Days: map[calendar.Day]bool{}, Files: map[int64]bool{}, Staying: index.NewSet(t)}
	superseded := rank.Deletion{Days: visible.Days, Files: visible.Files, Staying: index.NewSet(t)}
	for _, date := range dates {
		visible.Days[date] = true
	}
	writtenFor := map[calendar.Day]bool{}
	err := t.Query(ctx, "origins on days", func(f table.Fields) {
		visible.Files[f.Int8(0)] = true
		writtenFor[f.Day(1)] = true
	}, dates)
	if err != nil {
		return err
	}
	err = index.EachDay(ctx, t, calendar.Days(writtenFor), func(day *index.Day) error {
		for i := range day.Rows {
			row := &day.Rows[i]
			if row.Visible > 0 {
				visible.Staying.Add(day, row)
			}
			if row.Superseded() > 0 {
				superseded.Staying.Add(day, row)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	months, err := partition.Attached(ctx, t)
	if err != nil {
		return err
	}
	if err := history.Begin(ctx, t); err != nil { // Recount goes on to reconcile it
		return err
	}
	a := &applier{Difference: &rank.Difference{Staged: &stage.Output{Months: months}}, table: t, flows: Flows{}}
	if err := a.deleteRows(ctx, rank.Table, visible); err != nil {
		return err
	}
	return a.deleteRows(ctx, rank.Superseded, superseded)
}

// Recount makes orderly.days, the history and the summaries agree with the table on the days.
func Recount(ctx context.Context, t table.Table, days []calendar.Day) error {
	if err := RecountDays(ctx, t, days); err != nil {
		return err
	}
	return summary.Rewrite(ctx, t, days)
}

// RecountDays is Recount without the summaries.
func RecountDays(ctx context.Context, t table.Table, days []calendar.Day) error {
	gaps, err := table.Structs[table.DayCount](ctx, t, "miscounts", t.Name, days)
	if err != nil {
		return err
	}
	flows := Flows{}
	for _, gap := range gaps {
		flows[gap.Day] = Flow{In: gap.Rows}
	}
	if err := RecordDays(ctx, t, flows); err != nil {
		return err
	}
	return history.Reconcile(ctx, t, append([]calendar.Day{}, days...))
}
