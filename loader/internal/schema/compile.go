package schema

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/summary"
	"github.com/orderly/orderly/loader/internal/table"
)

// Compile tries the SQL of the computed columns, the rules and the summaries, and reports the first that does not
// compile.
func Compile(ctx context.Context, t table.Table) error {
	for _, source := range t.Config.AllSources() {
		if err := compileColumns(ctx, table.New(t.Tx, source, t.Relation)); err != nil {
			return err
		}
	}
	for _, rule := range slices.Concat(t.Config.DropRows, t.Config.Checks) {
		if err := execOne(ctx, t.With(table.Parts{Query: table.Condition(rule)}), "try rule"); err != nil {
			return compileError(ctx, rule.At, rule.Name, err)
		}
	}
	for _, s := range t.Config.Summaries {
		if err := compileSummary(ctx, t, s); err != nil {
			return err
		}
	}
	return nil
}

func compileColumns(ctx context.Context, t table.Table) error {
	if err := t.PinFormats(ctx); err != nil {
		return err
	}
	for _, c := range t.Config.Computed() {
		if err := compileColumn(ctx, t, c); err != nil {
			return err
		}
	}
	return nil
}

func compileSummary(ctx context.Context, t table.Table, s config.Summary) error {
	view := config.Name{Schema: "pg_temp", Table: table.Unique(s.Name, "trial").Table}
	if err := execOne(ctx, summary.For(t, s, view, ""), "try summary"); err != nil {
		return compileError(ctx, s.At, s.Name.String(), err)
	}
	var hasDay bool
	var other *string
	switch err := t.Row(ctx, "inspect summary", view.Quoted()).Scan(&hasDay, &other); {
	case err != nil:
		return err
	case !hasDay:
		return s.At.Errorf("summary %s must return a date named day, such as `_day as day`", s.Name)
	case other != nil:
		return s.At.Errorf("summary %s reads %s, but may read only %s: nothing would rewrite it when the other changes", s.Name, *other, t.Name)
	}
	return nil
}

// rulesArePure reports whether the rules say the same of a row whenever and
// wherever it comes: they use no other table, clock, _file_id, _line or
// column that is not stored.
func rulesArePure(ctx context.Context, t table.Table) (bool, error) {
	err := pg.WithRollback(ctx, t.Tx, func(pgx.Tx) error { return execOne(ctx, t, "try rules as a generated column") })
	if pg.Code(err) == "" || pg.Transient(err) {
		return err == nil, err
	}
	return false, nil
}

// execOne uses the extended protocol, which refuses a second statement.
func execOne(ctx context.Context, t table.Table, statement string) error {
	_, err := t.Tx.Conn().PgConn().ExecParams(ctx, t.SQL(statement), nil, nil, nil, nil).Close()
	return pg.Reworded(err, t.Config.Conceal)
}

func compileError(ctx context.Context, at config.Position, name string, err error) error {
	if pg.Transient(err) || ctx.Err() != nil {
		return err
	}
	return at.Errorf("the SQL of %s does not compile: %s", name, pg.Message(err))
}
