package apply

import (
	"context"
	"maps"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/table"
)

// putIn attaches the fresh months, and inserts the other rows.
func (a *applier) putIn(ctx context.Context) error {
	for _, m := range calendar.InOrder(a.Staged.Fresh) {
		if a.Surplus.Len() > 0 {
			if err := a.table.On(m.Relation).Exec(ctx, "trim fresh month", a.Surplus.Args()...); err != nil {
				return err
			}
		}
		if err := m.Attach(ctx, a.table); err != nil {
			return err
		}
	}
	maps.Copy(a.Staged.Months, a.Staged.Fresh)
	if a.table.Keyed {
		if err := a.noteKeys(ctx); err != nil {
			return err
		}
	}
	// PostgreSQL builds no index on a table that has triggers waiting to fire.
	if err := a.indexMonths(ctx, func(calendar.Day) bool { return a.table.Triggers }); err != nil {
		return err
	}
	if err := a.insert(ctx); err != nil {
		return err
	}
	filled := map[calendar.Day]bool{}
	for day := range a.flows {
		filled[day.Month()] = true
	}
	return a.indexMonths(ctx, func(start calendar.Day) bool { return filled[start] })
}

func (a *applier) insert(ctx context.Context) error {
	counted := &a.Inserted
	if !a.table.AltersRows { // else a trigger may skip rows, and they have to be counted as they go in
		counted = &table.Lines{}
		for day, rows := range a.In {
			a.book(day, rows, 0)
		}
		if err := a.insertStaged(ctx); err != nil {
			return err
		}
	}
	if counted.Len() == 0 && !a.Moved {
		return nil
	}
	counts, err := table.Structs[table.DayCount](ctx, a.table, "insert and count rows", counted.Args()...)
	for _, count := range counts {
		a.book(count.Day, count.Rows, 0)
	}
	return err
}

func (a *applier) insertStaged(ctx context.Context) error {
	var sent int64
	for _, sum := range a.Staged.ByMonth() {
		sent += sum.Sent
	}
	switch {
	case a.Inserted.Len() == 0:
		return nil
	case a.Inserted.Len() == sent && a.Staged.Dropped.Len() == 0:
		return a.table.Exec(ctx, "insert the whole stage")
	}
	return a.table.Exec(ctx, "insert staged rows", a.Inserted.Args()...)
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

// noteKeys makes the keys that enter the table findable; see months/spans.go.
func (a *applier) noteKeys(ctx context.Context) error {
	t, anyStrays := a.table, false
	for start, sum := range calendar.InOrder(a.Staged.ByMonth()) {
		m := a.Staged.Months[start]
		covered, err := a.Staged.Months.Widen(ctx, t, m, sum.Keys)
		if err == nil && !covered && a.Staged.Fresh[start] != nil {
			err = t.On(m.Relation).Exec(ctx, "list strays of a fresh month")
		}
		if err != nil {
			return err
		}
		anyStrays = anyStrays || !covered
	}
	if anyStrays {
		if err := t.Exec(ctx, "list staged strays", a.Entering.Args(t.Name)...); err != nil {
			return err
		}
	}
	if !a.Moved {
		return nil
	}
	return t.Exec(ctx, "list moved strays") // they have no ordinal
}
