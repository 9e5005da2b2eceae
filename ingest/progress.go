package ingest

import "sync"

// progress counts the bytes that a run has read, for Options.Progress.
type progress struct {
	mu          sync.Mutex
	report      func(table string, done, total int64)
	table       string
	done, total int64
}

func (p *progress) begin(r *run, total int64) {
	p.report, p.table, p.done, p.total = r.worker.options.Progress, r.cfg.Name.String(), 0, total
	p.add(0)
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
