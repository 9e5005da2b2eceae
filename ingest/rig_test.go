package ingest

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

func TestMain(m *testing.M) {
	// Defaults for the property tests, which the command line overrides.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "12", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	if err := os.Setenv("ORDERLY_TEST_SECRET", "hunter2-pepper"); err != nil { // t.Setenv is not for parallel tests
		panic(err)
	}
	testrig.Main(m)
}

// Most tests use these settings, with files made by csv.
const (
	plain = "columns: {id: bigint, day: date, version: integer, amount: \"numeric(12,2)\"}\nday: day\n"
	keyed = plain + "key: id\nversion: version\n"
	many  = keyed + "rows_per_key: many\n"

	// unjudged is for tests of what becomes of content that would be held.
	unjudged = "accept: all\n"
)

func csv(rows ...string) string {
	return strings.Join(append([]string{"id,day,version,amount"}, rows...), "\n") + "\n"
}

// shop is a database, a bucket, and the settings of a table "orders" that is
// fed from the folder "in".
type shop struct {
	t          *testing.T
	database   string
	bucket     *testrig.Bucket
	name       string
	source     string
	settings   string // in which $IN stands for the source, as `sources` needs it
	others     string // more entries of `tables`
	batchFiles int
}

func newShop(t *testing.T, settings string) *shop {
	t.Helper()
	skipMostIfShort(t)
	t.Parallel()
	return newShopOn(t, testrig.Database(t), settings)
}

// newEmptyShop has a database that was never migrated.
func newEmptyShop(t *testing.T, settings string) *shop {
	t.Helper()
	skipMostIfShort(t)
	t.Parallel()
	return newShopOn(t, testrig.EmptyDatabase(t), settings)
}

func newShopOn(t *testing.T, database, settings string) *shop {
	t.Helper()
	bucket := testrig.NewBucket(t)
	return &shop{t: t, database: database, bucket: bucket, name: "orders", source: bucket.URL("in"), settings: settings}
}

func (s *shop) put(path, content string) { s.bucket.Put("in/"+path, []byte(content)) }

func (s *shop) delete(path string) { s.bucket.Delete("in/" + path) }

func (s *shop) configFile() string {
	s.t.Helper()
	file := filepath.Join(s.t.TempDir(), "orderly.yaml")
	settings := strings.ReplaceAll(s.settings, "$IN", s.source)
	if !strings.Contains("\n"+settings, "\nsources:") {
		settings = "source: " + s.source + "\n" + settings
	}
	text := fmt.Sprintf("database: %s\nretry: {base: 1ms}\ntables:\n  %s:\n    %s\n%s",
		s.database, s.name, strings.ReplaceAll(settings, "\n", "\n    "), strings.ReplaceAll(s.others, "$IN", s.source))
	s.check(os.WriteFile(file, []byte(text), 0o600))
	return file
}

// open returns a new worker, as a new process would have.
func (s *shop) open() *Worker {
	s.t.Helper()
	cfg, err := LoadConfig(s.configFile())
	s.check(err)
	worker, err := Open(s.t.Context(), cfg, Options{Logger: slog.New(slog.DiscardHandler)})
	s.check(err)
	if s.batchFiles > 0 {
		worker.batchFiles = s.batchFiles
	}
	return worker
}

// try makes one run with a new worker.
func (s *shop) try(command func(*Worker) ([]Result, error)) Result {
	s.t.Helper()
	worker := s.borrow()
	results, err := command(worker)
	s.giveBack(worker)
	if len(results) != 1 {
		s.t.Fatalf("got %d results: %v", len(results), err)
	}
	return results[0]
}

func (s *shop) trySync(options SyncOptions) Result {
	s.t.Helper()
	return s.try(func(w *Worker) ([]Result, error) { return w.Sync(s.t.Context(), options) })
}

func (s *shop) tryReingest(options ReingestOptions) Result {
	s.t.Helper()
	return s.try(func(w *Worker) ([]Result, error) { return w.Reingest(s.t.Context(), options) })
}

// ends fails the test unless the run ended with that status.
func (s *shop) ends(status Status, result Result) Result {
	s.t.Helper()
	if result.Status != status {
		s.t.Fatalf("the run ended in %s, want %s: %v %v", result.Status, status, result.Err, result.Rejections)
	}
	return result
}

func (s *shop) sync(paths ...string) Result {
	s.t.Helper()
	return s.ends(Success, s.trySync(SyncOptions{Paths: paths}))
}

// syncRejects syncs, and expects one file to stand rejected with these words.
func (s *shop) syncRejects(words ...string) Result {
	s.t.Helper()
	result := s.ends(Attention, s.trySync(SyncOptions{}))
	if len(result.Rejections) != 1 {
		s.t.Fatalf("rejections: %v, want one", result.Rejections)
	}
	mentions(s.t, result.Rejections[0].Error, words...)
	return result
}

func (s *shop) purge(globs ...string) Result {
	s.t.Helper()
	return s.ends(Success, s.try(func(w *Worker) ([]Result, error) { return w.Purge(s.t.Context(), PurgeOptions{Globs: globs}) }))
}

// refused expects a configuration error with these words.
func (s *shop) refused(result Result, words ...string) {
	s.t.Helper()
	if _, ok := errors.AsType[*config.Error](result.Err); !ok {
		s.t.Fatalf("got %s, %v; want a configuration error", result.Status, result.Err)
	}
	mentions(s.t, result.Error, words...)
}

func (s *shop) query(sql string) []string {
	s.t.Helper()
	return testrig.Query(s.t, s.database, sql)
}

func (s *shop) want(sql string, rows ...string) {
	s.t.Helper()
	if diff := cmp.Diff(rows, s.query(sql), cmpopts.EquateEmpty()); diff != "" {
		s.t.Fatalf("%s (-want +got):\n%s", sql, diff)
	}
}

// holds expects exactly these rows, spelled "id|day|amount|path".
func (s *shop) holds(rows ...string) {
	s.t.Helper()
	s.want(`select o.id, day, amount, path from orders o left join orderly.files f on f.id = _file_id order by 1, 2, 3, 4`, rows...)
}

// entries expects exactly these manifest entries, spelled "path|status".
func (s *shop) entries(rows ...string) {
	s.t.Helper()
	s.want(`select path, status from orderly.manifest order by 1, 2`, rows...)
}

// kept names the private table of the rows that are stored but not in the table.
func (s *shop) kept() string {
	s.t.Helper()
	names := s.query(model.SupersededTableQuery)
	if len(names) != 1 {
		s.t.Fatalf("tables of kept rows: %q, want one", names)
	}
	return names[0]
}

func (s *shop) originFaults() []string {
	s.t.Helper()
	return s.query(model.OriginFaultsQuery(s.query(model.SupersededTableQuery)...))
}

func (s *shop) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// oneIfShort leaves a single case under -short, and not the same one to every test.
func oneIfShort[T any](t *testing.T, all []T) []T {
	if testing.Short() {
		return all[len(t.Name())%len(all):][:1]
	}
	return all
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

var mentions = testrig.Mentions

// warns expects one of the warnings to have all these words.
func warns(t *testing.T, result Result, words ...string) {
	t.Helper()
	if !slices.ContainsFunc(result.Warnings, func(warning string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(warning, word) })
	}) {
		t.Fatalf("no warning mentions %q among %q", words, result.Warnings)
	}
}
