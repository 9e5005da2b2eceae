package ingest

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/objstore"
)

// openSources returns one store that has the files of all of a table's sources, each under its mount.
func openSources(ctx context.Context, table *config.Table) (_ *objstore.Store, err error) {
	stores := map[string]*objstore.Store{}
	for _, source := range table.AllSources() {
		if stores[source.Mount], err = objstore.Open(ctx, source.Source); err != nil {
			return nil, err
		}
	}
	return objstore.Mount(stores), nil
}

// sourceOf returns the settings under which a file is read.
func (r *run) sourceOf(f *file) *config.Table { return r.cfg.SourceOf(f.path()) }

// bySource yields the files of each source that has any, keeping their order. Files that lie in no source
// come last, with the table's own settings.
func (r *run) bySource(files []*file) iter.Seq2[*config.Table, []*file] {
	return func(yield func(*config.Table, []*file) bool) {
		for _, source := range append(slices.Clone(r.cfg.Sources), r.cfg) {
			own := filter(files, func(f *file) bool { return r.sourceOf(f) == source })
			if len(own) > 0 && !yield(source, own) {
				return
			}
		}
	}
}

// isDown reports whether the run has given up the source of a path.
func (r *run) isDown(path string) bool { return r.total.of(r.cfg.SourceOf(path)).isDown }

// giveUp lets a run go on without a source whose store has failed, if the table has others. The
// run still fails in the end. Any other error is returned as it is, and stops the run.
func (p planner) giveUp(ctx context.Context, source *config.Table, err error) error {
	isStoreFault := pg.IsFromStore(err) && ctx.Err() == nil
	needsAllSources := p.options.Atomic || p.rebuilds()
	if !isStoreFault || needsAllSources || len(p.cfg.Sources) < 2 {
		return err
	}
	p.total.of(source).isDown = true
	p.total.fail(fmt.Errorf("source %s: %w", source.SourceName(), err))
	return nil
}

// breakers returns a new circuit breaker for each source.
func (r *run) breakers() map[*config.Table]*breaker {
	all := map[*config.Table]*breaker{r.cfg: {}}
	for _, source := range r.cfg.Sources {
		all[source] = &breaker{}
	}
	return all
}
