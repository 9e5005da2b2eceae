package mirror_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/dev/testrig"
)

// mirrorLock finds the holder of the mirror's lock, and those who wait for it.
const mirrorLock = ` from pg_locks
	where locktype = 'advisory' and (classid::bigint << 32 | objid::bigint) = hashtextextended('orderly the mirror of orders', 0)
	  and database = (select oid from pg_database where datname = current_database())`

func TestAFailingMirrorFailsTheRunButKeepsTheLoad(t *testing.T) {
	for status, temporary := range map[int]bool{http.StatusServiceUnavailable: true, http.StatusForbidden: false} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			s, bucket := newLake(t)
			bucket.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(status) })
			s.write("in/a.csv", header+"1,2026-03-01,one\n")
			if err := s.start()(); err == nil || errors.Is(err, ingest.ErrTemporary) != temporary {
				t.Errorf("got %v; want an error that is temporary: %t", err, temporary)
			}
			s.equal(s.query(`select note from orders`), "one")
			s.equal(s.query(`select status, files_loaded, error like 'publish: %' from orderly.runs`), "failed|1|t")

			bucket.Intercept(nil)
			s.sync("a.csv")
			s.equal(s.inBucket(bucket), first+" one")
		})
	}
}

func TestTheRunAfterAKillCatchesUp(t *testing.T) {
	for name, fatal := range map[string]func(*http.Request) bool{"upload": isUpload, "promotion": isPromotion, "delete": isDelete} {
		t.Run("after the first "+name, func(t *testing.T) {
			s, bucket := newLake(t)
			s.write("in/a.csv", header+"1,2026-03-01,old\n2,2026-03-02,old\n")
			s.sync()
			s.write("in/a.csv", header+"1,2026-03-01,new\n")

			reached := make(chan struct{})
			bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if !fatal(r) {
					next.ServeHTTP(w, r)
					return
				}
				next.ServeHTTP(httptest.NewRecorder(), r)
				close(reached)
				<-r.Context().Done()
			})
			testrig.KillAt(s, exec.CommandContext(t.Context(), testrig.Binary(t), "sync", "-c", s.path("orderly.yaml")), reached)

			bucket.Intercept(nil)
			s.sync("a.csv")
			s.equal(s.inBucket(bucket), first+" new")
		})
	}
}

func TestASlowMirrorHoldsUpNoLoad(t *testing.T) {
	s, bucket := newLake(t)
	reached, release := stall(t, bucket, isUpload)
	s.write("in/a.csv", header+"1,2026-03-01,old\n2,2026-03-02,old\n")
	slow := s.start()
	<-reached

	// Moving an order to a new month waits for all who read the table.
	s.write("in/a.csv", header+"1,2026-03-01,new\n2,2027-01-01,new\n")
	next := s.start()
	for s.query(`select 1`+mirrorLock+` and not granted`) == nil {
		time.Sleep(10 * time.Millisecond)
	}
	s.equal(s.query(`select note from orders`), "new", "new")

	release()
	s.must(errors.Join(slow(), next()))
	s.equal(s.inBucket(bucket), first+" new", "day=2027-01-01/data.parquet new")
}

func TestAWorkerThatLostItsLockCannotBringBackAnOlderDay(t *testing.T) {
	for name, stalled := range map[string]func(*http.Request) bool{"upload": isUpload, "promotion": isPromotion} {
		t.Run("during its "+name, func(t *testing.T) {
			s, bucket := newLake(t)
			var seen atomic.Int32
			reached, release := stall(t, bucket, func(r *http.Request) bool { return stalled(r) && seen.Add(1) > 1 }) // the first is the record's
			s.write("in/a.csv", header+"1,2026-03-01,old\n")
			stale := s.start()
			<-reached
			s.equal(s.query(`select pg_terminate_backend(pid)`+mirrorLock), "t")
			s.write("in/a.csv", header+"1,2026-03-01,new\n")
			s.sync()

			// A retry would mend the day, and so hide a moment of the old one.
			bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if isUpload(r) {
					w.WriteHeader(http.StatusForbidden)
					return
				}
				next.ServeHTTP(w, r)
			})
			release()
			if stale() == nil {
				t.Error("the stale worker reported success")
			}
			bucket.Intercept(nil)
			s.sync()
			s.equal(s.inBucket(bucket), first+" new")
		})
	}
}

func TestAWorkerThatLostItsLockMendsTheDayItDeleted(t *testing.T) {
	s, bucket := newLake(t)
	s.write("in/a.csv", header+"1,2026-03-01,old\n")
	s.sync()
	reached, release := stall(t, bucket, isDelete)
	s.write("in/a.csv", header)
	stale := s.start()
	<-reached
	s.equal(s.query(`select pg_terminate_backend(pid)`+mirrorLock), "t")
	s.write("in/a.csv", header+"1,2026-03-01,new\n")
	s.sync()

	release()
	s.must(stale())
	s.equal(s.inBucket(bucket), first+" new")
}
