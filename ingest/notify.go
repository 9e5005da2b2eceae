package ingest

import (
	"context"
	"time"

	"github.com/orderly/orderly/internal/config"
)

// notifyTimeout keeps a database that has frozen from holding up the end of a command.
const notifyTimeout = 30 * time.Second

// tell queues the messages about a run for the receivers under `notify`. A fault here never fails the run and
// loses nothing, as the next run queues what this one could not.
func tell(ctx context.Context, r *run, queue func(context.Context, *config.Table) error) {
	if ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	if err := queue(ctx, r.cfg); err != nil {
		r.log.WarnContext(ctx, "cannot queue the messages of notify", "error", err)
		return
	}
	r.worker.hasQueued.Store(true)
}

// sendMessages sends the queued messages at the end of a command. A command that recorded no run, such as a
// dry run, sends nothing.
func (w *Worker) sendMessages(ctx context.Context) {
	if w.hasQueued.Swap(false) && !w.cfg.SendsApart {
		ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
		defer cancel()
		w.notifier.SendOnce(ctx, w.options.Logger)
	}
}
