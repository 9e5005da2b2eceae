package faults

import (
	"fmt"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// A worker leaves out of its stage the rows that are already stored. Without a
// key those can only be the file's own, which no other file's purge takes away.
func TestRowLeftOutOfAStageSurvivesThePurgeOfItsOnlyHolder(t *testing.T) {
	t.Parallel()
	for moment, hold := range map[string]func(*world) (slow *process, release func()){
		"while it downloads": func(w *world) (*process, func()) {
			download := w.holdAnswer("new.csv")
			slow := w.start(nil, "new.csv")
			download.await(slow)
			return slow, download.release
		},
		"before it takes the lock": func(w *world) (*process, func()) {
			slow := w.start(first(func(s *statement) bool { return s.inBatch && saying("pg_advisory_xact_lock(")(s) }), "new.csv")
			return slow, slow.stopped().pass
		},
	} {
		for _, m := range modes[1:] {
			for _, skips := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s, %s, skip %t", moment, m.name, skips), func(t *testing.T) {
					t.Parallel()
					w := newWorld(t, m.mode)
					w.follow(model.Rules{Mode: m.mode, Skips: skips})
					purgeMeanwhile(w, hold)
				})
			}
		}
	}
}

func purgeMeanwhile(w *world, hold func(*world) (*process, func())) {
	shown, beaten, dropped := order(1, "2024-01-10", 1, 10), order(2, "2024-01-10", 1, 20), order(3, "2024-02-10", 2, 30)
	dropped.Status = "cancelled"
	w.put("old.csv", shown, shown, beaten, dropped)
	w.put("rival.csv", order(2, "2024-02-10", 2, 21), order(3, "2024-02-10", 1, 31))
	w.converge()
	w.delete("old.csv")
	w.put("new.csv", order(4, "2024-01-10", 1, 40), dropped, shown, beaten, shown)
	slow, release := hold(w)

	w.startCommand("purge", nil, "old.csv").finish().wantExit(exitDone)
	// Other rows may take the places that the purge has freed.
	w.put("other.csv", order(5, "2024-01-10", 1, 5), order(6, "2024-01-10", 1, 6), order(7, "2024-02-10", 1, 7))
	w.sync("other.csv").wantExit(exitDone)
	w.audit()
	release()
	slow.finish().wantExit(exitDone)
	w.wantCurrent()
	w.wantStoredOnce()

	w.put("rival.csv")
	w.converge()
}
