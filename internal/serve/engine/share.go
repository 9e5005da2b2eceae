package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

const (
	// jobConnections is how many a job holds at most: those of its run, and its lease.
	jobConnections = pg.RunConnections + 1
	// spareConnections are held by no job, so that events are taken in, messages are
	// sent, and River, the page and the metrics are served whatever is loading.
	spareConnections = 2
)

// Share divides the process's connections between two pools: the worker's, and
// the one for all else. Neither can then starve the other.
type Share struct {
	runs, limit int
}

// ShareOut refuses a limit with which no job could run.
func ShareOut(cfg *config.Config) (Share, error) {
	limit, err := pg.Limit(cfg, jobConnections+spareConnections)
	return Share{runs: (limit - spareConnections) / jobConnections, limit: limit}, err
}

// Queue returns the settings for the pool that New takes.
func (s Share) Queue(cfg config.Config) *config.Config {
	cfg.Connections = s.limit - s.runs*pg.RunConnections
	return &cfg
}

func (s Share) worker(cfg config.Config) *config.Config {
	cfg.Connections, cfg.Retry.Attempts, cfg.SendsApart = s.runs*pg.RunConnections, 1, true
	return &cfg
}

// senders is how many messages may be under way at once: one for all but the last of the spare connections.
func (s Share) senders() int { return s.limit - s.runs*jobConnections - 1 }

// await takes one of the places. Work that has none yet when the server is
// told to stop does not begin.
func (e *Engine) await(ctx context.Context, places *semaphore.Weighted) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if places.TryAcquire(1) {
		return nil
	}
	go func() {
		select {
		case <-e.stopping:
			cancel()
		case <-ctx.Done():
		}
	}()
	return places.Acquire(ctx, 1)
}

// waitingJobs are those that River has handed out, but that have no connection
// for a lease yet.
type waitingJobs struct {
	mu  sync.Mutex
	ids map[int64]bool
}

func (w *waitingJobs) add(id int64) (remove func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ids == nil {
		w.ids = map[int64]bool{}
	}
	w.ids[id] = true
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.ids, id)
	}
}

func (w *waitingJobs) list() []int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.ids))
}
