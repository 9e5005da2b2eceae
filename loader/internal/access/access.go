// Package access keeps what orderly creates no more open than the table, and
// fit to be published. A new relation would otherwise belong to whichever role
// was loading, and be open to all whom that role's default privileges name.
package access

import (
	"context"
	"fmt"
	"strings"

	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/table"
)

// Close leaves a new relation open to its present owner alone.
func Close(ctx context.Context, t table.Table, relation string) error {
	return t.ExecEach(ctx, "close new relation", relation, nil, false)
}

// Private gives a new relation to the table's owner, and leaves it open to no other.
func Private(ctx context.Context, t table.Table, relation string) error {
	return t.ExecEach(ctx, "close new relation", relation, t.Config.Name.Quoted(), false)
}

// Derived gives a new relation to the table's owner. Default privileges may have opened it to other roles. Each of
// those keeps only the privileges that it also has on every row and column of the table.
func Derived(ctx context.Context, t table.Table, relation string) error {
	return t.ExecEach(ctx, "close new relation", relation, t.Config.Name.Quoted(), true)
}

// CloseSchema closes the tables of schema orderly that have never had a row.
func CloseSchema(ctx context.Context, t table.Table) error {
	if open, err := table.Column[string](ctx, t, "close new schema"); err != nil || len(open) == 0 {
		return err
	}
	if err := pg.Lock(ctx, t.Tx, "schema orderly"); err != nil { // of two who revoke at once, one fails
		return err
	}
	return t.ExecEach(ctx, "close new schema")
}

// NewMonth brings a month that was just attached in line with the table.
func NewMonth(ctx context.Context, t table.Table, month string) error {
	repairs, err := table.Structs[Repair](ctx, t, "align", t.Table, nil, month, true)
	if err != nil {
		return err
	}
	return Mend(ctx, t, repairs)
}

// Repair is a statement that needs exclusive use of its relation.
type Repair struct {
	Statement string
	Vital     bool // a correction would fail without it, or a role would see rows that it should not
}

// Repairs returns what this role can do to bring the months and the tables beside them in line with the
// table, and to give a replica identity to whatever is published without one.
func Repairs(ctx context.Context, t table.Table, newMonths bool) ([]Repair, error) {
	repairs, err := table.Structs[Repair](ctx, t, "align", t.Table, t.Beside(), nil, newMonths)
	if err != nil {
		return nil, err
	}
	more, err := table.Structs[Repair](ctx, t, "follow row security", t.Name, []string{t.Superseded, t.OutOfRange, t.History})
	return append(repairs, more...), err
}

// Mend carries repairs out.
func Mend(ctx context.Context, t table.Table, repairs []Repair) error {
	if len(repairs) == 0 {
		return nil
	}
	statements := make([]string, len(repairs))
	for i, repair := range repairs {
		statements[i] = repair.Statement
	}
	if _, err := t.Tx.Exec(ctx, strings.Join(statements, ";\n")); err != nil {
		return fmt.Errorf("bring the months and the replica identity of %s in line: %w", t.Name, err)
	}
	return nil
}
