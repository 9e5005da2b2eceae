package serve_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// run runs a command that must end with that exit code, and returns its output.
func (w *world) run(exit int, args ...string) string {
	w.t.Helper()
	cmd := exec.Command(testrig.Binary(w.t), append(args, "-c", w.config())...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit {
		w.t.Fatalf("orderly %s: %v, want exit %d\n%s", args, err, exit, output)
	}
	return string(output)
}

func TestStatusNeedsNoServerAndExits3WhenStale(t *testing.T) {
	w := newWorld(t)
	w.table = "fresh_within: 26h"
	wantIn(t, w.run(3, "status"), "orders: stale; never loaded")
	wantIn(t, w.run(3, "status", "--json"), `"stale":true,"last_success":null`, `"days":[]`)
	w.want(`select to_regnamespace('orderly') is null`, "t")

	w.put("a.csv", order(1))
	w.run(0, "sync")
	wantIn(t, w.run(0, "status"), "orders: fresh; last success")

	w.query(`update orderly.runs set finished_at = now() - interval '75 hours';
		insert into orderly.runs (table_name, trigger, status, finished_at, error)
		values ('orders', 'extract', 'success', now(), null), ('orders', 'sync', 'failed', now(), 'no bucket')`)
	wantIn(t, w.run(3, "status"), "orders: stale; last success 3d 3h ago, expected within 26h", "failed: no bucket")
}

func TestStatusShowsFilesDeadLettersLateRowsAndDays(t *testing.T) {
	testrig.RequireMinIO(t) // the stand-in cannot list a name with a control character
	w := newWorld(t)
	w.table = "late_after: 1d"
	later, bad := order(3), order(4)
	later.Day, bad.Day, bad.Amount = "2026-03-04", "2100-01-01", -1
	w.put("a.csv", order(1), order(2), bad)
	w.put("gone.csv", later)
	w.run(0, "sync")
	w.bucket.Delete("in/gone.csv")
	w.bucket.Put("in/\x1b[31m.csv", nil)
	w.run(3, "sync")

	wantIn(t, w.run(3, "status"), "orders: needs attention", "1 loaded, 1 missing, 1 rejected", "3 on 2 days; 3 came late",
		"2026-03-01 █··▄ 2026-03-04, at most 2", "amount_ok: 1 row", `\x1b[31m.csv`)
	wantIn(t, w.run(3, "status", "--json"), `"dead_letters":{"amount_ok":1}`, `"rows_late":3`,
		`"days":[{"day":"2026-03-01","rows":2},{"day":"2026-03-04","rows":1}]`,
		`"path":"a.csv","kind":"bad_rows","reason":"Loaded without 1 bad row. Line 4: `, `"path":"gone.csv","kind":"missing"`)
}

func TestOnlyANewOrChangedFileKeepsATableFromBeingOverdue(t *testing.T) {
	w := newWorld(t)
	w.table = "files_due: 26h"
	w.run(0, "sync")
	wantIn(t, w.run(3, "status", "--json"), `"last_file_at":null,"reasons":["overdue"]`)
	w.put("a.csv", order(1))
	w.put("gone.csv", order(2))
	w.run(0, "sync")
	wantIn(t, w.run(0, "status", "--strict", "--json"), `"last_file_at":"20`, `"reasons":[]`)

	w.query(`update orderly.last_files set loaded_at = now() - interval '27 hours'; delete from orderly.manifest`)
	w.run(0, "sync")
	w.put("a.csv", order(1))
	w.bucket.Delete("in/gone.csv")
	w.run(0, "purge", "gone.csv")
	w.run(0, "reingest", "--all")
	w.run(0, "reingest", "--rebuild")
	w.table += "\nread: {nulls: [none]}"
	w.run(0, "sync")
	w.put("a.csv", order(3))
	w.run(0, "sync", "--dry-run")
	w.bucket.Put("in/a.csv", nil)
	w.run(3, "sync")
	wantIn(t, w.run(3, "status", "--json"), `"reasons":["rejected","overdue"]`)

	w.put("a.csv", order(3))
	w.run(0, "sync")
	w.query(`delete from orderly.runs`)
	w.run(0, "sync")
	w.run(0, "status", "--strict")
}

func TestStatusStrictExits3WhileRunsFailOrAMonthLacksRows(t *testing.T) {
	w := newWorld(t)
	strictly := func(reasons string) {
		t.Helper()
		w.run(0, "status")
		wantIn(t, w.run(3, "status", "--strict", "--json"), `"reasons":`+reasons)
	}
	w.table = "on_delete: remove"
	w.put("a.csv", order(1))
	w.run(0, "sync")
	w.denyListings()
	w.run(1, "sync")
	w.query(`insert into orderly.runs (table_name, trigger, status, finished_at) values ('orders', 'sync', 'interrupted', now()), ('orders', 'extract', 'success', now())`)
	strictly(`["failing"]`)

	w.bucket.Intercept(nil)
	w.bucket.Delete("in/a.csv")
	w.run(3, "sync")
	wantIn(t, w.run(3, "status", "--json"), `"reasons":["held"]`, `"kind":"shrinks"`)

	w.table = ""
	w.run(0, "sync")
	w.run(0, "status", "--strict")
	w.query(`truncate orders_2026_03`)
	w.run(3, "sync")
	wantIn(t, w.run(3, "status", "--json"), `"reasons":["edited"]`)
}

func TestStatusReadsWhatAReleaseStoredWithoutUpgradingIt(t *testing.T) {
	w := newWorld(t)
	dump, err := os.ReadFile("../../testdata/releases/1.sql")
	must(t, err)
	w.query(string(dump))
	w.table = "files_due: 36500d"
	for _, stage := range []string{"as released", "migrated"} {
		wantIn(t, w.run(3, "status", "--json"), `"last_file_at":"20`, `"reasons":["rejected"]`, `"path":"rejected.csv"`)
		if stage == "as released" {
			w.want(`select to_regclass('orderly.last_files') is null`, "t")
			w.run(2, "sync") // it migrates the schema, and is then refused for its other source
			w.query(`delete from orderly.runs where status = 'failed'`)
		}
	}
	w.want(`select table_name from orderly.last_files`, "orders")
}

func TestStatusNeedsOnlyTheGrantsThatAReleaseNeeded(t *testing.T) {
	w := newWorld(t)
	w.put("a.csv", order(1))
	w.run(0, "sync")
	w.query(`revoke all on all tables in schema orderly from current_user;
		grant select on orderly.manifest, orderly.runs, orderly.dead_letters, orderly.bad_rows, orderly.days to current_user`)
	wantIn(t, w.run(0, "status", "--strict", "--json"), `"last_file_at":"20`, `"last_load":{"id":1,`)
}
