package engine

import (
	"context"
	"slices"
	"time"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/health/status"
)

// repairsEvery is how often to look for cleared entries and repairs.
const repairsEvery = 3 * time.Second

// watchRepairs loads the files whose entry was cleared or whose repairs changed. A
// file that is still pending after a run is stuck. Stuck files are tried again
// after longer and longer pauses, and never in the same run as new ones.
func (t *table) watchRepairs(ctx, draining context.Context) {
	var memo status.Memo[[]string]
	var stuck []string
	var failures int
	var nextTry time.Time
	for calendar.Sleep(ctx, repairsEvery) && !t.isHalted() {
		pending := t.pending(ctx, &memo)
		todo := without(pending, stuck)
		if len(todo) == 0 && time.Now().After(nextTry) {
			todo = pending
		}
		if len(todo) == 0 {
			stuck = pending
			continue
		}
		_ = t.sync(draining, "repair", todo) // the run logs its own error
		after := t.pending(ctx, &memo)
		newlyPending := without(after, pending)
		stuck = without(after, newlyPending)
		if len(stuck) == 0 {
			failures = 0
			continue
		}
		failures++
		nextTry = time.Now().Add(t.retry.Pause(failures))
	}
}

// pending returns the sorted paths that wait for a repair. It reads the manifest
// only if that has changed since memo was filled.
func (t *table) pending(ctx context.Context, memo *status.Memo[[]string]) []string {
	paths, err := memo.Get(ctx, t.db, t.name, func() ([]string, error) {
		paths, err := t.worker.Pending(ctx, t.name)
		slices.Sort(paths)
		return paths, err
	})
	if worthLogging(ctx, err) {
		t.log.ErrorContext(ctx, "cannot look for repairs", "error", err)
	}
	return paths
}

// without returns the paths that are not among the sorted others.
func without(paths, others []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, found := slices.BinarySearch(others, path)
		return found
	})
}
