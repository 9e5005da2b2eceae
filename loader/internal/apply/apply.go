// Package apply is the step that carries a difference out: it deletes and
// inserts rows, and brings the days and the summaries in line.
package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/rank"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/summary"
	"github.com/orderly/orderly/loader/internal/table"
)

// Flow counts the rows inserted into and deleted from one day.
type Flow struct{ In, Out int64 }

type applier struct {
	*rank.Difference
	table table.Table
	flows map[calendar.Day]Flow
}

// Apply writes the difference, and returns what that did to each day. token stands for the run. The caller holds the table's lock.
func Apply(ctx context.Context, d *rank.Difference, token string) (map[calendar.Day]Flow, error) {
	a := &applier{Difference: d, table: d.Staged.Table, flows: map[calendar.Day]Flow{}}
	if err := a.takeOut(ctx); err != nil {
		return nil, explain(a.table, err)
	}
	if err := a.putIn(ctx); err != nil {
		return nil, fmt.Errorf("insert the new rows: %w", err)
	}
	if err := a.protectReaders(); err != nil {
		return nil, err
	}
	if err := d.Days.Save(ctx); err != nil {
		return nil, err
	}
	err := recordDays(ctx, a.table, a.flows, token)
	if err == nil {
		err = a.table.Exec(ctx, "any joins")
	}
	if err != nil {
		return nil, err
	}
	return a.flows, summary.Rewrite(ctx, a.table, calendar.Days(a.flows))
}

// explain gives the remedy if a publication keeps rows from being deleted.
func explain(t table.Table, err error) error {
	switch message := pg.Message(err); {
	case pg.Code(err) == pgerrcode.ObjectNotInPrerequisiteState && strings.Contains(message, "replica identity"):
		return config.Errorf("%s: a sync by the owner of that table sets one, unless it is a dry run", message)
	case pg.Code(err) == pgerrcode.InvalidColumnReference:
		return config.Errorf("%s Give %[2]s a primary key, or a unique index for `alter table %[2]s replica identity using index`, "+
			"that has every column of the publication's row filter and none outside its column list", message, t.Name)
	}
	return fmt.Errorf("delete the old rows: %w", err)
}

func (a *applier) book(day calendar.Day, in, out int64) {
	if in != 0 || out != 0 {
		a.flows[day] = Flow{a.flows[day].In + in, a.flows[day].Out + out}
	}
}

// routes are all that there are. No label may change while rows are still to be found by theirs.
var routes = []rank.Route{
	{From: stored.Kept},
	{From: stored.Kept, ByLabel: true},
	{From: stored.Staged, ByLabel: true},
	{From: stored.Shown},
	{From: stored.Shown, ByLabel: true},
	{From: stored.Shown, ByLabel: true, Relabels: true},
	{From: stored.Shown, Relabels: true},
}

// takeOut carries out the moves, and then the sweeps.
func (a *applier) takeOut(ctx context.Context) error {
	for _, route := range routes {
		if days := a.Routes[route]; len(days) > 0 {
			if err := a.move(ctx, route, days); err != nil {
				return err
			}
		}
	}
	for start, days := range calendar.ByMonth(calendar.Days(a.Swept)) {
		var on []calendar.Day
		var files []int64
		for _, day := range days {
			on, files = append(on, slices.Repeat([]calendar.Day{day}, len(a.Swept[day]))...), append(files, a.Swept[day]...)
		}
		if m := a.Staged.Months[start]; m != nil {
			if err := a.sweep(ctx, m.Through(a.table, table.Parts{}), on, files); err != nil {
				return err
			}
		}
	}
	return nil
}

// sweep deletes the rows that each file has on its day. It may have none left,
// and a statement trigger would fire all the same.
func (a *applier) sweep(ctx context.Context, month table.Table, days []calendar.Day, files []int64) error {
	if a.table.Triggers {
		var found bool
		if err := month.Row(ctx, "has rows of files", days, files).Scan(&found); err != nil || !found {
			return err
		}
	}
	return a.delete(ctx, month, "delete rows of files", days, files)
}

// delete runs a statement that deletes rows from the table, and books them.
func (a *applier) delete(ctx context.Context, t table.Table, statement string, args ...any) error {
	counts, err := table.Structs[table.DayCount](ctx, t, statement, args...)
	for _, count := range counts {
		a.book(count.Day, 0, count.Rows)
	}
	return err
}

func (a *applier) move(ctx context.Context, route rank.Route, days []calendar.Day) error {
	from := func(relation string) table.Table {
		return a.table.With(table.Parts{Rows: relation, ByLabel: route.ByLabel, InStage: route.From == stored.Staged, ByNumber: route.ByLabel && route.From == stored.Kept})
	}
	where := route.From.String()
	switch route.From {
	case stored.Kept:
		return from(a.table.Kept).Exec(ctx, "take rows out", where, days)
	case stored.Staged:
		if err := from(a.table.Stage).Exec(ctx, "take rows out", where, days); err != nil {
			return err
		}
	default:
	}
	for start, days := range calendar.ByMonth(days) {
		var err error
		switch fresh, attached := a.Staged.Fresh[start], a.Staged.Months[start]; {
		case route.From == stored.Staged && fresh != nil:
			err = from(fresh.Relation).Exec(ctx, "take rows out", where, days)
		case route.From == stored.Staged || attached == nil:
		case route.Relabels:
			err = attached.Through(a.table, table.Parts{ByLabel: route.ByLabel}).Exec(ctx, "relabel rows", where, days)
		default:
			err = a.delete(ctx, attached.Through(a.table, table.Parts{ByLabel: route.ByLabel}), "take rows out", where, days)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// protectReaders fails if some reader could see a part of the batch.
func (a *applier) protectReaders() error {
	staged := a.Staged
	var deletes, inSight, outOfSight bool
	for day, flow := range a.flows {
		deletes = deletes || flow.Out > 0
		if m := staged.Months[day.Month()]; flow.In > 0 && m != nil {
			known := m.Settled || slices.Contains(staged.Settling.Settled, m.Start)
			inSight, outOfSight = inSight || known, outOfSight || !known
		}
	}
	switch {
	case !outOfSight || a.table.Hidden:
		return nil
	case !deletes && (!inSight || staged.First != nil):
		return nil // a reader sees none of it, or a first sweep that has got less far
	case len(staged.Fresh) > 0:
		staged.First.End()
		return table.ErrStartOver
	}
	return fmt.Errorf("%w waiting for transactions that began reading %s before it had the new month (process ids %v): end them, or run again once they have",
		pg.ErrBusy, a.table.Name, staged.Settling.Readers)
}

// recordDays applies the flows to orderly.days.
func recordDays(ctx context.Context, t table.Table, flows map[calendar.Day]Flow, token string) error {
	var days []calendar.Day
	var gains []int64
	for day, flow := range calendar.InOrder(flows) {
		days, gains = append(days, day), append(gains, flow.In-flow.Out)
	}
	return t.Exec(ctx, "record days", t.Name, days, gains, token)
}
