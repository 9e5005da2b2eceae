package faults

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

func TestKillBeforeCommitLeavesTheOldRows(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode model.Mode) {
		w := withChangePending(t, mode)
		p := w.start(first(batchCommit))
		commit := p.stopped()
		w.wantUnchanged()
		p.kill()
		commit.cut()
		p.finish()
		w.wantUnchanged()
		w.wantCounted(w.converge(), 2, 5, 4)
	})
}

func TestKillAfterCommitLoadsNothingTwice(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode model.Mode) {
		w := withChangePending(t, mode)
		p := w.start(first(batchCommit))
		commit := p.stopped()
		commit.deliver()
		p.kill()
		commit.cut()
		p.finish()
		w.wantCurrent()
		w.wantQuery(latestCounters, "2|5|4")

		w.bucket.Downloads()
		w.wantCounted(w.converge(), 0, 0, 0)
		wantLines(t, "downloads", w.bucket.Downloads())
	})
}

func TestKilledBackfillResumesAfterItsLastBatch(t *testing.T) {
	t.Parallel()
	const fullBatch = 2000
	w := newWorld(t, model.One)
	for i := range fullBatch {
		w.put(fmt.Sprintf("%04d.csv", i), order(int64(i), "2024-01-10", 1, 10))
	}
	w.put("last.csv", order(0, "2024-02-10", 2, 11))

	p := w.start(batchCommit)
	unanswered := p.stopped()
	unanswered.deliver()
	unanswered.cut()
	second := p.stopped()
	p.kill()
	second.cut()
	p.finish()
	w.audit()
	w.wantQuery(latestCounters, "2000|2000|0")

	w.bucket.Downloads()
	w.wantCounted(w.converge(), 1, 1, 1)
	wantLines(t, "downloads", w.bucket.Downloads(), prefix+"last.csv")
}

func TestKilledRunBecomesInterruptedAndLiveRunDoesNot(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.One)
	download := w.holdAnswer("a.csv")
	live := w.start(nil)
	download.await(live)

	killed := w.start(first(batchCommit))
	commit := killed.stopped()
	killed.kill()
	commit.cut()
	killed.finish()
	w.wantRuns("success", "running", "running")

	w.converge()
	w.wantRuns("success", "running", "interrupted", "success")
	download.release()
	live.finish().wantExit(exitDone)
	w.wantRuns("success", "success", "interrupted", "success")
	w.wantCurrent()
}

func TestRunThatReconnectedIsStillSeenToBeAlive(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.One)
	p := w.start(andOnReconnecting(batchCommit))
	commit := p.stopped()
	download := w.holdAnswer("a.csv")
	w.terminateBackends()
	commit.cut()
	reconnecting := p.stopped()
	w.sync("none.csv").wantExit(exitDone)
	w.wantRuns("success", "interrupted", "success") // nobody can tell yet
	reconnecting.pass()

	download.await(p)
	w.sync("none.csv").wantExit(exitDone)
	w.wantRuns("success", "running", "success", "success")
	download.release()
	p.finish().wantExit(exitDone)
	w.wantCurrent()
}

func TestInterruptRollsBackTheOpenBatchAndExits130(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			w := withChangePending(t, model.One)
			p := w.start(first(saying("insert into orderly.manifest"))) // the rows are in the table by then
			held := p.stopped()
			must(t, p.cmd.Process.Signal(signal))
			p.await("it recorded its end", func() bool { return len(w.query(`select 1 from orderly.runs where status = 'interrupted'`)) > 0 })
			held.cut()
			w.wantCounted(p.finish().wantExit(exitInterrupted), 0, 0, 0)
			w.wantUnchanged()
			w.converge()
		})
	}
}

func TestInterruptDuringCommitReportsWhatWasCommitted(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.One)
	p := w.start(andTheNext(batchCommit))
	commit := p.stopped()
	commit.deliver()
	must(t, p.cmd.Process.Signal(syscall.SIGINT))
	afterwards := p.stopped() // shows that the signal has arrived
	commit.cut()
	afterwards.pass()
	w.wantCounted(p.finish().wantExit(exitInterrupted), 2, 5, 4)
	w.wantCurrent()
}

func TestKillWhileAMigrationCommitsDoesNotFailTheNextWorker(t *testing.T) {
	t.Parallel()
	w := newEmptyWorld(t, model.One)
	w.putOrders()
	killed := w.start(commitAfter(saying("create table orderly.manifest")))
	commit := killed.stopped()
	killed.kill()

	next := w.start(nil)
	next.await("it ran into the open migration", func() bool {
		return len(w.query(`select 1 from pg_stat_activity where datname = current_database() and wait_event = 'advisory'`)) > 0
	})
	commit.deliver()
	commit.cut()
	killed.finish()
	next.finish().wantExit(exitDone)
	w.wantCurrent()
}
