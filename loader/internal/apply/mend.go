package apply

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/summary"
	"github.com/orderly/orderly/loader/internal/table"
)

// Scrub deletes the rows on the days, shown or kept, that belong to no file.
func Scrub(ctx context.Context, t table.Table, dates []calendar.Day) error {
	days := stored.NewDays(t)
	if err := days.Load(ctx, dates); err != nil {
		return err
	}
	for _, date := range dates {
		if err := days.View(date, func(day *stored.Day) error { return scrubDay(ctx, t, day) }); err != nil {
			return err
		}
	}
	return nil
}

func scrubDay(ctx context.Context, t table.Table, day *stored.Day) error {
	files, kept := []int64{}, []int{}
	for number, row := range day.Rows {
		switch row.Where {
		case stored.Shown:
			files = append(files, row.Label.File)
		case stored.Kept:
			kept = append(kept, number)
		default:
		}
	}
	slices.Sort(files)
	files = slices.Compact(files)
	var found bool // a delete that finds nothing would fire statement triggers all the same
	err := t.Row(ctx, "has rows of no file", day.Date, files, t.Name).Scan(&found)
	if err == nil && found {
		err = t.Exec(ctx, "scrub table", day.Date, files, t.Name)
	}
	if err != nil || !t.Keeps {
		return err
	}
	return t.Exec(ctx, "scrub kept", day.Date, kept)
}

// Recount makes orderly.days and the summaries agree with the table on the days.
func Recount(ctx context.Context, t table.Table, days []calendar.Day, token string) error {
	gaps, err := table.Structs[table.DayCount](ctx, t, "miscounts", t.Name, days)
	if err != nil {
		return err
	}
	flows := map[calendar.Day]Flow{}
	for _, gap := range gaps {
		flows[gap.Day] = Flow{In: gap.Rows}
	}
	if err := recordDays(ctx, t, flows, token); err != nil {
		return err
	}
	return summary.Rewrite(ctx, t, days)
}
