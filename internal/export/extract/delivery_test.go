package extract_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/dev/testrig"
)

// inBucket moves the site's source to a bucket.
func (s *site) inBucket() *testrig.Bucket {
	bucket := testrig.NewBucket(s)
	s.source = bucket.URL("")
	s.configure("lookback: 0s", ordinary)
	return bucket
}

func (s *site) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(s.Context(), testrig.Binary(s), args...)
	command.Dir = s.dir
	return command
}

func TestAKillAfterAnyRequestLosesAndDoublesNothing(t *testing.T) {
	for i, request := range []string{"list", "upload", "list of uploads", "look-up", "promotion", "confirmation", "delete"} {
		t.Run(request, func(t *testing.T) {
			s := newSite(t)
			bucket := s.inBucket()
			s.inShop(`insert into orders (id, note, updated_at) values (1, 'a', '2020-01-01')`)
			s.extract(1)
			s.inShop(`insert into orders (id, note, updated_at) values (2, 'b', '2020-01-02'), (3, 'c', '2020-01-03')`)

			var served atomic.Int64
			reached := make(chan struct{})
			bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if served.Add(1) <= int64(i) {
					next.ServeHTTP(w, r)
					return
				}
				next.ServeHTTP(httptest.NewRecorder(), r)
				close(reached)
				<-r.Context().Done()
			})
			testrig.KillAt(s, s.command("extract"), reached)
			bucket.Intercept(nil)
			s.equal(s.query(watermark), "2020-01-01 00:00:00+00")

			s.extract(3)
			s.loads("1|a", "2|b", "3|c")
			s.equal(bucket.Keys("_"))
		})
	}
}

func TestTheWatermarkWaitsForTheStore(t *testing.T) {
	s := newSite(t)
	bucket := s.inBucket()
	s.inShop(`insert into orders (id, note) values (1, 'a')`)
	var refusals atomic.Int64
	bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPut && refusals.Add(1) <= 4 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(w, r)
	})
	if _, err := s.worker().Extract(t.Context(), ingest.ExtractOptions{}); !errors.Is(err, ingest.ErrTemporary) {
		t.Errorf("got %v", err)
	}
	s.equal(s.query(watermark))
	s.extract(1)
	s.loads("1|a")
}

func TestTheWatermarkWaitsForACopyThatOnlyAnswered200(t *testing.T) {
	s := newSite(t)
	bucket := s.inBucket()
	s.inShop(`insert into orders (id, note) values (1, 'a')`)
	bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("X-Amz-Copy-Source") == "" {
			next.ServeHTTP(w, r)
		}
	})
	if _, err := s.worker().Extract(t.Context(), ingest.ExtractOptions{}); !errors.Is(err, ingest.ErrTemporary) {
		t.Errorf("got %v", err)
	}
	s.equal(s.query(watermark))
	bucket.Intercept(nil)
	s.extract(1)
	s.loads("1|a")
	s.equal(bucket.Keys("_"))
}

func TestNamesRiseThoughTheClockWentBack(t *testing.T) {
	s := newSite(t)
	s.inShop(`insert into orders (id, note) values (1, 'old')`)
	early := s.extract(1).File
	s.must(os.Rename(s.path("in/"+early), s.path("in/extract-29991231T235959.999999Z.parquet")))
	s.inShop(`update orders set note = 'new'`)
	late := s.extract(1).File
	s.equal([]string{late}, "extract-30000101T000000.000000Z.parquet")
	s.loads("1|new")

	// The rows of expired files still compete.
	s.must(os.RemoveAll(s.path("in")))
	s.inShop(`update orders set note = 'newest'`)
	s.extract(1)
	s.loads("1|newest")
}

func TestRacingExtractsWriteOneFile(t *testing.T) {
	s := newSite(t)
	bucket := s.inBucket()
	s.inShop(`insert into orders (id, note) values (1, 'a')`)
	var group errgroup.Group
	for range 4 {
		worker := s.worker()
		group.Go(func() error {
			_, err := worker.Extract(t.Context(), ingest.ExtractOptions{})
			return err
		})
	}
	s.must(group.Wait())
	s.equal(bucket.Keys(""), s.query(`select last_file from orderly.watermarks`)...)
	s.loads("1|a")
}

func TestTheCommandSkipsOtherTablesAndDoesNotPublish(t *testing.T) {
	s := newSite(t)
	const plain = "plain: {source: other, day: placed, columns: {placed: date}}"
	s.configure("", ordinary+"}\n  "+strings.TrimSuffix(plain, "}"))
	s.inShop(`insert into orders (id, updated_at) values (1, '2020-01-01')`)
	expect := func(exit int, want string, args ...string) {
		t.Helper()
		command := s.command(append([]string{"extract"}, args...)...)
		output, _ := command.CombinedOutput() // the exit code is checked
		if command.ProcessState.ExitCode() != exit || !strings.Contains(string(output), want) {
			t.Errorf("extract %v: %v: %s", args, command.ProcessState, output)
		}
	}
	expect(0, "orders: wrote 1 row to extract-")
	expect(0, "orders: no rows changed; watermark 2020-01-01T00:00:00Z", "--attempts", "1")
	expect(0, `.parquet","rows":1,"watermark":"2020-01-01T00:00:00Z","warnings":[`, "--full", "--json")
	expect(2, "table plain has no `extract`", "--table", "plain")

	s.configure("", ordinary)
	s.sync()
	s.configure("", ordinary+", publish: lake")
	expect(0, "no rows changed")
	s.equal(s.query(`select day from orderly.published_days`))

	s.must(os.WriteFile(s.path("orderly.yaml"), fmt.Appendf(nil, "database: %q\ntables:\n  %s", s.database, plain), 0o666))
	expect(2, "no table has an `extract`")
}
