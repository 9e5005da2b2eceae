package faults

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

var passingFaults = []struct {
	name   string
	pick   requests
	handle handler
}{
	{"download cut midway", downloadOf("a.csv"), cutMidway},
	{"503 on a download", downloadOf("a.csv"), slowDown},
	{"listing cut midway", listing, cutMidway},
	{"503 on the listing", listing, slowDown},
}

func TestTransientFaultOfTheStoreIsRetried(t *testing.T) {
	t.Parallel()
	for _, fault := range passingFaults {
		t.Run(fault.name, func(t *testing.T) {
			w := withChangePending(t, model.NoKey)
			w.on(fault.pick.numbered(1, 2), fault.handle)
			w.wantCounted(w.converge().wantRetries(2), 2, 5, 4)
		})
	}
}

// The SDK's own retries would multiply the requests.
func TestLastingFaultOfTheStoreGetsOneRequestPerAttemptAndRejectsNothing(t *testing.T) {
	t.Parallel()
	for _, fault := range passingFaults {
		t.Run(fault.name, func(t *testing.T) {
			w := withChangePending(t, model.NoKey)
			old := w.stored["a.csv"]
			for _, attempts := range []int64{1, 3} {
				requests := w.on(fault.pick, fault.handle)
				w.sync(fmt.Sprint("--attempts=", attempts)).wantExit(exitTemporary)
				if requests.Load() != attempts {
					t.Fatalf("%d requests in %d attempts", requests.Load(), attempts)
				}
				w.audit()
				w.wantQuery(`select etag, status from orderly.manifest where path = 'a.csv'`, old+"|loaded")
			}
			w.mendStore()
			w.converge()
			w.wantRuns("success", "failed", "failed", "success")
		})
	}
}

// Rows of the cut file are in the temp output by then, or in a month built in private.
func TestLongDownloadCutInAFirstSweepLeavesNoneOfItsRows(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode model.Mode) {
		w := newWorld(t, mode)
		w.putOrders()
		rows := make([]model.Row, 20000)
		for i := range rows {
			rows[i] = order(int64(i), fmt.Sprintf("2024-%02d-10", 1+i%6), 2, i%100)
		}
		w.put("0.csv", rows...)
		w.on(downloadOf("0.csv"), cutMidway)
		w.sync("--attempts=2").wantExit(exitTemporary)
		w.wantStored(map[string]string{"a.csv": w.source["a.csv"], "b.csv": w.source["b.csv"]})
		w.mendStore()
		w.converge()
	})
}

func TestStalledDownloadTimesOutAndIsRetried(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.One)
	w.patience = 300 * time.Millisecond
	stalled := newGate()
	w.on(downloadOf("a.csv"), func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		stalled.reached.Store(true)
		stallMidway(out, r, next)
	})
	p := w.start(nil, persist)
	stalled.await(p)
	w.mendStore()
	p.awaitLog("the connection stalled")
	p.finish().wantExit(exitDone)
	w.wantCurrent()
}

func TestForbiddenFileKeepsItsEntryAndFailsTheRunAfterTheOthersLoaded(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.One)
	const entry = `select * from orderly.manifest where path = 'a.csv'`
	before := w.query(entry)
	requests := w.on(downloadOf("a.csv"), forbidden)
	w.wantCounted(w.sync().wantExit(exitFailed).wantRetries(0).wantOutput("a.csv"), 1, 3, 2)
	if requests.Load() != 1 {
		t.Errorf("asked for the file %d times", requests.Load())
	}
	w.wantQuery(entry, before...)
	w.wantStored(map[string]string{"a.csv": w.stored["a.csv"], "b.csv": w.source["b.csv"]})
	w.mendStore()
	w.converge()
}

func TestFailingSecondPageOfAListingRemovesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		handle handler
		exit   int
	}{"503": {slowDown, exitTemporary}, "cut": {cutMidway, exitTemporary}, "403": {forbidden, exitFailed}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, model.One)
			w.removeOnDelete()
			w.putOrders()
			w.put("c.csv", order(5, "2024-03-10", 1, 50))
			w.converge()
			w.delete("a.csv")

			w.on(listing, w.inPagesOfOne(c.handle))
			w.sync().wantExit(c.exit)
			w.wantUnchanged()
			w.wantQuery(`select distinct status from orderly.manifest`, "loaded")

			w.on(listing, w.inPagesOfOne(forward))
			w.wantCounted(w.converge(), 0, 0, 2)
		})
	}
}

// inPagesOfOne has the store list one key at a time, and later answer for the pages after the first.
func (w *world) inPagesOfOne(later handler) handler {
	return func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		r.URL.RawQuery += "&max-keys=1"
		w.resign(r)
		if r.URL.Query().Has("continuation-token") {
			later(out, r, next)
		} else {
			next.ServeHTTP(out, r)
		}
	}
}

func TestStoreThatGoesDownWhileARefusedFileIsSoughtEndsWithExit75(t *testing.T) {
	t.Parallel()
	const files = 100
	w := newWorld(t, model.NoKey)
	w.converge()
	w.query(`alter table orders add check (amount <> 7)`)
	for i := range files {
		w.put(fmt.Sprintf("%03d.csv", i), order(int64(i), "2024-01-10", 1, i))
	}
	w.on(requests(anyDownload).numbered(files+1, 100*files), slowDown)
	w.sync().wantExit(exitTemporary)
	w.wantUnchanged()

	w.mendStore()
	w.query(`alter table orders drop constraint orders_amount_check`)
	w.converge()
}
