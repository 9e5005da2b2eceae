package define

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/table"
	"github.com/orderly/orderly/sql"
)

var (
	viewsQuery       = sql.Statement("views")
	attachmentsQuery = sql.Statement("attachments")
)

const (
	lockNotAvailable = "55P03"
	stillDependedOn  = "2BP01"
)

// withoutBlocking runs DDL that needs a table to itself. New readers queue
// behind such a request, so it asks for a moment at a time until it is granted.
func withoutBlocking(ctx context.Context, t table.Table, ddl func() error) error {
	const moment = 100 * time.Millisecond
	deadline := time.Now().Add(pg.Patience())
	for {
		err := pgx.BeginFunc(ctx, t.Tx, func(pgx.Tx) error {
			if err := t.Exec(ctx, "limit lock waits", moment.Milliseconds()); err != nil {
				return err
			}
			if err := ddl(); err != nil {
				return err
			}
			return t.Exec(ctx, "limit lock waits", pg.Patience().Milliseconds())
		})
		if pg.Code(err) != lockNotAvailable || time.Now().After(deadline) {
			return err
		}
		time.Sleep(2 * moment)
	}
}

// replace puts the table next in the place of the table name, and carries
// over its views, grants, indexes and the like. It warns of those that no
// longer fit.
func replace(ctx context.Context, t table.Table, name, next config.Name) (warnings []string, err error) {
	err = withoutBlocking(ctx, t, func() error {
		attached, err := pg.Structs[attachment](ctx, t.Tx, attachmentsQuery, name.Quoted())
		if err != nil {
			return err
		}
		var lost []string
		warnings, err = withoutViews(ctx, t.Tx, name, func() error {
			err := t.On(name.Quoted()).Exec(ctx, "drop table")
			if err == nil {
				err = rename(ctx, t, next, name)
			}
			if pg.Code(err) == stillDependedOn {
				return config.Errorf("%s; drop that, and add it again afterwards", pg.Message(err))
			} else if err != nil {
				return err
			}
			lost, err = reattach(ctx, t.Tx, attached)
			return err
		})
		warnings = append(warnings, lost...)
		return err
	})
	return warnings, err
}

func rename(ctx context.Context, t table.Table, from, to config.Name) error {
	return t.With(table.Parts{Rows: from.Quoted(), Name: table.Quote(to.Table)}).Exec(ctx, "rename table")
}

type view struct{ Name, Drop, Create string }

// withoutViews drops the views that read a table, calls change, and creates
// them again. It fails if one of them no longer compiles.
func withoutViews(ctx context.Context, tx pgx.Tx, name config.Name, change func() error) (warnings []string, err error) {
	views, err := pg.Structs[view](ctx, tx, viewsQuery, name.Quoted())
	if err != nil {
		return nil, err
	}
	attached := make([][]attachment, len(views))
	for i, v := range slices.Backward(views) {
		if attached[i], err = pg.Structs[attachment](ctx, tx, attachmentsQuery, v.Name); err != nil {
			return nil, err
		}
		if _, err := tx.Exec(ctx, v.Drop); err != nil {
			return nil, err
		}
	}
	if err := change(); err != nil {
		return nil, err
	}
	for i, v := range views {
		if _, err := tx.Exec(ctx, v.Create); pg.Transient(err) {
			return nil, err
		} else if err != nil {
			return nil, config.Errorf("view %s does not fit the new %s (%s): change or drop the view first", v.Name, name, pg.Message(err))
		}
		lost, err := reattach(ctx, tx, attached[i])
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, lost...)
	}
	return warnings, nil
}

type attachment struct {
	Statement string
	Vital     bool
}

func reattach(ctx context.Context, tx pgx.Tx, attached []attachment) (warnings []string, err error) {
	for _, a := range attached {
		err := pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, a.Statement)
			return err
		})
		switch {
		case err == nil:
		case pg.Transient(err) || ctx.Err() != nil:
			return nil, err
		case a.Vital:
			return nil, config.Errorf("cannot carry over `%s` (%s): change or drop it first", a.Statement, pg.Message(err))
		default:
			warnings = append(warnings, fmt.Sprintf("could not carry over `%s`: %s", a.Statement, pg.Message(err)))
		}
	}
	return warnings, nil
}
