package apply

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/history"
	"github.com/orderly/orderly/loader/internal/rank"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// putIn attaches the fresh months, and inserts the superseded rows that return and all that is left in the stage.
func (a *applier) putIn(ctx context.Context) error {
	sums := a.Staged.ByMonth()
	staged, err := a.attachFresh(ctx, sums)
	if err != nil {
		return err
	}
	if err := a.noteKeys(ctx, sums); err != nil {
		return err
	}
	// PostgreSQL builds no index on a table that has triggers waiting to fire.
	if err := a.indexMonths(ctx, func(calendar.Day) bool { return a.table.Triggers }); err != nil {
		return err
	}
	if err := a.move(ctx, func(route rank.Route) bool { return route.To == rank.Table }); err != nil {
		return err
	}
	if err := a.deleteRows(ctx, rank.Superseded, a.SupersededDeletion); err != nil {
		return err
	}
	if a.exchange != nil {
		return a.exchangeRows(ctx)
	}
	if err := a.insert(ctx, staged); err != nil {
		return err
	}
	filled := map[calendar.Day]bool{}
	for day := range a.flows {
		filled[day.Month()] = true
	}
	return a.indexMonths(ctx, func(start calendar.Day) bool { return filled[start] })
}

// attachFresh attaches the fresh months that have good rows, as far as it may. It returns
// the relations whose rows have yet to be inserted: the stage, and the other such months.
func (a *applier) attachFresh(ctx context.Context, sums map[calendar.Day]*stage.FileDay) ([]string, error) {
	staged := []string{a.table.Stage}
	for start, m := range calendar.InOrder(a.Staged.Fresh.Months) {
		if sums[start] == nil {
			continue
		}
		if !a.Staged.Fresh.Attaches(start) {
			staged = append(staged, m.Relation)
			continue
		}
		if err := m.Attach(ctx, a.table); err != nil {
			return nil, err
		}
		a.Staged.Months[start] = m
		if err := history.Open(ctx, a.table, m.Relation); err != nil {
			return nil, err
		}
	}
	return staged, nil
}

func (a *applier) insert(ctx context.Context, staged []string) error {
	t := a.table.With(table.Parts{Relations: staged})
	expected := Flows{}
	for day, rows := range a.Inserted {
		expected.book(day, rows, 0)
	}
	if len(expected) == 0 {
		return nil
	}
	if !t.AltersRows {
		a.flows.Add(expected)
		return t.Exec(ctx, "insert rows")
	}
	counts, err := table.Structs[table.DayCount](ctx, t, "insert and count rows") // as a trigger may skip some
	for _, count := range counts {
		a.flows.book(count.Day, count.Rows, 0)
	}
	return err
}

// indexMonths indexes those of the months that were attached without indexes.
func (a *applier) indexMonths(ctx context.Context, wanted func(start calendar.Day) bool) error {
	for start, m := range calendar.InOrder(a.Staged.Months) {
		if m.Indexed || !wanted(start) {
			continue
		}
		if err := m.Index(ctx, a.table); err != nil {
			return err
		}
		if err := a.table.Exec(ctx, "record indexes", a.table.Name, start); err != nil {
			return err
		}
	}
	return nil
}

// noteKeys makes the staged keys findable; see partition/keyrange.go.
func (a *applier) noteKeys(ctx context.Context, sums map[calendar.Day]*stage.FileDay) error {
	t := a.table
	if !t.Keyed {
		return nil
	}
	allInRange := true
	for start, sum := range calendar.InOrder(sums) {
		inRange, err := a.Staged.Months.Widen(ctx, t, a.Staged.Months[start], sum.Keys)
		if err != nil {
			return err
		}
		if inRange {
			continue
		}
		allInRange = false
		if fresh := a.Staged.Fresh.Months[start]; fresh != nil {
			if err := t.On(fresh.Relation).Exec(ctx, "list keys of a fresh month"); err != nil {
				return err
			}
		}
	}
	if allInRange {
		return nil
	}
	return t.Exec(ctx, "list staged keys that are out of range", t.Name)
}
