package serve_test

import (
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for a replica's timers, so more run at once than there are cores.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	testrig.Main(m)
}

const (
	token = "open-sesame"

	// awkward is spelled differently by each way of encoding or decoding it.
	awkward = "dt=2026-03-01/a b+c%20注文.csv"

	// patience only ends a test that would otherwise hang.
	patience = 2 * time.Minute
)

// world is a bucket, a database, and the settings for replicas between them.
type world struct {
	t        *testing.T
	database string
	bucket   *testrig.Bucket
	files    model.Files

	top     string   // more settings at the top level
	serve   string   // more settings under serve, each after a comma
	sources string   // of the table orders, in place of its one source
	table   string   // more settings of the table orders
	tables  string   // more tables
	pooler  string   // the replicas' way to the database, if not direct
	env     []string // for replicas that are processes

	tokenless bool
}

func newWorld(t *testing.T) *world {
	testrig.SkipIfShort(t, "TestTokenGuardsEventsAndThePageOnly", "TestEventDuringItsFilesLoadIsNotLost")
	t.Parallel()
	return &world{t: t, database: testrig.EmptyDatabase(t), bucket: testrig.NewBucket(t), files: model.Files{}}
}

// config writes the settings as they are now.
func (w *world) config() string {
	database := w.database
	if w.pooler != "" {
		database = w.pooler
	}
	source := "source: " + w.bucket.URL("in/")
	if w.sources != "" {
		source = "sources: {" + w.sources + "}"
	}
	table := strings.Join([]string{source, model.Settings, string(model.One), w.table}, "\n")
	if !strings.Contains(w.table, "sweep:") {
		table += fmt.Sprintf("\nsweep: 0 %d * * *", (time.Now().UTC().Hour()+12)%24) // never during the test
	}
	text := fmt.Sprintf("database: %q\nretry: {base: 100ms, cap: 1s}\nserve: {listen: \"127.0.0.1:0\", token: %s%s}\ntables:\n  orders:\n    %s\n  %s\n%s\n",
		database, token, w.serve, strings.ReplaceAll(table, "\n", "\n    "), w.tables, w.top)
	if w.tokenless {
		text = strings.Replace(text, ", token: "+token, "", 1)
	}
	path := filepath.Join(w.t.TempDir(), "orderly.yaml")
	must(w.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func order(id int) model.Row {
	return model.Row{ID: int64(id), Day: "2026-03-01", Version: 1, Amount: 10 * id, Status: "paid"}
}

func (w *world) put(path string, rows ...model.Row) {
	w.bucket.Put("in/"+path, model.CSV(rows))
	w.files[path] = rows
}

// event is what S3 sends about these paths.
func (w *world) event(name string, paths ...string) string {
	var records []string
	for _, path := range paths {
		records = append(records, fmt.Sprintf(`{"eventSource":"aws:s3","eventName":%q,"s3":{"bucket":{"name":%q},"object":{"key":%q}}}`,
			name, w.bucket.Name, url.QueryEscape("in/"+path)))
	}
	return `{"Records":[` + strings.Join(records, ",") + `]}`
}

func (w *world) query(sql string) []string {
	w.t.Helper()
	return testrig.Query(w.t, w.database, sql)
}

func (w *world) want(sql string, want ...string) {
	w.t.Helper()
	if got := w.query(sql); !slices.Equal(got, want) {
		w.t.Fatalf("%s\n got %q\nwant %q", sql, got, want)
	}
}

func (w *world) await(sql string, want ...string) {
	w.t.Helper()
	var got []string
	if !eventually(func() bool { got = w.query(sql); return slices.Equal(got, want) }) {
		w.t.Fatalf("%s\n got %q\nwant %q", sql, got, want)
	}
}

// awaitModel waits until the table holds what the files say.
func (w *world) awaitModel() {
	w.t.Helper()
	w.await(model.RowsQuery, w.files.Rows(model.One)...)
	w.want(model.TotalsQuery, w.files.Totals(model.One)...)
}

// awaitIdle waits until every event has been dealt with.
func (w *world) awaitIdle() {
	w.t.Helper()
	w.await(`select count(*) from orderly.river_job where finalized_at is null and args ? 'paths'`, "0")
}

func eventually(done func() bool) bool {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if done() {
			return true
		}
	}
	return false
}

var must = testrig.Must

var wantIn = testrig.Mentions

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in\n%s", part, text)
		}
	}
}
