package faults

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// snapshot is the database at one moment.
type snapshot struct {
	stored, entries, rows, days, totals, ledger, inserted, contents []string
}

func (w *world) snapshot() snapshot {
	w.t.Helper()
	if w.created = w.created || w.query(`select to_regclass('orders') is not null`)[0] == "t"; !w.created {
		return snapshot{ledger: []string{"0"}, inserted: []string{"0"}}
	}
	const mark = "--"
	lines := w.query("begin isolation level repeatable read;" + strings.Join([]string{
		`select path, etag from orderly.files where etag is not null`,
		`select path, etag, status from orderly.manifest`,
		// The model counts lines as in a CSV file, which has a header.
		strings.Replace(model.RowsQuery, "_line", "_line + (path like '%.parquet')::int", 1),
		model.DaysQuery,
		w.rules.TotalsQuery(),
		`select sum(rows_inserted - rows_deleted) from orderly.runs`,
		`select sum(rows_inserted) from orderly.runs`,
		model.ETagsQuery,
	}, "; select '"+mark+"';"))
	parts := [][]string{nil}
	for _, line := range lines {
		if line == mark {
			parts = append(parts, nil)
		} else {
			parts[len(parts)-1] = append(parts[len(parts)-1], line)
		}
	}
	return snapshot{parts[0], slices.Sorted(slices.Values(parts[1])), parts[2], parts[3], parts[4], parts[5], parts[6], parts[7]}
}

// audit checks what holds at any moment, however a run ended: the rows, the
// days, the summary and the runs' counters are exactly those of the file
// versions that the database says it has.
func (w *world) audit() snapshot {
	w.t.Helper()
	s := w.snapshot()
	w.stored = map[string]string{}
	for _, line := range s.stored {
		path, etag, _ := strings.Cut(line, "|")
		w.stored[path] = etag
	}
	for _, entry := range s.entries {
		if f := strings.Split(entry, "|"); f[2] != "rejected" && w.stored[f[0]] != f[1] {
			w.t.Fatalf("the manifest has %s, but the stored rows are those of %q", entry, w.stored[f[0]])
		}
	}
	w.wantRows(model.Union{w.files().Under(w.rules)}, s)
	var err error
	w.inserted, err = strconv.ParseInt(s.inserted[0], 10, 64)
	must(w.t, err)
	return s
}

func (w *world) wantRows(table model.Union, s snapshot) {
	w.t.Helper()
	wantLines(w.t, "rows", s.rows, table.RowsLike(s.rows)...)
	wantLines(w.t, "days", s.days, table.Days()...)
	wantLines(w.t, "summary", s.totals, table.Totals()...)
	wantLines(w.t, "rows inserted less rows deleted, over all runs", s.ledger, fmt.Sprint(len(s.rows)))
}

// files are those whose rows the table had at the last audit.
func (w *world) files() model.Files {
	files := model.Files{}
	for path, etag := range w.stored {
		files[path] = w.rules.Read(w.contents[etag])
	}
	return files
}

// wantStoredOnce checks the table together with the kept rows, after an audit
// and while no worker runs.
func (w *world) wantStoredOnce() {
	w.t.Helper()
	if !w.created {
		return
	}
	kept := w.query(model.SupersededTableQuery)
	if len(kept) != 1 {
		w.t.Fatalf("tables of kept rows: %q, want one", kept)
	}
	storage := model.ParseStorage(w.query(model.StorageQuery(kept[0])))
	wantLines(w.t, "the table and the kept rows", storage.Rows, model.Union{w.files().Under(w.rules)}.StoredLike(storage, w.contents)...)
}

// due returns the ETag whose rows each path should have after a sweep.
func (w *world) due() map[string]string {
	due, files := maps.Clone(w.stored), w.files()
	isThere := func(path string) bool { return w.source[path] != "" }
	for path, etag := range w.source {
		if w.isGood(etag) {
			due[path] = etag
			files.Load(path, w.rules.Read(w.contents[etag]), isThere)
		}
	}
	maps.DeleteFunc(due, func(path, _ string) bool {
		_, stays := files[path]
		return !stays || !isThere(path) && w.rules.Removes
	})
	return due
}

func (w *world) isGood(etag string) bool {
	rows, readable := w.contents[etag]
	return readable && w.rules.Accepts(rows)
}

// dueExit is how a sweep should end.
func (w *world) dueExit() int {
	for _, etag := range w.source {
		if !w.isGood(etag) {
			return exitAttention
		}
	}
	return exitDone
}

func (w *world) wantStored(want map[string]string) snapshot {
	w.t.Helper()
	s := w.audit()
	wantLines(w.t, "file versions in the table", pairs(w.stored), pairs(want)...)
	return s
}

// wantUnchanged checks that the table is as at the last audit.
func (w *world) wantUnchanged() {
	w.t.Helper()
	w.wantStored(w.stored)
}

// wantCurrent checks that the table and the manifest have caught up with the bucket.
func (w *world) wantCurrent() {
	w.t.Helper()
	s := w.wantStored(w.due())
	for path, etag := range w.source {
		status := "rejected"
		if w.isGood(etag) {
			status = "loaded"
		}
		if entry := path + "|" + etag + "|" + status; !slices.Contains(s.entries, entry) {
			w.t.Fatalf("the manifest lacks %s: %q", entry, s.entries)
		}
	}
}

// wantOldOrNew checks that a single batch took effect in whole or not at all.
func (w *world) wantOldOrNew() {
	w.t.Helper()
	old, due := w.stored, w.due()
	if w.audit(); !maps.Equal(w.stored, old) {
		wantLines(w.t, "file versions in a table that changed", pairs(w.stored), pairs(due)...)
	}
}

// converge checks the promise: one undisturbed sync makes the table right.
func (w *world) converge() outcome {
	w.t.Helper()
	o := w.sync().wantExit(w.dueExit())
	w.wantCurrent()
	return o
}

// wantCounted checks the counters of the latest run, both as printed and as recorded.
func (w *world) wantCounted(o outcome, files, inserted, deleted int) {
	w.t.Helper()
	want := fmt.Sprintf("%d|%d|%d", files, inserted, deleted)
	wantLines(w.t, "files loaded, rows inserted and rows deleted in "+o.output, []string{counters(o)}, want)
	w.wantQuery(latestCounters, want)
}

const latestCounters = `select files_loaded, rows_inserted, rows_deleted from orderly.runs order by id desc limit 1`

func counters(o outcome) string {
	return fmt.Sprintf("%d|%d|%d", o.FilesLoaded, o.RowsInserted, o.RowsDeleted)
}

func pairs(m map[string]string) (lines []string) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		lines = append(lines, key+"|"+m[key])
	}
	return lines
}
