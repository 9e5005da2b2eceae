package faults

import (
	"fmt"
	"maps"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

func TestRandomHistoriesOfCrashesEndAsTheModelSays(t *testing.T) {
	t.Parallel()
	struck := newScore(t)
	// The long form goes on until enough kills have hit a live process.
	inRounds(t, scale(6, 12), func() bool { return *long && struck.kills() < *kills }, func(t *testing.T, n int) {
		w := newEmptyWorld(t, modes[n%3].mode)
		if n%2 == 1 {
			w.removeOnDelete()
		}
		newHistory(w, n, struck).play(scale(12, 24))
	})
}

// Where the table has a primary key, a foreign key points at it.
func TestRandomHistoriesOfCrashesWithoutADayEndAsTheModelSays(t *testing.T) {
	t.Parallel()
	struck := newScore(t)
	inRounds(t, scale(3, 12), never, func(t *testing.T, n int) {
		w := newWorld(t, modes[n%3].mode)
		w.rules.Undated, w.rules.Removes = true, n%2 == 1
		h := newHistory(w, n, struck)
		if w.rules.HasPrimaryKey() {
			w.converge()
			w.query(w.rules.ForeignKey())
		}
		h.play(scale(6, 24))
	})
}

// inRounds runs size numbered subtests in parallel, and as many again while more is true.
func inRounds(t *testing.T, size int, more func() bool, test func(t *testing.T, n int)) {
	for round := 0; round == 0 || more() && !t.Failed(); round++ {
		t.Run(fmt.Sprint("round ", round), func(t *testing.T) {
			for n := range size {
				t.Run(fmt.Sprint(n), func(t *testing.T) {
					t.Parallel()
					test(t, n)
				})
			}
		})
	}
}

func never() bool { return false }

// history takes turns at changing the bucket and disturbing a sync.
type history struct {
	*author
	faults     []fault
	struck     *score
	statements int // about how many a run sends
}

// fault disturbs a new process, and reports whether it came in time to.
type fault struct {
	name   string
	strike func(*history) (o outcome, hit bool)
}

func newHistory(w *world, variant int, struck *score) *history {
	killAnywhere := fault{"kill at a random moment", (*history).killAnywhere}
	return &history{author: newAuthor(w, variant), struck: struck, statements: 250, faults: []fault{
		killAnywhere, killAnywhere, killAnywhere, killAnywhere, killAnywhere, killAnywhere,
		{"kill before COMMIT", func(h *history) (outcome, bool) { return h.killAtCommit(func(*statement) {}) }},
		{"kill after COMMIT", func(h *history) (outcome, bool) { return h.killAtCommit((*statement).deliver) }},
		{"SIGINT", (*history).interrupt},
		survivable("lost COMMIT", func(*history) point { return first(batchCommit) }, func(h *history, s *statement) {
			if h.dice.IntN(2) == 0 {
				s.deliver()
			}
			s.cut()
		}),
		survivable("backends terminated", (*history).early, func(h *history, s *statement) {
			h.terminateBackends()
			s.pass()
		}),
	}}
}

func (h *history) play(steps int) {
	h.t.Helper()
	for range steps {
		h.change()
		f := h.faults[h.dice.IntN(len(h.faults))]
		o, hit := f.strike(h)
		if hit {
			h.struck.add(f.name, o.killed, len(h.stored) == 0)
		}
		step, earlier := model.Step{Mode: h.rules.Mode, Before: h.files()}, h.inserted
		h.review(o)
		h.wantStoredOnce()
		step.After = h.files()
		if most := step.Most(h.cleared).Inserted; h.rules.Skips && h.inserted-earlier > most {
			h.t.Fatalf("%d rows were inserted, want at most %d", h.inserted-earlier, most)
		}
		if !o.cutShort() {
			maps.DeleteFunc(h.cleared, func(path string, _ bool) bool { return h.isGood(h.source[path]) })
		}
	}
	h.converge()
	h.wantStoredOnce()
	h.wantNoRunLeftRunning()
}

func (h *history) review(o outcome) {
	h.t.Helper()
	if h.workerURL != h.database {
		h.outwaitPooler()
	}
	if o.cutShort() {
		h.wantOldOrNew()
		return
	}
	o.wantExit(h.dueExit())
	h.wantCurrent()
	h.wantQuery(latestCounters, counters(o))
	h.statements = o.statements
}

// outwaitPooler waits for the transactions of a process that has ended, which
// a pooler does not end at once.
func (w *world) outwaitPooler() {
	for w.query(`select count(*) from pg_stat_activity
		where datname = current_database() and application_name = 'orderly' and state <> 'idle'`)[0] != "0" {
		time.Sleep(10 * time.Millisecond)
	}
}

func (w *world) wantNoRunLeftRunning() {
	w.t.Helper()
	w.wantQuery(`select id, status from orderly.runs where status in ('running', 'failed') or finished_at is null`)
}

func (h *history) anywhere() point { return nth(1+h.dice.IntN(h.statements), anyStatement) }

// early is a statement that every run gets to.
func (h *history) early() point {
	somewhere := h.anywhere()
	return first(func(s *statement) bool { return somewhere(s) || batchCommit(s) })
}

func (h *history) start(stopAt point) *process {
	// An atomic run would rightly load nothing beside a rejected file.
	if atomic := h.dice.IntN(4) == 0; atomic && h.dueExit() == exitDone {
		return h.world.start(stopAt, persist, "--atomic")
	}
	return h.world.start(stopAt, persist)
}

// signalAnywhere lets the process run on a little, so that the signal also
// falls within statements and downloads.
func (h *history) signalAnywhere(signal syscall.Signal) outcome {
	p, delay := h.start(h.anywhere()), time.Duration(h.dice.IntN(2000))*time.Microsecond
	if s := p.next(); s != nil {
		s.pass()
		time.Sleep(delay)
		p.signal(signal)
	}
	return p.finish()
}

func (h *history) killAnywhere() (outcome, bool) {
	o := h.signalAnywhere(syscall.SIGKILL)
	return o, o.killed
}

func (h *history) interrupt() (outcome, bool) {
	o := h.signalAnywhere(syscall.SIGINT)
	return o, o.code == exitInterrupted
}

func (h *history) killAtCommit(before func(*statement)) (outcome, bool) {
	p := h.start(first(batchCommit))
	s := p.stopped()
	before(s)
	p.kill()
	s.cut()
	o := p.finish()
	return o, o.killed
}

// survivable is a fault that the process has to get past by itself.
func survivable(name string, where func(*history) point, act func(*history, *statement)) fault {
	return fault{name, func(h *history) (outcome, bool) {
		p := h.start(where(h))
		act(h, p.stopped())
		return p.finish().wantExit(h.dueExit()), true
	}}
}

func restartOf(server *testrig.Postgres, name string, how testrig.Shutdown, where func(*history) point) fault {
	return survivable(name, where, func(h *history, s *statement) {
		s.pass()
		must(h.t, server.Restart(h.t.Context(), how))
	})
}

// score counts the faults that came in time, and logs them when the test ends.
type score struct {
	mu                 sync.Mutex
	faults             map[string]int
	killed, firstSweep int
}

func newScore(t *testing.T) *score {
	s := &score{faults: map[string]int{}}
	t.Cleanup(func() {
		t.Logf("seed %d: %d kills of a live process, %d of them before the first rows; faults: %v", *seed, s.killed, s.firstSweep, s.faults)
	})
	return s
}

func (s *score) add(name string, killed, firstSweep bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[name]++
	if killed {
		s.killed++
		if firstSweep {
			s.firstSweep++
		}
	}
}

func (s *score) kills() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.killed
}
