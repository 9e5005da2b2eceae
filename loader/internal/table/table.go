// Package table is what the steps of a load share: a table as one transaction
// finds it, the names of its relations, and the statements in sql/statements/loader
// rendered for it.
package table

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
)

// ErrStartOver asks for the batch to be rolled back and staged again, whole.
var ErrStartOver = errors.New("the table is not as the batch took it to be")

// NoDay is the day of the dropped rows that have none, and of each snapshot's membership. It comes before any real
// day.
var NoDay = calendar.Date(1899, 12, 31)

// Table is a table within one transaction. It is a value: With and In give
// changed copies.
type Table struct {
	*Names
	Tx            pgx.Tx
	Config        *config.Table
	Name          string          // as in the table_name columns
	Relation      config.Name     // Config.Name, except while the table is being rebuilt
	RetiredBefore *calendar.Day   // nil unless some months are retired, and the table was opened
	Stored        []config.Column // Config.Columns, except for those that a rehearsal cannot add

	Hidden     bool // no reader will see the batches as they are applied
	Triggers   bool // it has any, of users or of constraints
	Referenced bool // it has a primary key, at which some foreign key points
	AltersRows bool // a trigger may change rows on their way in
	Guest      bool // this role does not own it, and so can do no DDL
	Unlogged   bool // it is being rebuilt, and its months would else be published under interim names
	Auditing   bool // the batch is only to be compared with the table, so the index stays as it is
	PureRules  bool // the verdict on a row depends on its values alone

	parts Parts
}

// New returns a table that may not exist yet, under the given name.
func New(tx pgx.Tx, cfg *config.Table, relation config.Name) Table {
	return Table{Names: namesOf(cfg, relation, cfg.Columns), Tx: tx, Config: cfg, Name: cfg.Name.String(), Relation: relation, Stored: cfg.Columns}
}

// Open returns the table as it is recorded, with its added columns. In a rehearsal the caller will roll back.
func Open(ctx context.Context, tx pgx.Tx, cfg *config.Table, rehearsal bool) (Table, error) {
	t := New(tx, cfg, cfg.Name)
	var relation config.Name
	var layout Layout
	var building, hasHistory bool
	err := t.Row(ctx, "open table", t.Name, cfg.Timezone.String()).
		Scan(&relation.Schema, &relation.Table, &layout, &building,
			&t.Triggers, &t.AltersRows, &t.Guest, &t.Unlogged, &t.Referenced, &hasHistory, &t.RetiredBefore,
			nil, nil) // the last two only change settings
	if errors.Is(err, pgx.ErrNoRows) {
		return t, fmt.Errorf("table %s was dropped during the run: the next sync creates it again", t.Name)
	} else if err != nil {
		return t, err
	}
	cfg = layout.WithAdded(cfg)
	t.Stored = cfg.Columns
	t.Hidden = rehearsal || building
	t.PureRules = layout.PureRules == RulesOf(cfg)
	t.Config = layout.withDigestNames(cfg)
	if building {
		t.Relation = relation
	}
	if rehearsal { // altering the table would lock readers out until it ends
		t.Stored = slices.DeleteFunc(slices.Clone(cfg.Columns), func(c config.Column) bool {
			isRanked := c.Name == cfg.Version || slices.Contains(cfg.Key, c.Name)
			return layout.Types[c.Name] != c.Type.String() && !isRanked
		})
	}
	t.Names = namesOf(cfg, t.Relation, t.Stored)
	t.Records = hasHistory && !t.Hidden
	return t, t.RequireAllRows(ctx)
}

// IsRetired reports whether the day lies in a retired month.
func (t Table) IsRetired(day calendar.Day) bool {
	return t.RetiredBefore != nil && NoDay < day && day < *t.RetiredBefore
}

// In returns the table within another transaction.
func (t Table) In(tx pgx.Tx) Table {
	t.Tx = tx
	return t
}

// ForAudit returns the table for a batch that has run "begin audit".
func (t Table) ForAudit() Table {
	names := *t.Names
	names.Memberships = "pg_temp.orderly_memberships"
	t.Names = &names
	t.Auditing = true
	return t
}

// With returns the table with parts for its next statement.
func (t Table) With(parts Parts) Table {
	t.parts = parts
	return t
}

// On returns the table with a relation for its next statement to work on.
func (t Table) On(relation string) Table { return t.With(Parts{Rows: relation}) }
