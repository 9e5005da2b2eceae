package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/dev/testrig"
)

const twoTables = `database: ${DATABASE_URL}
tables:
  orders:
    source: orders
    columns: {id: bigint, day: date, note: text}
    day: day
    key: id
  refunds:
    source: refunds
    columns: {id: bigint, day: date}
    day: day
`

func newTwoTables(t *testing.T) *folder {
	t.Helper()
	f := newFolder(t)
	f.env = []string{"DATABASE_URL=" + testrig.EmptyDatabase(t), "TZ=America/Los_Angeles"}
	f.write("orderly.yaml", twoTables)
	f.write("orders/a.csv", "id,day,note\n1,2026-03-01,\"注文, \"\"quoted\"\"\nand \x1b[31mred\"\n2,2026-03-02,\n")
	return f
}

func TestSyncPrintsOneJSONObjectPerTable(t *testing.T) {
	f := newTwoTables(t)
	f.write("refunds/a.csv", "id,day\n1,2026-03-01\n")
	out := f.orderly(0, "sync", "--json")
	lines := strings.Split(out.stdout, "\n")
	same(t, lines[0], `{"table":"orders","status":"success","run":1,"files_listed":1,"files_skipped":0,"files_loaded":1,"files_rejected":0,`+
		`"files_removed":0,"files_missing":0,"rows_read":2,"rows_inserted":2,"rows_deleted":0,"rows_bad":0,"rows_late":0,"rows_unchanged":0,`+
		`"dropped":{},"failed_checks":{},"days":["2026-03-01","2026-03-02"],"warnings":[],"rejections":[],"held":[],"waiting":[]}`)
	has(t, lines[1], `"table":"refunds"`, `"rows_inserted":1`)
	same(t, out.stderr, "")
}

func TestFailingTableStopsNoOtherAndOutranksAttention(t *testing.T) {
	f := newTwoTables(t)
	f.write("orders/b.csv", "id,day,note\nx,2026-03-01,\n")
	out := f.orderly(1, "sync")
	has(t, out.stdout, "orders: loaded 1 of 2 files, 1 rejected", "rejected: b.csv: line 2")
	has(t, out.stderr, "orderly: refunds: ")
	f.orderly(3, "sync", "--table", "public.orders")
}

func TestExitCodesTakeTheFirstThatApplies(t *testing.T) {
	errs := tableErrors{
		fmt.Errorf("a: %w", ingest.ErrTemporary), errors.New("b"), fmt.Errorf("c: %w", context.Canceled), config.Errorf("d"),
	}
	for i, want := range []int{75, 1, 130, 2} {
		if got := exitCode(errs[:i+1]); got != want {
			t.Errorf("%q: exit %d, want %d", errs[:i+1], got, want)
		}
	}
}

func TestMisuseExits2AndSaysWhy(t *testing.T) {
	f := newTwoTables(t)
	for command, words := range map[string]string{
		"synk":                            "sync",
		"sync --dryrun":                   "--help",
		"sync --attempts 0":               "--attempts",
		"sync --table order":              "refunds",
		"sync -c other.yaml":              "other.yaml",
		"purge":                           "--unused",
		"undo":                            "say what to undo",
		"reingest":                        "--all",
		"reingest --all a.csv":            "one way",
		"reingest --since 3":              "--since",
		"reingest --from 01/03/2026":      "YYYY-MM-DD",
		"explain --table refunds 1":       "key",
		"query --csv --json select":       "--csv",
		"init orders":                     "never overwrites",
		"init orders/a.csv -c other.yaml": "folder",
	} {
		out := f.orderly(2, strings.Fields(command)...)
		has(t, out.stderr, words)
		same(t, out.stdout, "")
	}
}

