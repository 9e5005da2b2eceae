package faults

import (
	"fmt"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

func TestLostCommitIsCountedOnceWhicheverWayItWent(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name      string
		committed bool
		downloads int
	}{{"committed", true, 2}, {"rolled back", false, 4}} {
		t.Run(c.name, func(t *testing.T) {
			w := withChangePending(t, model.NoKey)
			p := w.start(first(batchCommit))
			commit := p.stopped()
			if c.committed {
				commit.deliver()
			}
			commit.cut()
			w.wantCounted(p.finish().wantExit(exitDone).wantRetries(1), 2, 5, 4)
			w.wantCurrent()
			if got := w.bucket.Downloads(); len(got) != c.downloads {
				t.Errorf("downloaded %q, want %d downloads", got, c.downloads)
			}
		})
	}
}

func TestCommitThatArrivesAfterTheWorkerReconnectedIsCountedOnce(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.NoKey)
	p := w.start(first(batchCommit))
	commit := p.stopped()
	commit.hangUp()
	p.await("it waited for its own transaction", w.someoneWaits)
	commit.deliver()
	commit.cut()
	w.wantCounted(p.finish().wantExit(exitDone), 2, 5, 4)
	w.wantCurrent()
}

func TestLostCommitOnTheLastAttemptIsStillReportedTruly(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.NoKey)
	p := w.start(first(batchCommit), "--attempts=1")
	p.stopped().cut()
	w.wantCounted(p.finish().wantExit(exitTemporary), 0, 0, 0)
	w.wantUnchanged()

	p = w.start(first(batchCommit), "--attempts=1")
	commit := p.stopped()
	commit.deliver()
	commit.cut()
	w.wantCounted(p.finish().wantExit(exitTemporary), 2, 5, 4)
	w.wantCurrent()
	w.wantRuns("success", "failed", "failed")
}

// The short form takes a sample of the statements, and the long form every one.
func TestFirstRunSurvivesALostConnectionAtAnyStatement(t *testing.T) {
	t.Parallel()
	atEach(t, anyStatement, scale(17, 1), (*statement).cut)
}

func TestFirstRunSurvivesALostAnswerToAnyCommit(t *testing.T) {
	t.Parallel()
	atEach(t, anyCommit, scale(3, 1), func(s *statement) {
		s.deliver()
		s.cut()
	})
}

// atEach strikes a run on an empty database, each time at another of the points.
func atEach(t *testing.T, points point, stride int, strike func(*statement)) {
	total := countPoints(t, points)
	t.Log(total, "points")
	for n := 1 + dice(t).IntN(stride); n <= total; n += stride {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			w := newEmptyWorld(t, model.One)
			w.putOrders()
			p := w.start(nth(n, points))
			s := p.stopped()
			t.Logf("struck at %.60q", s.sql)
			strike(s)
			w.wantCounted(p.finish().wantExit(exitDone), 2, 4, 0)
			w.wantCurrent()
			w.wantRuns("success")
		})
	}
}

func countPoints(t *testing.T, points point) (total int) {
	w := newEmptyWorld(t, model.One)
	w.putOrders()
	p := w.start(points)
	for s := p.next(); s != nil; s = p.next() {
		total++
		s.pass()
	}
	p.finish().wantExit(exitDone)
	return total
}

func TestServerProbesTheConnectionThatHoldsTheTablesLock(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.One)
	w.query(`alter table orders add column probes text;
		alter table orders alter probes set default concat_ws(' ',
			current_setting('tcp_keepalives_idle'), current_setting('tcp_keepalives_interval'), current_setting('tcp_keepalives_count'))`)
	w.converge()
	w.wantQuery(`select distinct probes from orders`, "30 10 3")
}

func TestFailureToRecordTheEndOfARunIsReported(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.One)
	p := w.start(saying("warnings = "), "--attempts=1")
	p.stopped().cut()
	p.finish().wantExit(exitTemporary).wantOutput("record the end of the run")
	w.wantCurrent()
	w.converge()
	w.wantRuns("success", "interrupted", "success")
}
