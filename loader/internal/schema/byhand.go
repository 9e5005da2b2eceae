package schema

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/table"
)

// refuseRenamed fails if a table that is not found by its name has only been renamed. To create it anew would
// forget all that is stored for it.
func refuseRenamed(ctx context.Context, t table.Table) error {
	var now config.Name
	switch err := t.Row(ctx, "name of the recorded table", t.Name).Scan(&now.Schema, &now.Table); {
	case errors.Is(err, pgx.ErrNoRows):
		return nil
	case err != nil:
		return err
	}
	return t.Config.At.Errorf("%s was renamed to %s in the database: rename it back, or give it the new name here too", t.Name, now)
}

// FormerName returns the name under which the table is recorded, or "" unless it has been renamed since.
func FormerName(ctx context.Context, t table.Table) (string, error) {
	var former string
	var isTaken bool
	switch err := t.Row(ctx, "former name", t.Name, t.Table).Scan(&former, &isTaken); {
	case errors.Is(err, pgx.ErrNoRows):
		return "", nil
	case err != nil:
		return "", err
	case isTaken:
		return "", t.Config.At.Errorf("%s was renamed to %s, and orderly has records of another table of that name: choose one that it has not loaded", former, t.Name)
	}
	return former, nil
}

// FollowName renames the private tables, whose names follow from the table's.
func FollowName(ctx context.Context, t table.Table, former string) (err error) {
	cfg := *t.Config
	if cfg.Name, err = config.ParseName(former); err != nil {
		return err
	}
	was := table.New(t.Tx, &cfg, cfg.Name)
	renames := []struct{ from, to string }{
		{was.Superseded, t.Superseded},
		{was.OutOfRange, t.OutOfRange},
		{was.Aside, t.Aside},
		{was.History, t.History},
	}
	for _, rename := range renames {
		name := strings.TrimPrefix(rename.to, table.Quote("orderly")+".")
		if err := t.With(table.Parts{Rows: rename.from, Name: name}).Exec(ctx, "rename if it exists"); err != nil {
			return err
		}
	}
	return t.ExecEach(ctx, "follow name in policies", t.Name, []string{t.Superseded, t.OutOfRange, t.History})
}

// refuseRetyped fails if a column would no longer store every value of its type as it is. PostgreSQL rounds without a word.
func refuseRetyped(ctx context.Context, t table.Table) error {
	layout, err := recorded(ctx, t)
	if err != nil {
		return err
	}
	columns, err := table.Structs[table.Typed](ctx, t, "column types", t.Name, t.Table)
	for _, c := range columns {
		if declared, isOurs := layout.Types[c.Name]; isOurs && !table.CanStore(c.Type, declared) {
			return config.Errorf("column %[1]s of %[2]s was changed by hand from %[3]s to %[4]s, which would change the values that load: "+
				"change it back, or declare the type that you want and run `orderly reingest --rebuild`", c.Name, t.Name, declared, c.Type)
		}
	}
	return err
}
