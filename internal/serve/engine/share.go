package engine

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

const (
	// jobConnections is how many connections a job uses at most: those of its run, and one for its lease.
	jobConnections = pg.RunConnections + 1
	// spareConnections are used by no job, so that events are taken in, messages are
	// sent, and River, the page and the metrics are served whatever is loading.
	spareConnections = 2
)

// Share divides the process's connections between two pools: the worker's, and
// the one for all else. Neither can then starve the other.
type Share struct {
	runs  int // how many may be under way at once
	limit int // connections in both pools together
}

// ShareOut divides the connections that cfg allows. It refuses a limit with which no job could run.
func ShareOut(cfg *config.Config) (Share, error) {
	limit, err := pg.Limit(cfg, jobConnections+spareConnections)
	return Share{runs: (limit - spareConnections) / jobConnections, limit: limit}, err
}

// Queue returns the settings for the pool that New takes.
func (s Share) Queue(cfg config.Config) *config.Config {
	cfg.Connections = s.limit - s.runs*pg.RunConnections
	return &cfg
}

// worker returns the settings for the worker. It makes one attempt and sends no
// messages, since the engine does the retrying and the sending.
func (s Share) worker(cfg config.Config) *config.Config {
	cfg.Connections = s.runs * pg.RunConnections
	cfg.Retry.Attempts = 1
	cfg.SendsApart = true
	return &cfg
}

// senders is how many messages may be under way at once. Senders may use all
// but one of the connections that jobs leave over.
func (s Share) senders() int { return s.limit - s.runs*jobConnections - 1 }

// acquire waits for one of the slots. It gives up when the engine is told to
// stop, so that work that is still waiting then does not begin.
func (e *Engine) acquire(ctx context.Context, slots *semaphore.Weighted) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if slots.TryAcquire(1) {
		return nil
	}
	go func() {
		select {
		case <-e.stopping:
			cancel()
		case <-ctx.Done():
		}
	}()
	return slots.Acquire(ctx, 1)
}
