package main

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/testrig"
)

func TestInitShowsWhatSyncThenLoads(t *testing.T) {
	testrig.SkipIfShort(t)
	f := newFolder(t)
	database := testrig.EmptyDatabase(t)
	f.write("exports/report.txt", "Column1\tColumn2\tColumn3\tColumn4\nRef\tStart\tPosted\tFee\nS\t2026-01-01\t\t--\nA1 \t\t2026-01-02\t'-10.68'\n\n2 record(s) downloaded\n")
	has(t, f.orderly(0, "init", "exports", "--database", database, "--table", "shop.fees", "--key", "Ref").stdout, `tried it on 1 file: 2 rows would load
  report.txt           line 3      line 4
  ref         text     S           A1
  start       date     2026-01-01  ∅
  posted      date     ∅           2026-01-02
  fee         numeric  ∅           -10.68
  row_date    date     2026-01-01  2026-01-02
`)
	address, err := url.Parse(database)
	if err != nil {
		t.Fatal(err)
	}
	password, _ := address.User.Password()
	f.env = []string{"PGPASSWORD=" + password}
	f.orderly(0, "sync")
	same(t, strings.Join(testrig.Query(t, database, "select ref, coalesce(fee, 0), row_date from shop.fees order by 1"), "\n"), "A1|-10.68|2026-01-02\nS|0|2026-01-01")
}

func TestInitKeepsThePasswordOutOfItsFileAndOutput(t *testing.T) {
	f := newFolder(t)
	f.write("exports/a.csv", "id,day\n1,03/04/2026\n")
	out := f.orderly(0, "init", "exports", "--json", "--database", "postgres://ann:sesame@127.0.0.1:1/shop")
	written := readFile(t, filepath.Join(f.dir, "orderly.yaml"))
	has(t, written, `database: "postgres://ann@127.0.0.1:1/shop"`)
	has(t, out.stdout, `{"file":"orderly.yaml","table":"orders","doubts":[`, "PGPASSWORD", `"text":"# date_order: dmy`,
		`"trial":{"files":1,"files_rejected":0,"rows":1,"rows_bad":0}`, `"first_rows":[{"path":"a.csv","line":2,"values":{"day":"2026-04-03","id":"1"}}]`)
	if strings.Contains(written+out.stdout+out.stderr, "sesame") {
		t.Errorf("the password is in %s%v", written, out)
	}
}

func TestInitWritesNothingForFlagsThatCannotHold(t *testing.T) {
	f := newFolder(t)
	f.write("exports/a.csv", "id,day\n1,2026-01-31\n1,2026-01-31\n")
	has(t, f.orderly(2, "init", "exports", "--key", "id").stderr, "lines 2 and 3", "rows_per_key")
	has(t, f.orderly(2, "init", "exports", "--table", "a.b.c").stderr, "--table")
	has(t, f.orderly(2, "init", "exports", "--table", "orderly.orders").stderr, "reserved")
	has(t, f.orderly(2, "init", "exports", "--database", "shop").stderr, "--database")
	if _, err := os.Stat(filepath.Join(f.dir, "orderly.yaml")); err == nil {
		t.Error("a file was written")
	}
}
