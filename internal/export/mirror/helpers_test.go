package mirror_test

import (
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestMain(m *testing.M) { testrig.Main(m) }

const (
	columns = "{id: bigint, placed: date, note: text}"
	record  = "_orderly.json"
	header  = "id,placed,note\n"
	first   = "day=2026-03-01/data.parquet"
	second  = "day=2026-03-02/data.parquet"
)

// site is a table that loads from a directory, and publishes to the directory lake.
type site struct {
	*testing.T
	dir, database string
}

func newSite(t *testing.T) *site {
	testrig.SkipIfShort(t, "TestOnlyChangedDaysAreWritten")
	t.Parallel()
	s := &site{t, t.TempDir(), testrig.Database(t)}
	s.configure("lake", columns)
	return s
}

// newLake returns a site that publishes to a bucket.
func newLake(t *testing.T) (*site, *testrig.Bucket) {
	s, bucket := newSite(t), testrig.NewBucket(t)
	s.configure(bucket.URL(""), columns)
	return s, bucket
}

func (s *site) must(err error) {
	s.Helper()
	testrig.Must(s, err)
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) write(name, content string) {
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o777))
	s.must(os.WriteFile(s.path(name), []byte(content), 0o666))
}

func (s *site) configure(publish, columns string) {
	s.write("orderly.yaml", fmt.Sprintf(`
database: %q
retry: {attempts: 3, base: 1ms, cap: 1ms}
tables:
  orders: {source: in, day: placed, key: id, timezone: Asia/Tokyo, publish: %q, columns: %s}`, s.database, publish, columns))
}

func (s *site) worker() *ingest.Worker {
	cfg, err := ingest.LoadConfig(s.path("orderly.yaml"))
	s.must(err)
	worker, err := ingest.Open(s.Context(), cfg, ingest.Options{Logger: slog.New(slog.DiscardHandler)})
	s.must(err)
	s.Cleanup(func() { s.must(worker.Close()) })
	return worker
}

// start begins a sync, and returns a function that waits for its error.
func (s *site) start(paths ...string) (wait func() error) {
	worker, done := s.worker(), make(chan error, 1)
	go func() {
		_, err := worker.Sync(s.Context(), ingest.SyncOptions{Paths: paths})
		done <- err
	}()
	return func() error { return <-done }
}

func (s *site) sync(paths ...string) {
	s.Helper()
	s.must(s.start(paths...)())
}

func (s *site) query(sql string) []string { return testrig.Query(s, s.database, sql) }

func (s *site) equal(got []string, want ...string) {
	s.Helper()
	if !slices.Equal(got, want) {
		s.Fatalf("got  %q\nwant %q", got, want)
	}
}

// describe spells an object as its path and the notes in it.
func (s *site) describe(path string, content []byte) string {
	if !strings.HasSuffix(path, ".parquet") {
		return path
	}
	type order struct {
		Note string `parquet:"note,optional"`
	}
	orders, err := parquet.Read[order](strings.NewReader(string(content)), int64(len(content)))
	s.must(err)
	for _, o := range orders {
		path += " " + o.Note
	}
	return path
}

func (s *site) inFolder(name string) (objects []string) {
	folder := os.DirFS(s.path(name))
	s.must(fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == record {
			return err
		}
		content, err := fs.ReadFile(folder, path)
		objects = append(objects, s.describe(path, content))
		return err
	}))
	return objects
}

func (s *site) inBucket(bucket *testrig.Bucket) (objects []string) {
	for _, key := range bucket.Keys("") {
		if key != record {
			objects = append(objects, s.describe(key, bucket.Get(key)))
		}
	}
	return objects
}

func isPromotion(r *http.Request) bool { return r.Header.Get("X-Amz-Copy-Source") != "" }

func isUpload(r *http.Request) bool { return r.Method == http.MethodPut && !isPromotion(r) }

func isDelete(r *http.Request) bool { return r.Method == http.MethodDelete }

// stall keeps the first chosen request from the store until release is called.
func stall(t *testing.T, bucket *testrig.Bucket, chosen func(*http.Request) bool) (reached <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	var taken atomic.Bool
	bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if chosen(r) && taken.CompareAndSwap(false, true) {
			close(arrived)
			<-released
		}
		next.ServeHTTP(w, r)
	})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	return arrived, release
}
