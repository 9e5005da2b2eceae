package apply

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/rank"
	"github.com/orderly/orderly/loader/internal/table"
)

// tidsAtOnce bounds the parameter of one statement.
const tidsAtOnce = 250_000

// takeOut carries out all the moves but those into the table, and deletes the visible rows that go for good.
func (a *applier) takeOut(ctx context.Context) error {
	if err := a.move(ctx, func(route rank.Route) bool { return route.To != rank.Table }); err != nil {
		return err
	}
	return a.deleteRows(ctx, rank.Table, a.TableDeletion)
}

// explainDelete gives the remedy if a publication keeps rows from being deleted.
func explainDelete(t table.Table, err error) error {
	switch message := pg.Message(err); {
	case pg.Code(err) == pgerrcode.ObjectNotInPrerequisiteState && strings.Contains(message, "replica identity"):
		return config.Errorf("%s: a sync by the owner of that table sets one, unless it is a dry run", message)
	case pg.Code(err) == pgerrcode.InvalidColumnReference:
		return config.Errorf("%s Give %[2]s a primary key, or a unique index for `alter table %[2]s replica identity using index`, "+
			"that has every column of the publication's row filter and none outside its column list", message, t.Name)
	}
	return fmt.Errorf("delete the old rows: %w", err)
}

// move carries out the moves along the chosen routes.
func (a *applier) move(ctx context.Context, chosen func(rank.Route) bool) error {
	for _, route := range routes(a.Ranked, chosen) {
		for tids := range slices.Chunk(a.Ranked[route], tidsAtOnce) {
			if err := a.moveRows(ctx, route, table.Parts{ByTID: true}, tids); err != nil {
				return err
			}
		}
	}
	for _, route := range routes(a.Unranked, chosen) {
		rows := a.Unranked[route]
		for route, days := range a.byRelation(route, rows.Days()) {
			if err := a.moveRows(ctx, route, table.Parts{}, rows.Args(days)...); err != nil {
				return err
			}
		}
	}
	return nil
}

func routes[Rows any](moves map[rank.Route]Rows, chosen func(rank.Route) bool) []rank.Route {
	all := slices.SortedFunc(maps.Keys(moves), func(a, b rank.Route) int {
		return cmp.Or(cmp.Compare(a.Month, b.Month), cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	return slices.DeleteFunc(all, func(route rank.Route) bool { return !chosen(route) })
}

func (a *applier) deleteRows(ctx context.Context, from rank.Location, s rank.Deletion) error {
	files := slices.Sorted(maps.Keys(s.Files))
	away := rank.Route{From: from, To: rank.Nowhere, Month: table.NoDay}
	for route, days := range a.byRelation(away, calendar.Days(s.Days)) {
		if err := a.moveRows(ctx, route, table.Parts{Unless: true}, s.Staying.Args(days, files)...); err != nil {
			return err
		}
	}
	return nil
}

// byRelation splits a route into one for each relation that may have rows of the days.
func (a *applier) byRelation(route rank.Route, days []calendar.Day) iter.Seq2[rank.Route, []calendar.Day] {
	return func(yield func(rank.Route, []calendar.Day) bool) {
		if len(days) == 0 {
			return
		}
		// The stage and the superseded rows are one relation each. The table has only its months.
		if route.From != rank.Table && !yield(route, days) {
			return
		}
		for start, days := range calendar.ByMonth(days) {
			isPartition := route.From == rank.Table && a.Staged.Months[start] != nil
			isFresh := route.From == rank.Staged && a.Staged.Fresh.Months[start] != nil
			route.Month = start
			if (isPartition || isFresh) && !yield(route, days) {
				return
			}
		}
	}
}

// moveRows moves some rows out of one relation, and books those that enter or leave the table.
func (a *applier) moveRows(ctx context.Context, route rank.Route, parts table.Parts, args ...any) error {
	from := a.along(route, parts)
	if route.From == rank.Table && a.table.Triggers && !parts.ByTID { // a statement trigger would fire for no rows too
		var found bool
		if err := from.Row(ctx, "has rows to move", args...).Scan(&found); err != nil || !found {
			return err
		}
	}
	counts, err := table.Structs[table.DayCount](ctx, from, a.statementFor(route), args...)
	for _, count := range counts {
		a.book(route, count)
	}
	return err
}

// along readies a statement that moves rows along a route.
func (a *applier) along(route rank.Route, parts table.Parts) table.Table {
	parts.Into = route.To.String()
	switch {
	case route.From == rank.Table:
		return a.Staged.Months[route.Month].Through(a.table, parts)
	case route.Month != table.NoDay:
		parts.Rows = a.Staged.Fresh.Months[route.Month].Relation
	case route.From == rank.Staged:
		parts.Rows = a.table.Stage
		parts.HasDropped = true
	default:
		parts.Rows = a.table.Superseded
		parts.HasDropped = true
	}
	return a.table.With(parts)
}
