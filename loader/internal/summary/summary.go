// Package summary keeps each of a table's summaries equal to its query, day by day.
package summary

import (
	"context"
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/partition"
	"github.com/orderly/orderly/loader/internal/table"
)

// For readies a statement about a summary. name is the relation that stores the summary, and rows the one that its
// query reads.
func For(t table.Table, summary config.Summary, name config.Name, rows string) table.Table {
	return t.With(table.Parts{Name: name.Quoted(), Rows: rows, Query: unqualified(summary.SQL, t.Config.Name)})
}

// Rewrite deletes the days from every summary and inserts them again. It leaves those that are retired.
func Rewrite(ctx context.Context, t table.Table, days []calendar.Day) error {
	days = slices.DeleteFunc(slices.Clone(days), t.IsRetired)
	if t.Hidden || len(days) == 0 {
		return nil
	}
	for _, summary := range t.Config.Summaries {
		if err := For(t, summary, summary.Name, "").Exec(ctx, "clear summary", days); err != nil {
			return fmt.Errorf("summary %s: %w", summary.Name, err)
		}
		if err := Fill(ctx, t, summary, summary.Name, days); err != nil {
			return err
		}
	}
	return nil
}

// Fill inserts the summary of the days, or of all if days is nil.
func Fill(ctx context.Context, t table.Table, summary config.Summary, into config.Name, days []calendar.Day) error {
	days, err := table.Column[calendar.Day](ctx, t, "days with rows", t.Name, days)
	if err != nil {
		return err
	}
	attached, err := partition.Attached(ctx, t)
	if err != nil {
		return err
	}
	for start, days := range calendar.ByMonth(days) {
		if attached[start] == nil {
			continue // the user has detached it
		}
		var hasOtherDay bool
		if err := For(t, summary, into, attached[start].Rows(t)).Row(ctx, "fill summary", days).Scan(&hasOtherDay); err != nil {
			return fmt.Errorf("summary %s: %w", summary.Name, err)
		}
		if hasOtherDay {
			return summary.At.Errorf("summary %s returns a day other than that of the rows it read: use `_day as day`", summary.Name)
		}
	}
	return nil
}
