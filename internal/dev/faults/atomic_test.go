package faults

import (
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

func TestAtomicRunLoadsNothingUnlessEveryFileCanBeRead(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		handle handler
		exit   int
	}{"cut": {cutMidway, exitTemporary}, "403": {forbidden, exitFailed}} {
		t.Run(name, func(t *testing.T) {
			w := withChangePending(t, model.One)
			w.removeOnDelete()
			w.put("c.csv", order(6, "2024-01-10", 1, 60))
			w.delete("a.csv")
			w.on(downloadOf("c.csv"), c.handle)
			w.wantCounted(w.sync("--atomic").wantExit(c.exit), 0, 0, 0)
			w.wantUnchanged()
			w.mendStore()
			w.converge()
		})
	}
}

func TestAtomicRunShowsNothingUntilATransientFaultIsOver(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.One)
	w.on(downloadOf("b.csv").numbered(1, 2), cutMidway)
	p := w.start(batchCommit, "--atomic")
	for commit := p.next(); commit != nil; commit = p.next() {
		w.wantUnchanged()
		commit.pass()
	}
	w.wantCounted(p.finish().wantExit(exitDone).wantRetries(2), 2, 5, 4)
	w.wantCurrent()
}

func TestAtomicRunWithARejectedFileLoadsNothingEvenAfterALostCommit(t *testing.T) {
	t.Parallel()
	for name, fate := range map[string]func(*statement){"committed": (*statement).deliver, "rolled back": func(*statement) {}} {
		t.Run(name, func(t *testing.T) {
			w := withChangePending(t, model.One)
			w.spoil("c.csv")
			p := w.start(first(batchCommit), "--atomic")
			commit := p.stopped()
			fate(commit)
			commit.cut()
			w.wantCounted(p.finish().wantExit(exitAttention), 0, 0, 0)
			w.wantUnchanged()
			w.wantQuery(`select path from orderly.manifest where status = 'rejected'`, "c.csv")
			w.converge()
		})
	}
}

func TestAtomicRunStartsOverWhenAFileIsOverwritten(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.One)
	download := w.holdRequest(downloadOf("a.csv").numbered(1, 1), forward)
	p := w.start(batchCommit, "--atomic")
	download.await(p)
	w.put("a.csv", order(1, "2024-07-10", 3, 12))
	download.release()
	for commit := p.next(); commit != nil; commit = p.next() {
		w.wantUnchanged()
		commit.pass()
	}
	w.wantCounted(p.finish().wantExit(exitDone), 2, 4, 4)
	w.wantCurrent()
}