func TestQueryKeepsTextIntactAndTheTerminalSafe(t *testing.T) {
	f := newTwoTables(t)
	f.orderly(0, "sync", "--table", "orders")
	const sql = `select id, note, id = 1 as first, '{"a": [1]}'::jsonb as j from orders order by 1`
	same(t, f.orderly(0, "query", sql).stdout, `id  note                             first  j
 1  注文, "quoted"\nand \x1b[31mred  t      {"a": [1]}
 2                                   f      {"a": [1]}
`)
	same(t, f.orderly(0, "query", "--csv", "select id, note from orders order by 1").stdout,
		"id,note\n1,\"注文, \"\"quoted\"\"\nand \x1b[31mred\"\n2,\n")
	same(t, f.orderly(0, "query", "--json", sql).stdout, `{"id":1,"note":"注文, \"quoted\"\nand \u001b[31mred","first":true,"j":{"a": [1]}}
{"id":2,"note":null,"first":false,"j":{"a": [1]}}
`)
	same(t, f.orderly(0, "query", "select id from orders where false").stdout, "id\n")
	same(t, f.orderly(0, "query", "--csv", "select id from orders where false").stdout, "id\n")
	same(t, f.orderly(0, "query", "delete from orderly.manifest").stdout, "DELETE 1\n")
	has(t, f.orderly(1, "query", "select nope").stderr, `"nope" does not exist`)
}

func TestVerifyExits3AndNamesTheDay(t *testing.T) {
	f := newTwoTables(t)
	f.orderly(0, "sync", "--table", "orders")
	f.orderly(0, "query", "update orders set note = 'x' where id = 2")
	has(t, f.orderly(3, "verify", "--table", "orders").stdout, "2026-03-02 in orders: 1 row missing, 1 extra")
	has(t, f.orderly(0, "verify", "--table", "orders", "--rewrite", "--json").stdout, `"rewritten":["2026-03-02"]`)
	has(t, f.orderly(0, "explain", "2").stdout, "a.csv line 4: wins", `"note":null`)
}

func TestVerifyCountsExpiredFilesAndNeverAdvisesWhatItHasJustDone(t *testing.T) {
	f := newFolder(t)
	f.write("orderly.yaml", "database: "+testrig.EmptyDatabase(t)+"\ntables: {orders: {source: in, day: day, columns: {id: bigint, day: date}}}")
	for id := range 7 {
		f.write(fmt.Sprintf("in/%d.csv", id), fmt.Sprintf("id,day\n%d,2026-03-0%d\n", id, id+1))
	}
	f.orderly(0, "sync")
	for id := range 6 {
		if err := os.Remove(filepath.Join(f.dir, fmt.Sprintf("in/%d.csv", id))); err != nil {
			t.Fatal(err)
		}
	}
	f.orderly(0, "query", "update orders set id = 66 where id = 6")
	same(t, f.orderly(0, "verify", "--rewrite").stdout, `orders: every day matches the source (1 file read)
  rewritten: 2026-03-07
  unverifiable: 6 files (0.csv, 1.csv, 2.csv and 3 more), being missing, rejected, waiting, held or just changed; the stored rows stand
`)

	f.orderly(0, "query", "create function spoil() returns trigger language plpgsql as 'begin new.id = 66; return new; end'")
	f.orderly(0, "query", "create trigger spoil before insert on orders for each row execute function spoil()")
	f.orderly(0, "query", "update orders set id = 66 where id = 6")
	out := f.orderly(3, "verify", "--rewrite").stdout
	if has(t, out, "still differs from its files on 1 day after the rewrite", "trigger"); strings.Contains(out, "--rewrite") {
		t.Errorf("it advises --rewrite:\n%s", out)
	}
}

func TestInitThenSyncLoadsAnExportAsItIs(t *testing.T) {
	testrig.SkipIfShort(t)
	f := newFolder(t)
	f.write("exports/März.csv", "Bestellungen\r\n\r\nBestell-Nr.;Datum;Summe\r\n007;13.03.2026;1.234,50 €\r\n008;01.04.2026;-0,03 €\r\n")
	f.write("settings/.keep", "")
	has(t, f.orderly(0, "init", "exports", "-c", "settings/orderly.yaml").stdout, "wrote settings/orderly.yaml")
	f.orderly(0, "sync", "-c", "settings/orderly.yaml")
	same(t, f.orderly(0, "query", "-c", "settings/orderly.yaml", "--csv", "select bestell_nr, datum, summe from orders order by 1").stdout,
		"bestell_nr,datum,summe\n007,2026-03-13,1234.50\n008,2026-04-01,-0.03\n")
}

func TestEveryCommandHasExamples(t *testing.T) {
	for _, command := range (&app{}).root().Commands() {
		has(t, command.Example, "orderly "+command.Name())
	}
	f := newFolder(t)
	has(t, f.orderly(0, "--version").stdout, "orderly version ")
	has(t, f.orderly(0, "completion", "bash").stdout, "__start_orderly")
}
