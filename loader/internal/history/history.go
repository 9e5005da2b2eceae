// Package history records which rows a table has had, and when.
//
// A private table has a copy of each row that was visible, with the moments at which it came and went. Apply's statements
// add the rows that enter the table, and note those that leave it. Whoever changes anything holds the table's lock.
package history

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/table"
)

// Begin fixes the moment of the transaction's changes. It must come before any statement that moves rows into or
// out of the table.
func Begin(ctx context.Context, t table.Table) error {
	if !t.Records {
		return nil
	}
	return t.Exec(ctx, "begin history")
}

// Open adds all the rows of a relation that have entered the table without being inserted, as those of a fresh
// month do.
func Open(ctx context.Context, t table.Table, relation string) error {
	if !t.Records {
		return nil
	}
	return t.On(relation).Exec(ctx, "open history")
}

// Close ends the history of the rows that have left the table since Begin.
func Close(ctx context.Context, t table.Table) error {
	if !t.Records {
		return nil
	}
	return t.Exec(ctx, "close history")
}

// Reconcile brings the history in line with whatever else has been done to the table on some days, or for nil on
// all.
func Reconcile(ctx context.Context, t table.Table, days []calendar.Day) error {
	if err := Begin(ctx, t); err != nil || !t.Records {
		return err
	}
	return t.Exec(ctx, "reconcile history", days)
}
