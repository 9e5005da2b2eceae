// Package query runs a user's SQL and prints what it returns.
package query

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orderly/orderly/internal/pg"
)

// Format prints the result of one statement. Its values are in PostgreSQL's
// own text, and nil for null.
type Format func(result *pgconn.ResultReader) error

// Run runs one or more statements as they are, outside any transaction of ours.
func Run(ctx context.Context, db *pg.DB, sql string, format Format) error {
	conn, err := db.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	results := conn.Conn().PgConn().Exec(ctx, sql)
	for results.NextResult() {
		if err := format(results.ResultReader()); err != nil {
			_ = results.Close() // the same error, or one that follows from it
			return err
		}
	}
	return results.Close()
}

func names(result *pgconn.ResultReader) []string {
	var names []string
	for _, field := range result.FieldDescriptions() {
		names = append(names, field.Name)
	}
	return names
}

func texts(values [][]byte) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}
