package serve_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5"
)

const idleFiles = 5000

// recordFiles enters files as loaded and gone, which is quicker than loading them.
// It reports its own reads at once, lest they be taken for the replica's.
func (w *world) recordFiles(n int) {
	w.query(fmt.Sprintf(`
		insert into orderly.files (table_name, path, etag, read_etag, size, rows) select 'orders', 'old/' || n, 'e', 'e', 1, 0 from generate_series(1, %[1]d) n;
		insert into orderly.manifest (table_name, path, etag, size, status, rows_loaded) select 'orders', 'old/' || n, 'e', 1, 'missing', 0 from generate_series(1, %[1]d) n;
		insert into orderly.bad_rows (table_name, path, etag, line, reasons, details) select 'orders', 'old/' || n, 'e', 2, '{x}', '{x}' from generate_series(1, %[1]d) n;
		insert into orderly.runs (table_name, trigger, status, finished_at) select 'orders', 'event', 'success', now() from generate_series(1, %[1]d) n;
		analyze orderly.files, orderly.manifest, orderly.bad_rows, orderly.runs;
		select pg_stat_force_next_flush()`, n))
}

// rowsRead returns how many rows and index entries were read from the tables
// that grow with the files. A session reports its own at the latest when it ends,
// so this ends the replica's, whose next statements may fail.
func (w *world) rowsRead() int {
	w.query(`select pg_terminate_backend(pid, 60000) from pg_stat_activity where datname = current_database() and application_name = 'orderly'`)
	n, err := strconv.Atoi(w.query(`
		select sum(seq_tup_read + (select sum(idx_tup_read) from pg_stat_user_indexes i where i.relid = t.relid))
		from pg_stat_user_tables t where schemaname = 'orderly' and relname in ('files', 'manifest', 'bad_rows', 'runs')`)[0])
	must(w.t, err)
	return n
}

// awaitLooks waits until the repairs have been looked for twice, with no other reader of the count.
func (w *world) awaitLooks() {
	const looks = `select seq_scan + idx_scan from pg_stat_user_tables where relid = 'orderly.changes'::regclass`
	w.rowsRead()
	w.await(fmt.Sprintf(`select (%s) >= %s + 2`, looks, w.query(looks)[0]), "t")
}

func TestIdlingReadsNoFilesAndStillNoticesEdits(t *testing.T) {
	w := newWorld(t)
	w.put("a.csv", order(1))
	r := w.start()
	w.recordFiles(idleFiles)
	watch := func() {
		r.awaitMetrics(fmt.Sprintf(`orderly_manifest_files{status="missing",table="orders"} %d`, idleFiles))
		if !eventually(func() bool { status, _ := r.get("/"); return status == 200 }) {
			t.Fatal("the page never showed")
		}
	}
	watch()
	w.awaitLooks()
	w.awaitLooks()
	before := w.rowsRead()
	watch()
	w.awaitLooks()
	if read := w.rowsRead() - before; read > idleFiles/10 {
		t.Errorf("idling read %d rows", read)
	}

	// An edit that commits late is neither missed nor in the way of a load.
	conn, err := pgx.Connect(t.Context(), w.database)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `begin; delete from orderly.manifest where path = 'a.csv'`)
	must(t, err)
	w.put("b.csv", order(2))
	r.postUntilTaken(w.event(created, "b.csv"))
	w.awaitModel()
	r.awaitMetrics(`orderly_manifest_files{status="loaded",table="orders"} 2`, `orderly_table_rows{table="orders"} 2`)
	w.awaitLooks()
	_, err = conn.Exec(t.Context(), `commit`)
	must(t, err)
	w.await(`select files_loaded from orderly.runs where trigger = 'repair' and status = 'success'`, "1")
	w.awaitModel()
}

func TestEveryKindOfEditIsCounted(t *testing.T) {
	w := newWorld(t)
	bad := order(2)
	bad.Amount = -1
	w.put("a.csv", order(1), bad)
	w.run(0, "sync")
	const count = `select sum(n) from orderly.changes where table_name = 'orders'`
	for _, edit := range []string{
		`update orderly.dead_letters set fix = '{"amount": "1"}'`,
		`begin isolation level serializable; update orderly.dead_letters set fix = null; commit`,
		`delete from orderly.dead_letters`,
		`truncate orderly.manifest`,
	} {
		before := w.query(count)[0]
		w.query(edit)
		if after := w.query(count)[0]; after == before {
			t.Errorf("%s left the count at %s", edit, after)
		}
	}
}
