package testrig

import (
	"bytes"
	"context"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// Query runs one or more statements in a new session in UTC, and returns the rows as psql -At prints them:
// fields joined by "|", with null as nothing. No rows give nil. An error fails the test.
func Query(t testing.TB, url, sql string) []string {
	t.Helper()
	// Not the test's context, which has ended by the time clean-ups run.
	rows, err := query(context.Background(), url, sql)
	if err != nil {
		t.Fatalf("%v\nin: %s", err, sql)
	}
	return rows
}

func query(ctx context.Context, url string, statements ...string) ([]string, error) {
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.RuntimeParams["timezone"] = "UTC"
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	var rows []string
	for _, statement := range statements {
		results, err := conn.Exec(ctx, statement).ReadAll()
		if err != nil {
			return nil, err
		}
		for _, result := range results {
			for _, fields := range result.Rows {
				rows = append(rows, string(bytes.Join(fields, []byte("|"))))
			}
		}
	}
	return rows, nil
}
