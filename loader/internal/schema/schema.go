// Package schema creates a table and its summaries, and brings them in line
// with the settings. Whoever changes anything here holds the table's lock.
package schema

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/access"
	"github.com/orderly/orderly/loader/internal/table"
)

// Intact reports whether the table, its summaries and its history exist, and need no repair. It fails if something
// was done to the table that makes it unsafe to load.
func Intact(ctx context.Context, t table.Table) (bool, error) {
	if err := t.RequireAllRows(ctx); err != nil {
		return false, err
	}
	if err := refuseRetyped(ctx, t); err != nil {
		return false, err
	}
	var intact bool
	var cascade *string
	err := t.Row(ctx, "is intact", t.Name, t.Table, summaryNames(t.Config)).Scan(&intact, &cascade)
	if err == nil && cascade != nil {
		err = config.Errorf("foreign key %s acts on delete, so rewriting a day of %s would change its rows: make it NO ACTION and DEFERRABLE INITIALLY DEFERRED",
			*cascade, t.Name)
	}
	if err != nil || !intact {
		return false, err
	}
	if t.Config.History > 0 {
		if history, err := findHistory(ctx, t); err != nil || !history.AreInPlace || !history.IsRecorded {
			return false, err
		}
	}
	repairs, err := access.Repairs(ctx, t, false)
	return len(repairs) == 0, err
}

// Existing returns the table's layout, or nil if there is no such table. It fails if that has only been renamed.
func Existing(ctx context.Context, t table.Table) (*table.Layout, error) {
	var old *table.Layout
	err := t.Row(ctx, "find table", t.Name, t.Table).Scan(&old)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, refuseRenamed(ctx, t)
	case err == nil && old == nil:
		return nil, notOurs(t.Config.At, t.Config.Name)
	}
	return old, err
}

// recorded returns the layout in orderly.tables, which outlasts a table that was
// dropped by hand. It is zero if there never was one.
func recorded(ctx context.Context, t table.Table) (layout table.Layout, err error) {
	if err = t.Row(ctx, "layout", t.Name).Scan(&layout); errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return layout, err
}

func notOurs(at config.Position, name config.Name) error {
	return at.Errorf("%s exists and orderly did not create it: choose another name, or rename or drop that table", name)
}

// Create makes an empty table, and forgets all about any earlier one.
func Create(ctx context.Context, t table.Table) error {
	if err := createSchema(ctx, t, t.Relation.Schema); err != nil {
		return err
	}
	layout, err := layoutOf(ctx, t)
	if err != nil {
		return err
	}
	t = table.New(t.Tx, layout.WithAdded(t.Config), t.Relation)
	if err := createPrivate(ctx, t); err != nil {
		return fmt.Errorf("create the table: %w", err)
	}
	isRebuild := t.Relation != t.Config.Name
	if err := t.Exec(ctx, "register table", t.Name, t.Table, layout, isRebuild); err != nil || !t.Plain {
		return err
	}
	return t.Exec(ctx, "record plain table", t.Name, calendar.Undated, t.Table)
}

func createSchema(ctx context.Context, t table.Table, schema string) error {
	var missing bool
	if err := t.Row(ctx, "lacks schema", table.Quote(schema)).Scan(&missing); err != nil || !missing {
		return err
	}
	if err := pg.Lock(ctx, t.Tx, "schema "+schema); err != nil {
		return err
	}
	return t.With(table.Parts{Name: table.Quote(schema)}).Exec(ctx, "create schema")
}

// layoutOf returns the layout to record for the present settings. The digests keep the names by which they know
// the columns, even in a table that is built anew: another worker may be staging rows for it by them.
func layoutOf(ctx context.Context, t table.Table) (table.Layout, error) {
	old, err := recorded(ctx, t)
	if err != nil {
		return old, err
	}
	layout := old.Renamed(old.Renames(t.Config)).Next(t.Config)
	pure, err := rulesArePure(ctx, t)
	if pure {
		layout.PureRules = table.RulesOf(t.Config)
	}
	return layout, err
}

func recordLayout(ctx context.Context, t table.Table) error {
	layout, err := layoutOf(ctx, t)
	if err != nil {
		return err
	}
	return t.Exec(ctx, "record layout", t.Name, layout)
}
