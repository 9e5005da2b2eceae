package testrig

import (
	"bytes"
	"context"
	"testing"
)

// Query runs one or more statements as in a new session in UTC, and returns the rows as psql -At prints them:
// fields joined by "|", with null as nothing. No rows give nil. An error fails the test.
// The connection may be an earlier query's, which ALTER DATABASE and ALTER ROLE have not reached.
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
	conn, err := openSession(ctx, url)
	if err != nil {
		return nil, err
	}
	defer releaseSession(ctx, url, conn)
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
