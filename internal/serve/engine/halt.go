package engine

import "context"

// halt leaves the table to replicas whose settings are current. Exiting would
// be worse: a supervisor would start this one again, and its settings, freshly
// read, would then pass for the newer ones.
func (t *table) halt(ctx context.Context, why error) {
	if !t.halted.CompareAndSwap(nil, &why) {
		return
	}
	t.metrics.Halted(t.name)
	t.log.ErrorContext(ctx, "this replica has stopped loading the table", "error", why)
	for queue := range t.queues.config(len(t.tables)) {
		// Removing a queue waits for its jobs, and the caller may be one of them.
		go func() {
			if err := t.river.Queues().Remove(context.WithoutCancel(ctx), queue); err != nil {
				t.log.WarnContext(ctx, "cannot stop taking jobs", "error", err)
			}
		}()
	}
}

func (t *table) isHalted() bool { return t.halted.Load() != nil }
