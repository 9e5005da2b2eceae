package testrig

import (
	"os/exec"
	"regexp"
	"testing"
)

// notSQL is a dump's comments, its commands for psql and the server's settings.
var notSQL = regexp.MustCompile(`(?m)^(--.*|\\.*|SET .*|)\n`)

// Dump returns a database as statements.
func Dump(t testing.TB, database string) []byte {
	t.Helper()
	dump, err := exec.CommandContext(t.Context(), RequireProgram(t, "pg_dump"), "--inserts", "--no-owner", database).Output()
	Must(t, err)
	return notSQL.ReplaceAll(dump, nil)
}

// CopyDatabase restores a dump of one database into another, which is empty.
func CopyDatabase(t testing.TB, from, to string) {
	t.Helper()
	Query(t, to, string(Dump(t, from)))
}
