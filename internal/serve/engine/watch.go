package engine

import (
	"context"
	"slices"
	"time"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/health/status"
)

// repairsEvery is how often to look for cleared entries and repairs.
const repairsEvery = 3 * time.Second

// Sweep has this replica sweep the tables that have this source, soon.
func (e *Engine) Sweep(source string) {
	for _, t := range e.tables {
		if t.settings.AnySource(func(s *config.Table) bool { return s.Source == source }) {
			t.requestSweep()
		}
	}
}

func (t *table) requestSweep() {
	select {
	case t.sweepWanted <- struct{}{}:
	default: // one that has yet to begin will do
	}
}

// sweepOnRequest makes the sweeps that must be this replica's own: the first
// brings in its settings. They begin until ctx ends, and run until draining does.
func (t *table) sweepOnRequest(ctx, draining context.Context) {
	for trigger := "start"; ctx.Err() == nil; trigger = "catch-up" {
		_ = t.keepTrying(ctx, "will sweep again", func() error { return t.sweep(draining, trigger) }) // the run has reported it
		select {
		case <-t.sweepWanted:
		case <-ctx.Done():
		}
	}
}

// watchRepairs loads the files whose entry was cleared or whose repairs changed.
// Those that a run could not settle wait longer and longer, and apart from new ones.
func (t *table) watchRepairs(ctx, draining context.Context) {
	var memo status.Memo[[]string]
	var stuck []string
	var failures int
	var nextTry time.Time
	for calendar.Sleep(ctx, repairsEvery) && t.halted.Load() == nil {
		pending := t.pending(ctx, &memo)
		todo := without(pending, stuck)
		if len(todo) == 0 && time.Now().After(nextTry) {
			todo = pending
		}
		if len(todo) == 0 {
			stuck = pending
			continue
		}
		_ = t.sync(draining, "repair", todo) // the run has reported it
		after := t.pending(ctx, &memo)
		if stuck = without(after, without(after, pending)); len(stuck) == 0 { // pending both before and after
			failures = 0
			continue
		}
		failures++
		nextTry = time.Now().Add(t.retry.Pause(failures))
	}
}

// pending reads the manifest only if it has changed since memo was filled.
func (t *table) pending(ctx context.Context, memo *status.Memo[[]string]) []string {
	paths, err := memo.Get(ctx, t.db, t.name, func() ([]string, error) {
		paths, err := t.worker.Pending(ctx, t.name)
		slices.Sort(paths)
		return paths, err
	})
	if err != nil && !transient(err) && ctx.Err() == nil {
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
