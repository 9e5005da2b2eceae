package faults

import (
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

func TestWorkerThatReadVersion1DoesNotPutItBackOverVersion2(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode model.Mode) {
		w := withChangePending(t, mode)
		version1 := w.holdAnswer("a.csv")
		slow := w.start(nil)
		version1.await(slow)

		w.put("a.csv", order(1, "2024-06-10", 1, 12))
		w.converge()
		version1.release()
		if o := slow.finish().wantExit(exitDone); o.FilesLoaded != 0 {
			t.Errorf("the slow worker loaded %d files", o.FilesLoaded)
		}
		w.wantCurrent()
	})
}

func TestWorkerThatReadVersion2DoesNotSkipItWhenVersion1CommitsFirst(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode model.Mode) {
		w := withChangePending(t, mode)
		older := w.start(first(batchCommit))
		commit := older.stopped()

		w.put("a.csv", order(1, "2024-02-10", 1, 12))
		newer := w.start(nil)
		newer.await("it waited for the table's lock", w.someoneWaits)
		commit.pass()
		older.finish().wantExit(exitDone)
		w.wantCounted(newer.finish().wantExit(exitDone), 1, 1, 2)
		w.wantCurrent()
	})
}

func TestSlowWorkerDoesNotBringBackARemovedFile(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.One)
	w.removeOnDelete()
	download := w.holdAnswer("a.csv")
	slow := w.start(nil)
	download.await(slow)
	w.delete("a.csv")
	w.converge()
	download.release()
	slow.finish().wantExit(exitDone)
	w.wantCurrent()
}

func TestWorkerWithOldSettingsMayNotPromote(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.One)
	w.configure(strings.Replace(w.rules.Settings(), "amount >= 0", "amount >= -100", 1))
	w.putOrders()
	w.converge()
	w.put("c.csv", order(5, "2024-01-10", 1, -5), order(6, "2024-01-10", 1, 60))
	download := w.holdAnswer("c.csv")
	old := w.start(nil)
	download.await(old)

	// The new settings come in through another file, so only they can stop c.csv.
	w.follow(w.rules)
	w.sync("a.csv").wantExit(exitDone)
	download.release()
	old.finish().wantExit(exitUsage).wantOutput("newer settings")
	w.wantUnchanged()
	w.converge()
}

func TestWorkersStartingAtOnceOnAnEmptyDatabaseLoadEachFileOnce(t *testing.T) {
	t.Parallel()
	inRounds(t, scale(3, 24), never, func(t *testing.T, n int) {
		w := newAuthor(newEmptyWorld(t, modes[n%3].mode), n)
		workers := make([]*process, 4)
		held := make([]*statement, len(workers))
		for i := range workers {
			workers[i] = w.start(first(anyStatement), "--attempts=1")
			held[i] = workers[i].stopped()
		}
		for _, s := range held {
			s.pass()
		}
		var loaded int64
		for _, p := range workers {
			loaded += p.finish().wantExit(exitDone).FilesLoaded
		}
		if loaded != int64(len(w.source)) {
			t.Errorf("%d loads of %d files", loaded, len(w.source))
		}
		w.wantCurrent()
		w.wantRuns("success", "success", "success", "success")
		w.wantStoredOnce()
	})
}

func TestFirstSweepThatIsOvertakenStillCompetesForItsKeys(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode model.Mode) {
		w := newWorld(t, mode)
		w.putOrders()
		download := w.holdAnswer("b.csv")
		sweep := w.start(nil)
		download.await(sweep)

		w.put("c.csv", order(1, "2024-09-10", 2, 11), order(3, "2024-10-10", 0, 31))
		w.sync("c.csv").wantExit(exitDone)
		download.release()
		sweep.finish().wantExit(exitDone)
		w.wantCurrent()
	})
}
