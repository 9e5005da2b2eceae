package faults

import (
	"maps"
	"slices"
	"testing"
)

// No sync follows the race to mend it: the last worker started after the last
// overwrite, and the others must not undo what it did.
func TestThreeWorkersKeepUpWithFilesThatAreBeingOverwritten(t *testing.T) {
	t.Parallel()
	struck := newScore(t)
	inRounds(t, scale(6, 12), never, func(t *testing.T, n int) {
		r := &race{author: newAuthor(newEmptyWorld(t, modes[n%3].mode), n), struck: struck, age: map[string]int{}}
		for turn := range scale(8, 30) {
			if len(r.running) == 3 {
				r.retire(r.dice.IntN(4) == 0)
			}
			for range 3 {
				r.overwrite()
			}
			r.enter(turn + 1)
		}
		for len(r.running) > 0 {
			r.retire(false)
		}
		r.wantCurrent()
		r.wantStoredOnce()
	})
}

// race is workers on the same files.
type race struct {
	*author
	struck  *score
	running []runner
	age     map[string]int // the turn in which each ETag appeared
}

type runner struct {
	*process
	source map[string]string // when it started
	held   *statement        // nil if it runs freely
}

// enter starts a worker. Half of them are held once they have read their files,
// for the others to overtake.
func (r *race) enter(turn int) {
	for _, etag := range r.source {
		if r.age[etag] == 0 {
			r.age[etag] = turn
		}
	}
	next := runner{source: maps.Clone(r.source)}
	if r.dice.IntN(2) == 0 {
		next.process = r.start(nil, persist)
	} else {
		next.process = r.start(first(func(s *statement) bool { return s.inBatch }), persist)
		next.held = next.next()
	}
	r.running = append(r.running, next)
}

// retire lets any one worker end, or kills it. No file may go back to an older
// version, nor stay behind the one that a worker found.
func (r *race) retire(kill bool) {
	i := r.dice.IntN(len(r.running))
	worker, before := r.running[i], r.stored
	r.running = slices.Delete(r.running, i, i+1)
	if worker.held != nil {
		worker.held.pass()
	}
	if kill {
		worker.kill()
	}
	o := worker.finish()
	r.audit()
	r.wantNothingOlderThan(before)
	if o.killed {
		r.struck.add("kill beside two other workers", true, len(before) == 0)
		return
	}
	o.wantExit(exitDone)
	r.wantNothingOlderThan(worker.source)
}

func (r *race) wantNothingOlderThan(versions map[string]string) {
	r.t.Helper()
	for path, etag := range versions {
		if got := r.age[r.stored[path]]; got < r.age[etag] {
			r.t.Fatalf("%s is stored as of turn %d, not %d or later", path, got, r.age[etag])
		}
	}
}
