package schema

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/table"
)

// replacement is a table or summary that is built under the name next, and then
// takes the place of the one called name.
//
// A subscriber knows a table by its name, and hears of no DDL. So if the table
// is published, next is filled unlogged, which publishes nothing. The swap then
// truncates the old table and inserts every row again under the right name.
type replacement struct {
	table      table.Table
	name, next config.Name
	layout     table.Layout  // of the one called name; zero for a summary
	renames    table.Renames // that it has yet to go through
	lent       []attachment  // statements that take the borrowed triggers off next
	warnings   []string

	wasPublished bool // when it began
}

// beginReplacement readies next, which is empty, to be filled. It lends it the
// triggers that may change or refuse a row on its way in.
func beginReplacement(ctx context.Context, t table.Table, name, next config.Name, layout table.Layout) (r *replacement, err error) {
	r = &replacement{table: t, name: name, next: next, layout: layout, renames: layout.Renames(t.Config)}
	if r.wasPublished, err = r.published(ctx); err != nil {
		return nil, err
	}
	triggers, err := r.insertTriggers(ctx)
	if err != nil {
		return nil, err
	}
	var lend []attachment
	for _, trigger := range triggers {
		if trigger.Before {
			lend = append(lend, attachment{Statement: trigger.Create})
			r.lent = append(r.lent, attachment{Statement: trigger.Drop})
		} else {
			r.warnings = append(r.warnings, fmt.Sprintf("%s was built anew, which did not fire its AFTER trigger %s", name, trigger.Name))
		}
	}
	_, err = attach(ctx, t.Tx, lend)
	return r, err
}

type insertTrigger struct {
	Name         string
	Before       bool
	Create, Drop string
}

// insertTriggers returns the old table's triggers on insert, spelled with the columns' new names. PostgreSQL
// spells them so only once the columns are renamed, so that is done and at once undone, which lets the readers in
// again.
func (r *replacement) insertTriggers(ctx context.Context) (triggers []insertTrigger, err error) {
	read := func() (err error) {
		triggers, err = table.Structs[insertTrigger](ctx, r.table, "insert triggers", r.name.Quoted(), r.next.Quoted())
		return err
	}
	if err := read(); err != nil || len(triggers) == 0 || len(r.renames) == 0 {
		return triggers, err
	}
	err = withoutBlocking(ctx, r.table, func() error {
		return pg.WithRollback(ctx, r.table.Tx, func(pgx.Tx) error {
			if err := r.renameColumns(ctx); err != nil {
				return err
			}
			return read()
		})
	})
	return triggers, err
}

// renameColumns renames the old table's columns, so that PostgreSQL spells all that hangs on it as the new one
// needs it.
func (r *replacement) renameColumns(ctx context.Context) error {
	return renameIn(ctx, r.table, r.name.Quoted(), r.layout, r.renames)
}

type publication struct {
	Name       string
	NoTruncate bool // though it passes on deletes
}

// published reports whether any publication has the table. It fails if a subscriber could not be told to let go of
// the old rows.
func (r *replacement) published(ctx context.Context) (bool, error) {
	publications, err := table.Structs[publication](ctx, r.table, "publications", r.name.Quoted())
	for _, p := range publications {
		if p.NoTruncate {
			return false, config.Errorf("%s cannot be built anew, as the subscribers of publication %s would keep its old rows: add truncate to what that publishes", r.name, p.Name)
		}
	}
	return len(publications) > 0, err
}

// survey fails if the table has a guard that a new one would lack, and warns of
// anything else that it would. indexed is the layout that its months were indexed by.
func (r *replacement) survey(ctx context.Context, indexed table.Layout) (warnings []string, err error) {
	found, err := table.Structs[struct {
		What   string
		Guards bool
	}](ctx, r.table, "what cannot be carried over", r.name.Quoted(), indexed.Day, indexed.Key)
	var guards, others []string
	for _, f := range found {
		if f.Guards {
			guards = append(guards, f.What)
		} else {
			others = append(others, f.What)
		}
	}
	if len(guards) > 0 {
		return nil, config.Errorf("building %s anew would lose %s: drop that first, and put what is meant for every month on the table itself", r.name, strings.Join(guards, ", "))
	}
	if len(others) > 0 {
		warnings = []string{"could not carry over " + strings.Join(others, ", ")}
	}
	return warnings, err
}

// finish swaps the tables, and carries over the views, grants, indexes and the
// like. It warns of those that no longer fit. renamed is called once next has its name.
func (r *replacement) finish(ctx context.Context, renamed func() error) (warnings []string, err error) {
	t := r.table
	if _, err := attach(ctx, t.Tx, r.lent); err != nil {
		return nil, err
	}
	published, err := r.published(ctx)
	if err != nil {
		return nil, err
	}
	if published {
		if err := r.aside(r.next).Exec(ctx, "set rows aside"); err != nil {
			return nil, err
		}
	}
	if err := t.ExecEach(ctx, "start logging", r.next.Quoted(), published); err != nil {
		return nil, err
	}
	err = withoutBlocking(ctx, t, func() error {
		if err := r.renameColumns(ctx); err != nil {
			return err
		}
		left, err := r.survey(ctx, r.layout.Renamed(r.renames))
		if err != nil {
			return err
		}
		var lost []string
		warnings, err = withoutViews(ctx, t, r.name, func() (err error) {
			lost, err = r.swap(ctx, published, renamed)
			return err
		})
		warnings = slices.Concat(warnings, left, lost, r.warnings)
		return err
	})
	return warnings, err
}

func (r *replacement) swap(ctx context.Context, published bool, renamed func() error) (warnings []string, err error) {
	t, name := r.table, r.name.Quoted()
	attached, err := attachmentsOf(ctx, t, name)
	if err != nil {
		return nil, err
	}
	publications, err := table.Structs[attachment](ctx, t, "publish again", name)
	if err != nil {
		return nil, err
	}
	if published {
		if err := t.On(name).Exec(ctx, "empty for subscribers"); err != nil {
			return nil, inTheWay(err)
		}
	}
	if err := t.On(name).Exec(ctx, "drop table"); err != nil {
		return nil, inTheWay(err)
	}
	if err := t.With(table.Parts{Rows: r.next.Quoted(), Name: table.Quote(r.name.Table)}).Exec(ctx, "rename table"); err != nil {
		return nil, err
	}
	if err := renamed(); err != nil {
		return nil, err
	}
	if _, err := attach(ctx, t.Tx, publications); err != nil {
		return nil, err
	}
	if published { // before the triggers are back, as the rows have been through them
		if err := r.aside(r.name).Exec(ctx, "put rows back"); err != nil {
			return nil, err
		}
	}
	return reattach(ctx, t, name, attached)
}

// aside readies a statement between a relation and the temp table for its rows.
func (r *replacement) aside(relation config.Name) table.Table {
	return r.table.With(table.Parts{Rows: relation.Quoted(), Name: "pg_temp.orderly_aside"})
}
