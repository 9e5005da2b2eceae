package apply

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/rank"
	"github.com/orderly/orderly/loader/internal/table"
)

// A foreign key that is not deferred is checked when each statement ends. So in a table that one points at, a row
// and its correction have to change places in a single statement. Until then the rows that leave are only listed,
// and the superseded rows that return wait in the stage.

// exchange counts the rows that wait in the stage to return.
type exchange struct{ returning int64 }

func (a *applier) beginExchange(ctx context.Context) error {
	if !a.table.Referenced {
		return nil
	}
	a.exchange = &exchange{}
	return a.table.Exec(ctx, "begin exchange")
}

// statementFor returns the name of the statement that moves rows along a route.
func (a *applier) statementFor(route rank.Route) string {
	switch {
	case a.exchange != nil && route.From == rank.Table:
		return "list leaving rows"
	case a.exchange != nil && route.To == rank.Table:
		return "stage returning rows"
	}
	return "move rows"
}

// book notes the rows of a day that have moved along a route.
func (a *applier) book(route rank.Route, count table.DayCount) {
	switch {
	case route.From == rank.Table:
		a.flows.book(count.Day, 0, count.Rows)
	case route.To != rank.Table:
	case a.exchange != nil:
		a.exchange.returning += count.Rows
	default:
		a.flows.book(count.Day, count.Rows, 0)
	}
}

// exchangeRows deletes the rows that were listed as leaving and inserts the staged ones, in one statement.
func (a *applier) exchangeRows(ctx context.Context) error {
	if len(a.flows) == 0 && a.exchange.returning+a.Inserted[calendar.Undated] == 0 {
		return nil // a statement trigger would fire all the same
	}
	var inserted int64
	err := a.table.Row(ctx, "exchange rows").Scan(&inserted)
	a.flows.book(calendar.Undated, inserted, 0)
	return err
}
