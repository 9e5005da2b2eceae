package table

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
)

// Exec runs the named statement.
func (t Table) Exec(ctx context.Context, name string, args ...any) error {
	_, err := t.Count(ctx, name, args...)
	return err
}

// ExecEach runs the statements that the named query returns.
func (t Table) ExecEach(ctx context.Context, name string, args ...any) error {
	statements, err := Column[string](ctx, t, name, args...)
	if err == nil && len(statements) > 0 {
		_, err = t.Tx.Exec(ctx, strings.Join(statements, ";\n"))
	}
	return err
}

// Count runs the named statement, and returns how many rows it wrote.
func (t Table) Count(ctx context.Context, name string, args ...any) (int64, error) {
	tag, err := t.Tx.Exec(ctx, t.SQL(name), args...)
	return tag.RowsAffected(), err
}

// Row runs the named query for one row.
func (t Table) Row(ctx context.Context, name string, args ...any) pgx.Row {
	return t.Tx.QueryRow(ctx, t.SQL(name), args...)
}

// Query runs the named query, and visits its rows in their binary form.
func (t Table) Query(ctx context.Context, name string, visit func(Fields), args ...any) error {
	rows, _ := t.Tx.Query(ctx, t.SQL(name), append([]any{pgx.QueryResultFormats{pgx.BinaryFormatCode}}, args...)...)
	defer rows.Close()
	for rows.Next() {
		visit(rows.RawValues())
	}
	return rows.Err()
}

// Stream visits the rows of the named query, however many, in their binary form. It calls pause after each fetch
// from its cursor, the last time with done set. Unlike visit, pause may use the transaction.
func (t Table) Stream(ctx context.Context, name string, visit func(Fields), pause func(done bool) error, args ...any) error {
	if err := t.With(Parts{Query: t.SQL(name)}).Exec(ctx, "open cursor", args...); err != nil {
		return err
	}
	for done := false; !done; {
		// Not by Query, which remembers the columns that a statement had the last time.
		rows := t.Tx.Conn().PgConn().ExecParams(ctx, t.SQL("fetch from cursor"), nil, nil, nil, []int16{pgx.BinaryFormatCode})
		done = true
		for rows.NextRow() {
			visit(rows.Values())
			done = false
		}
		if _, err := rows.Close(); err != nil {
			return err
		}
		if err := pause(done); err != nil {
			return err
		}
	}
	return t.Exec(ctx, "close cursor")
}

// Column runs the named query and returns its only column.
func Column[T any](ctx context.Context, t Table, name string, args ...any) ([]T, error) {
	return pg.Column[T](ctx, t.Tx, t.SQL(name), args...)
}

// Structs runs the named query and returns its rows, with the columns in field order.
func Structs[T any](ctx context.Context, t Table, name string, args ...any) ([]T, error) {
	return pg.Structs[T](ctx, t.Tx, t.SQL(name), args...)
}

// DayCount is a row of the many statements that count rows by day.
type DayCount struct {
	Day  calendar.Day
	Rows int64
}

// RecordedRows returns how many rows orderly.days says that each day has.
func (t Table) RecordedRows(ctx context.Context) (map[calendar.Day]int64, error) {
	rows := map[calendar.Day]int64{}
	return rows, t.Query(ctx, "recorded days", func(f Fields) { rows[f.Day(0)] = f.Int8(1) }, t.Name)
}
