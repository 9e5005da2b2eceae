package loader

import (
	"context"
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/apply"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/partition"
	"github.com/orderly/orderly/loader/internal/restage"
	"github.com/orderly/orderly/loader/internal/schema"
	"github.com/orderly/orderly/loader/internal/table"
)

// Retire takes all that is stored of the days before the given one out of the database, but for the summaries. A
// row that may be keeping a later one out of the table leaves behind what an erased row does, and so goes on
// competing. The caller holds the table's lock.
func (t *Table) Retire(ctx context.Context, tx pgx.Tx, before calendar.Day, newOrigin NewOrigin) (Change, error) {
	s, err := t.Stage(ctx, tx)
	if err != nil {
		return Change{}, err
	}
	open := s.output.Table
	if err := partition.Lock(ctx, open); err != nil {
		return Change{}, err
	}
	if err := stageRemains(ctx, restage.Output{Output: s.output, NewOrigin: newOrigin}, before); err != nil {
		return Change{}, err
	}
	change, err := wipe(ctx, open, before)
	if err != nil {
		return Change{}, err
	}
	promoted, err := s.Promote(ctx, withdrawalOf(s.output), nil)
	change.Add(promoted.Change)
	return change, err
}

// stageRemains stages, as dropped rows, what is to remain of the retiring rows that may be keeping later ones out
// of the table.
func stageRemains(ctx context.Context, output restage.Output, before calendar.Day) error {
	t := output.Table
	if !t.Keyed {
		return nil
	}
	bounded := t.With(table.Parts{From: table.Literal(before.String()), To: partition.Bound(t.Config, before)})
	if err := bounded.Exec(ctx, "list contested keys"); err != nil {
		return err
	}
	days, err := table.Column[calendar.Day](ctx, t, "days of contested keys")
	if err != nil {
		return err
	}
	search := restage.Search{Where: bounded.SQL("_is contested"), Flag: bounded.SQL("_is visible later")}
	err = index.EachDay(ctx, t, days, func(stored *index.Day) error {
		day, err := restage.Load(ctx, t, stored, search)
		if err != nil {
			return err
		}
		// One that was replaced must not come to beat a row that is visible.
		maps.DeleteFunc(day.Found, func(number int32, rows []*restage.Row) bool {
			isVisibleLater := rows[0].Flagged
			return day.Rows[number].Replaced && isVisibleLater
		})
		day.Narrow()
		return day.Stage(ctx, output, func(file *index.File, _ int64, row *restage.Row) *restage.Row {
			return row.Remains(t.Config.SourceOf(file.Path))
		})
	})
	if err != nil {
		return err
	}
	return t.Exec(ctx, "end retiring")
}

// wipe deletes the rows, the index and the months of the days before the given one.
func wipe(ctx context.Context, open table.Table, before calendar.Day) (Change, error) {
	change := apply.NoChange()
	dates, err := table.Column[calendar.Day](ctx, open, "days to retire", open.Name, before)
	if err != nil {
		return change, err
	}
	rows, err := open.RecordedRows(ctx)
	if err != nil {
		return change, err
	}
	days := index.NewDays(open)
	if err := days.Load(ctx, dates); err != nil {
		return change, err
	}
	for _, date := range dates {
		days.Put(index.NewDay(date))
		change.Days.Add(Flows{date: {Out: rows[date]}})
	}
	if change.Origins, err = days.Save(ctx); err != nil {
		return change, err
	}
	if err := open.Exec(ctx, "retire records", open.Name, before); err != nil {
		return change, err
	}
	if err := apply.RecordDays(ctx, open, change.Days); err != nil {
		return change, err
	}
	return change, schema.RemoveMonths(ctx, open, before)
}

// RetiredBefore returns the first day that was not retired when the batch began, or nil if none was.
func (s *Stage) RetiredBefore() *calendar.Day { return s.output.Table.RetiredBefore }

// PruneHistory takes out what is older than `history`. The caller holds the table's lock.
func (t *Table) PruneHistory(ctx context.Context, tx pgx.Tx) error {
	named := t.named(tx)
	return named.Exec(ctx, "prune history", named.Name, t.cfg.History)
}
