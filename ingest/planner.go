package ingest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/manifest/arrivals"
	"github.com/orderly/orderly/objstore"
)

// planner fetches what package plan needs in order to decide: first the manifest, then the source.
type planner struct {
	*run
	aim aim
}

// aim is what a command wants of the files.
type aim uint8

const (
	toSync    aim = iota
	toPurge       // it takes out files that are gone, and loads no new content
	toRebuild     // it fills a new table
	toCarry       // it fills a new table, and keeps the rows of the files that it cannot read
)

// statsAtOnce is how many files are looked at side by side.
const statsAtOnce = 16

func (r *run) planner() planner { return planner{r, toSync} }

// rebuilds reports whether the run is filling a new table.
func (p planner) rebuilds() bool { return p.aim == toRebuild || p.aim == toCarry }

// removesGone reports whether a sweep is to take out the rows of the files that are gone.
func (p planner) removesGone(source *config.Table) bool {
	return source.RemoveOnDelete && p.aim != toCarry
}

func (p planner) known(ctx context.Context, paths []string) (map[string]manifest.File, error) {
	return pg.Get(ctx, p.db, func(tx pgx.Tx) (map[string]manifest.File, error) { return p.book.Files(ctx, tx, paths) })
}

// named looks at the paths. With removes, the rows of those that are gone are to go.
func (p planner) named(ctx context.Context, paths []string, removes bool) (files []*file, err error) {
	unknown := make([]*file, len(paths))
	for i, path := range paths {
		unknown[i] = &file{Unit: plan.Named(path, removes)}
	}
	clear(p.total.seen)
	for source, unknown := range p.bySource(unknown) {
		var found []*file
		err := p.retry(ctx, func() (err error) {
			found, err = p.lookIn(ctx, source, unknown)
			return err
		})
		if err == nil {
			files = append(files, found...)
		} else if err := p.giveUp(ctx, source, err); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// look decides on each file that has yet to be looked at, and returns the files as they then are.
func (p planner) look(ctx context.Context, files []*file) (all []*file, err error) {
	if !slices.ContainsFunc(files, (*file).isUnknown) {
		return files, nil
	}
	for source, files := range p.bySource(files) {
		if files, err = p.lookIn(ctx, source, files); err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	return all, nil
}

// lookIn is look for the files of one source.
func (p planner) lookIn(ctx context.Context, source *config.Table, files []*file) ([]*file, error) {
	unknown := filter(files, (*file).isUnknown)
	switch {
	case len(unknown) == 0:
		return files, nil
	case source.Delivery != nil:
		return p.lookAtDeliveries(ctx, source, files)
	}
	err := p.lookAtFiles(ctx, source, unknown)
	for _, f := range without(unknown, (*file).hasFailed) {
		p.total.seen[f.path()] = f.Present()
	}
	return files, err
}

func (p planner) lookAtFiles(ctx context.Context, source *config.Table, files []*file) error {
	known, err := p.known(ctx, collect(files, (*file).path))
	if err != nil {
		return err
	}
	evidence, err := p.evidenceOn(ctx, collect(files, (*file).path))
	if err != nil {
		return err
	}
	settling := plan.Settling{Settle: source.Settle, Began: time.Now()}
	var group errgroup.Group
	var outage breaker
	group.SetLimit(statsAtOnce)
	for _, f := range files {
		group.Go(func() error {
			state := known[f.path()]
			state.Path = f.path()
			object, err := p.stat(ctx, &outage, f.path())
			if err != nil {
				f.stop(err)
				return ctx.Err()
			}
			if object != f.Object { // it was other content that the database refused
				f.refusal = nil
			}
			f.Unit = settling.Defer(plan.DecideLoose(evidence, state, object, f.Removes))
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	seen := without(files, (*file).hasFailed)
	waits := collect(filter(seen, (*file).Waits), func(f *file) arrivals.Wait { return f.Wait })
	return p.noteDeferred(ctx, source, collect(seen, (*file).path), waits)
}

// noteDeferred records which of the files at the paths wait to settle. Nil paths stand for the whole source.
func (p planner) noteDeferred(ctx context.Context, source *config.Table, paths []string, waits []arrivals.Wait) error {
	if source.Settle == 0 || source.Delivery != nil {
		return nil
	}
	return pgx.BeginFunc(ctx, p.db, func(tx pgx.Tx) error { return p.arrivals.Defer(ctx, tx, source.Mount, paths, waits) })
}

// stat returns the zero object for a file that is not there, or is not the table's.
func (p planner) stat(ctx context.Context, outage *breaker, path string) (object objstore.Object, err error) {
	if decode.Admits(p.cfg, path) {
		err = outage.guard(func() (err error) {
			object, err = p.store.Stat(ctx, path)
			if err == nil && p.cfg.SourceOf(path).FileOrder == config.ByTime {
				object, err = p.asListed(ctx, object)
			}
			return err
		})
	}
	if errors.Is(err, objstore.ErrNotFound) {
		return objstore.Object{}, nil
	}
	return object, err
}

// asListed returns an object with the time that a sweep would see, which may be finer than Stat gives.
func (p planner) asListed(ctx context.Context, object objstore.Object) (objstore.Object, error) {
	err := p.store.ListPrefix(ctx, object.Path, func(path string) bool { return path == object.Path }, func(listed objstore.Object) error {
		object = listed
		return nil
	})
	return object, err
}
