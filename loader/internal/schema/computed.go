package schema

import (
	"context"
	"regexp"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/table"
)

// stableFunctions are the built-in ones that are not immutable only because of
// the time zone, or of what Table.PinFormats pins. docs/columns.md lists them.
var stableFunctions = []string{
	"to_char", "to_date", "to_timestamp", "to_number", "make_timestamptz", "date_trunc", "date_part", "extract", "date_add", "date_subtract", "timezone",
	"concat", "concat_ws", "format", "quote_literal", "quote_nullable", "array_to_string", "convert", "convert_to", "convert_from", "length",
	"to_json", "to_jsonb", "json_build_object", "jsonb_build_object", "json_build_array", "jsonb_build_array",
}

// clockWord matches a text that PostgreSQL would take for the present time, or a day near it.
var clockWord = regexp.MustCompile(`(?i)(['$]\s*)(` + pg.ClockWords + `)\b`)

// compileColumn makes sure that a computed column compiles, and that its value depends on its row alone.
func compileColumn(ctx context.Context, t table.Table, c config.Column) error {
	if err := tryColumn(ctx, t, c, "0"); err != nil {
		if pg.Code(err) == pgerrcode.UndefinedColumn {
			return c.At.Errorf("the SQL of %s does not compile: %s; it may use only the columns declared before it", c.Name, pg.Message(err))
		}
		return compileError(ctx, c.At, c.Name, err)
	}
	forbidden, err := findForbidden(ctx, t, c)
	if err != nil {
		return err
	}
	if forbidden != "" {
		return c.At.Errorf("the SQL of %s may not use %s: a row must get the same value whenever it is loaded", c.Name, forbidden)
	}
	return nil
}

// tryColumn computes the column for so many rows of nulls.
func tryColumn(ctx context.Context, t table.Table, c config.Column, rows string) error {
	return pg.WithRollback(ctx, t.Tx, func(pgx.Tx) error { return execOne(ctx, t.With(t.Computing(c, rows)), "try column") })
}

// findForbidden names something in the column's SQL by which a row could get another value at another time, or returns "".
func findForbidden(ctx context.Context, t table.Table, c config.Column) (string, error) {
	var forbidden *string
	err := pg.WithRollback(ctx, t.Tx, func(pgx.Tx) error {
		if err := execOne(ctx, t.With(t.Computing(c, "0")), "try column as a view"); err != nil {
			return compileError(ctx, c.At, c.Name, err)
		}
		return t.Row(ctx, "what the view may not use", stableFunctions).Scan(&forbidden)
	})
	if err != nil {
		return "", err
	}
	if forbidden != nil {
		return *forbidden, nil
	}

	// In the view, a text such as 'today' has become a constant, which cannot be told from any
	// other. So misspell the word: if the SQL then fails, PostgreSQL took it for a time.
	misspelled := c
	misspelled.SQL = clockWord.ReplaceAllString(c.SQL, "${1}x$2")
	if misspelled.SQL == c.SQL {
		return "", nil
	}
	switch err := tryColumn(ctx, t, misspelled, "1"); {
	case pg.Transient(err):
		return "", err
	case pg.BadData(err):
		return "the clock", nil
	}
	return "", nil
}
