package main

import (
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestNoCommandSpeaksOfDaysInATableWithout(t *testing.T) {
	testrig.SkipIfShort(t)
	f, database := newFolder(t), testrig.Database(t)
	f.write("orderly.yaml", "database: "+database+"\ntables: {customers: {source: in, publish: out, key: id, columns: {id: bigint, name: text}}}\n")
	f.write("in/a.csv", "id,name\n1,Ann\n2,Bo\n3,Cy\n")
	f.write("in/b.csv", "id,name\n4,Di\n")
	says := func(code int, command string, parts ...string) {
		t.Helper()
		out := f.orderly(code, strings.Fields(command)...)
		has(t, out.stdout+out.stderr, parts...)
		if text := out.stdout + out.stderr; strings.Contains(text, "1899") || strings.Contains(text, " day") {
			t.Errorf("%s speaks of a day:\n%s", command, text)
		}
	}
	says(0, "sync --dry-run", "would load 2 of 2 files; 4 rows inserted\n", "\n  rows  4 in, 0 out\n")
	says(0, "sync", "customers: loaded 2 of 2 files; 4 rows inserted; run 1\n")
	says(0, "sync", "no rows changed")
	says(0, "status", "  rows          4\n")
	says(0, "explain 1", "a.csv line 2")
	says(0, "verify", "every row matches the source")

	testrig.Query(t, database, `update customers set name = 'Anne' where id = 1`)
	says(3, "status", "writes the rows again")
	says(3, "verify", "customers: differs from its files; ", "\n  in customers: 1 row missing, 1 extra\n")
	f.orderly(3, "sync")
	says(3, "status", "it differs in 1 row")
	says(0, "verify --rewrite", "rewritten: the rows that differed")

	says(0, "erase name Bo --dry-run", "would erase 1 row of the files; 1 row deleted\n")
	says(0, "erase name Bo", "erased 1 row of the files; 1 row deleted\n")
	f.run(0, "rm", "in/b.csv")
	says(0, "purge b.csv", "removed 1 file; 0 rows inserted, 1 deleted\n")
	same(t, strings.Join(testrig.Query(t, database, `select name from customers order by id`), " "), "Ann Cy")
}
