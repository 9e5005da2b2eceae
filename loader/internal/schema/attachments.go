package schema

import (
	"context"
	"fmt"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/access"
	"github.com/orderly/orderly/loader/internal/table"
	"github.com/orderly/orderly/sql"
)

var (
	viewsQuery       = sql.Statement("views")
	attachmentsQuery = sql.Statement("attachments")
)

// need says when an attachment may be left out, with a warning. attachments.sql gives "always" to one that never
// may. One that is needed with its columns may be left out only if they are gone.
type need string

const (
	withItsColumns need = "with its columns"
	ifItFits       need = "if it fits"
)

// attachment is a statement that gives a new relation something that the old one had.
type attachment struct {
	Statement string
	Need      need
}

func attachmentsOf(ctx context.Context, t table.Table, relation string) ([]attachment, error) {
	grants, err := table.Structs[attachment](ctx, t, "owner and grants", relation)
	if err != nil {
		return nil, err
	}
	rest, err := pg.Structs[attachment](ctx, t.Tx, attachmentsQuery, relation)
	return append(grants, rest...), err
}

// reattach gives a new relation these attachments, and no grant besides.
func reattach(ctx context.Context, t table.Table, relation string, attached []attachment) (warnings []string, err error) {
	if err := access.Close(ctx, t, relation); err != nil {
		return nil, err
	}
	return attach(ctx, t.Tx, attached)
}

func attach(ctx context.Context, tx pgx.Tx, attached []attachment) (warnings []string, err error) {
	for _, a := range attached {
		err := pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, a.Statement)
			return err
		})
		lacksColumn := a.Need == withItsColumns && pg.Code(err) == pgerrcode.UndefinedColumn
		switch {
		case err == nil:
		case pg.Transient(err) || ctx.Err() != nil:
			return nil, err
		case a.Need == ifItFits || lacksColumn:
			warnings = append(warnings, fmt.Sprintf("could not carry over `%s`: %s", a.Statement, pg.Message(err)))
		case pg.Code(err) == pgerrcode.InsufficientPrivilege:
			return nil, config.Errorf("cannot carry over `%s` (%s): run this as a role that may", a.Statement, pg.Message(err))
		default:
			return nil, config.Errorf("cannot carry over `%s` (%s): change or drop it first", a.Statement, pg.Message(err))
		}
	}
	return warnings, nil
}

// inTheWay gives the remedy if something of the user's keeps a relation from
// being dropped, emptied or altered. PostgreSQL's words name it.
func inTheWay(err error) error {
	if code := pg.Code(err); code == pgerrcode.DependentObjectsStillExist || code == pgerrcode.FeatureNotSupported {
		return config.Errorf("%s; drop that, and add it again afterwards", pg.Message(err))
	}
	return err
}
