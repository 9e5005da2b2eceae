package ingest

import (
	"sync"

	"github.com/orderly/orderly/ingest/internal/plan"
)

// progress counts the bytes that a run has read, for Options.Progress.
type progress struct {
	mu          sync.Mutex
	report      func(table string, done, total int64)
	table       string
	done, total int64
}

func newProgress(r *run, files []*file) *progress {
	p := &progress{report: r.worker.options.Progress, table: r.cfg.Name.String(), total: plan.Bytes(unitsOf(files))}
	p.add(0)
	return p
}

func (p *progress) add(bytes int64) {
	if p.report == nil || p.total == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done = min(p.done+bytes, p.total) // a file may be read twice
	p.report(p.table, p.done, p.total)
}
