package mirror_test

import (
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/orderly/orderly/ingest"
)

func TestEveryWritingCommandKeepsTheMirrorEqual(t *testing.T) {
	s := newSite(t)
	s.write("in/a.csv", header+"1,2026-03-01,one\n2,2026-03-02,two\n")
	_, err := s.worker().Sync(t.Context(), ingest.SyncOptions{DryRun: true})
	s.must(err)
	if _, err := os.Stat(s.path("lake")); err == nil {
		t.Fatal("a dry run published")
	}
	s.sync()
	s.equal(s.inFolder("lake"), first+" one", second+" two")

	s.write("in/b.csv", header+"2,2026-03-01,moved\n")
	s.sync("b.csv")
	s.equal(s.inFolder("lake"), first+" one moved")

	s.must(os.Remove(s.path("in/b.csv")))
	_, err = s.worker().Purge(t.Context(), ingest.PurgeOptions{Globs: []string{"b.csv"}})
	s.must(err)
	s.equal(s.inFolder("lake"), first+" one", second+" two")

	s.write("in/a.csv", header+"1,2026-03-01,again\n2,2026-03-02,two\n")
	_, err = s.worker().Reingest(t.Context(), ingest.ReingestOptions{All: true})
	s.must(err)
	s.equal(s.inFolder("lake"), first+" again", second+" two")

	s.query(`update orders set note = 'damaged' where id = 1; delete from orderly.published_days`)
	s.sync()
	s.equal(s.inFolder("lake"), first+" again", second+" two")
	_, err = s.worker().Verify(t.Context(), ingest.VerifyOptions{Rewrite: true})
	s.must(err)
	s.equal(s.inFolder("lake"), first+" again", second+" two")

	s.write("in/a.csv", header+"1,2026-03-02,rebuilt\n")
	_, err = s.worker().Reingest(t.Context(), ingest.ReingestOptions{Rebuild: true})
	s.must(err)
	s.equal(s.inFolder("lake"), second+" rebuilt")
}

func TestOnlyChangedDaysAreWritten(t *testing.T) {
	s, bucket := newLake(t)
	s.write("in/a.csv", header+"1,2026-03-01,one\n")
	s.sync()

	var mu sync.Mutex
	var requests, promoted []string
	bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		mu.Lock()
		requests = append(requests, r.Method)
		if key := strings.TrimPrefix(r.URL.Path, "/"+bucket.Name+"/"); isPromotion(r) {
			promoted = append(promoted, key)
		} else if isUpload(r) && (!strings.HasPrefix(key, "_tmp/") || strings.Contains(key, ".parquet")) {
			t.Errorf("readers may see the upload %s", key)
		}
		mu.Unlock()
		next.ServeHTTP(w, r)
	})
	seen := func(list *[]string) []string {
		mu.Lock()
		defer mu.Unlock()
		return *list
	}
	s.sync("a.csv")
	s.equal(seen(&requests))

	s.write("in/b.csv", header+"2,2026-03-02,two\n")
	s.sync()
	s.sync()
	s.equal(seen(&promoted), record, second)
}

func TestANewLocationOrColumnRepublishesEveryDay(t *testing.T) {
	s := newSite(t)
	s.configure("lake", "{id: bigint, placed: date}")
	s.write("in/a.csv", header+"1,2026-03-01,one\n")
	s.write("in/b.csv", header+"2,2026-03-02,two\n")
	s.sync()

	// No load rewrites the day of a file that is gone.
	s.must(os.Remove(s.path("in/b.csv")))
	before, err := os.ReadFile(s.path("lake/" + second))
	s.must(err)
	s.configure("lake", columns)
	s.sync()
	after, err := os.ReadFile(s.path("lake/" + second))
	s.must(err)
	if strings.Contains(string(before), "note") || !strings.Contains(string(after), "note") {
		t.Error("the unchanged day did not gain the new column")
	}

	s.configure("elsewhere", columns)
	s.sync()
	s.equal(s.inFolder("elsewhere"), first+" one", second+" ")
}

func TestTroubleWithTheSourceDoesNotStopTheMirror(t *testing.T) {
	s := newSite(t)
	s.write("in/a.csv", header+"1,2026-03-01,one\n")
	s.write("in/bad.csv", header+"x,2026-03-02,two\n")
	s.sync()
	s.equal(s.inFolder("lake"), first+" one")

	s.must(os.RemoveAll(s.path("in")))
	s.configure("elsewhere", columns)
	if s.start()() == nil {
		t.Error("a sweep of a missing source succeeded")
	}
	s.equal(s.inFolder("elsewhere"), first+" one")
	s.equal(s.query(`select status from orderly.runs order by id`), "attention", "failed")
}

func TestASweepClearsLeftoversThoughNothingChanged(t *testing.T) {
	s := newSite(t)
	s.write("in/a.csv", header+"1,2026-03-01,one\n")
	s.sync()
	s.write("lake/_tmp/.HALFWRITTENHALFWRITTEN2345.tmp", "PAR1")
	s.write("lake/README", "not ours")
	s.sync()
	s.equal(s.inFolder("lake"), "README", first+" one")
}
