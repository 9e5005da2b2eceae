package faults

import (
	"crypto/md5"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

const prefix = "in/"

// world is a bucket and a database, and what the test knows of both.
type world struct {
	t        *testing.T
	rules    model.Rules
	dir      string
	bucket   *testrig.Bucket
	location string // the bucket, unless a test has its files elsewhere
	database string

	// What the next process is given.
	workerURL string
	secretKey string
	patience  time.Duration

	source   map[string]string      // the ETag of each path in the bucket
	contents map[string][]model.Row // of every readable upload, by ETag
	stored   map[string]string      // the ETag whose rows each path had at the last audit
	inserted int64                  // by all runs, at the last audit
	created  bool                   // the table was seen to exist
}

func newWorld(t *testing.T, mode model.Mode) *world {
	testrig.SkipIfShort(t)
	return newWorldOn(t, mode, testrig.Database(t))
}

// newEmptyWorld has a database that was never migrated.
func newEmptyWorld(t *testing.T, mode model.Mode) *world {
	testrig.SkipIfShort(t)
	return newWorldOn(t, mode, testrig.EmptyDatabase(t))
}

func newWorldOn(t *testing.T, mode model.Mode, database string) *world {
	w := &world{
		t: t, dir: t.TempDir(), bucket: testrig.NewBucket(t), database: database,
		workerURL: database, secretKey: testrig.SecretKey, patience: 5 * time.Minute,
		source: map[string]string{}, stored: map[string]string{}, contents: map[string][]model.Row{},
	}
	w.location = w.bucket.URL(prefix)
	w.follow(model.Rules{Mode: mode})
	return w
}

func (w *world) follow(rules model.Rules) {
	w.rules = rules
	w.configure(rules.Settings())
}

func (w *world) configure(settings string) {
	table := settings
	if !strings.Contains(settings, "\nsources:") {
		table = "source: " + w.location + "\n" + settings
	}
	text := "database: ${DATABASE_URL}\nretry: {attempts: 3, base: 2ms, cap: 100ms}\ntables:\n  orders:" +
		strings.ReplaceAll("\n"+table, "\n", "\n    ")
	must(w.t, os.WriteFile(filepath.Join(w.dir, "orderly.yaml"), []byte(text), 0o600))
}

func (w *world) removeOnDelete() {
	w.rules.Removes = true
	w.follow(w.rules)
}

func (w *world) put(path string, rows ...model.Row) {
	w.contents[w.upload(path, w.rules.Layout.CSV(rows))] = rows
}

// spoil uploads content that is rejected.
func (w *world) spoil(path string) {
	w.upload(path, []byte("<html>The export failed.</html>\n"))
}

func (w *world) upload(path string, content []byte) (etag string) {
	w.bucket.Put(prefix+path, content)
	w.source[path] = fmt.Sprintf("%x", md5.Sum(content))
	return w.source[path]
}

func (w *world) delete(path string) {
	w.bucket.Delete(prefix + path)
	delete(w.source, path)
}

func (w *world) query(sql string) []string {
	w.t.Helper()
	return testrig.Query(w.t, w.database, sql)
}

func (w *world) wantQuery(sql string, want ...string) {
	w.t.Helper()
	wantLines(w.t, sql, w.query(sql), want...)
}

// wantRuns checks the status of every run, in order.
func (w *world) wantRuns(statuses ...string) {
	w.t.Helper()
	w.wantQuery(`select status from orderly.runs order by id`, statuses...)
}

func (w *world) terminateBackends() {
	// The lease goes first. Otherwise a run could retry while it still has that, and lose it unawares.
	w.query(`select pg_terminate_backend(pid, 300000) from pg_stat_activity
		where datname = current_database() and application_name = 'orderly'
		order by query like '%a run is alive%' desc`)
}

// someoneWaits reports whether a backend is waiting for a lock.
func (w *world) someoneWaits() bool {
	return len(w.query(`select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`)) > 0
}

func order(id int64, day string, version, amount int) model.Row {
	return model.Row{ID: id, Day: day, Version: version, Amount: amount, Status: "paid"}
}

// putOrders uploads two files of two rows each.
func (w *world) putOrders() {
	w.put("a.csv", order(1, "2024-01-10", 1, 10), order(2, "2024-02-10", 1, 20))
	w.put("b.csv", order(3, "2024-02-10", 1, 30), order(4, "2024-03-10", 1, 40))
}

// withChangePending returns a loaded table whose two files have since been
// overwritten: 4 rows are to go, and 5 to come, one of them to a new month.
func withChangePending(t *testing.T, mode model.Mode) *world {
	w := newWorld(t, mode)
	w.putOrders()
	w.converge()
	w.put("a.csv", order(1, "2024-05-10", 2, 11), order(2, "2024-02-10", 2, 21))
	w.put("b.csv", order(3, "2024-02-11", 2, 31), order(4, "2024-03-10", 2, 41), order(5, "2024-01-10", 1, 51))
	w.bucket.Downloads()
	return w
}
