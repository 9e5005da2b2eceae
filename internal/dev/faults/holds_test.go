package faults

import (
	"slices"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

func someOrders(first, last int64) (rows []model.Row) {
	for id := first; id <= last; id++ {
		rows = append(rows, order(id, "2024-01-10", 1, 10))
	}
	return rows
}

// killThroughout kills a command at one statement after another, until it gets to its end.
func (w *world) killThroughout(afterKill func(), command string, args ...string) outcome {
	dice, stride := dice(w.t), scale(24, 1)
	for n := 1; ; n += 1 + dice.IntN(stride) {
		p := w.startCommand(command, nth(n, anyStatement), args...)
		s := p.next()
		if s == nil {
			return p.finish()
		}
		p.kill()
		s.cut()
		p.finish()
		afterKill()
	}
}

func TestKillsWhileContentIsHeldAndAcceptedLetNothingElseIn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.One)
	w.follow(model.Rules{Mode: model.One, Skips: true, Judges: model.Doubts})
	w.put("b.csv", someOrders(1, 20)...)
	w.converge()
	whole := w.stored["b.csv"]
	w.put("a.csv", someOrders(21, 22)...)
	w.put("b.csv", someOrders(1, 2)...)
	w.put("c.csv", someOrders(23, 24)...)

	wantOneOf := func(etags ...string) {
		if w.audit(); !slices.Contains(etags, w.stored["b.csv"]) {
			t.Fatalf("the table has content %s of b.csv, want one of %q", w.stored["b.csv"], etags)
		}
	}
	w.killThroughout(func() { wantOneOf(whole) }, "sync").wantExit(exitAttention).wantOutput(`"kind":"shrinks"`)
	w.wantStored(map[string]string{"a.csv": w.source["a.csv"], "b.csv": whole, "c.csv": w.source["c.csv"]})

	// Once a killed command has recorded the acceptance, nothing is left for the next to accept, and a sync loads it.
	w.killThroughout(func() { wantOneOf(whole, w.source["b.csv"]) }, "accept", "b.csv")
	w.converge()
	w.wantStoredOnce()
}

func TestWorkersSideBySideLoadOnlyOneOfTwoCopies(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.NoKey)
	w.follow(model.Rules{Skips: true, Judges: model.Doubts})
	w.put("old.csv", someOrders(1, 2)...)
	w.converge()
	w.put("a.csv", someOrders(3, 20)...)
	w.put("copy.csv", someOrders(3, 20)...)
	slow := w.start(first(func(s *statement) bool { return s.inBatch && saying("pg_advisory_xact_lock(")(s) }), "copy.csv")
	staged := slow.stopped()
	w.sync("a.csv").wantExit(exitDone)
	staged.pass()
	slow.finish().wantExit(exitAttention).wantOutput(`"kind":"overlap"`)
	w.wantStored(map[string]string{"old.csv": w.source["old.csv"], "a.csv": w.source["a.csv"]})
}
