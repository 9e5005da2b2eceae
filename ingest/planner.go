package ingest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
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

// planner fetches what package plan decides on: first the manifest, then the source.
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
	toCarry       // it does that, and keeps the rows of the files that it cannot read
)

func (r *run) planner() planner { return planner{r, toSync} }

// removesGone reports whether a sweep is to take out the rows of the files that are gone.
func (p planner) removesGone(source *config.Table) bool {
	return source.RemoveOnDelete && p.aim != toCarry
}

func (p planner) known(ctx context.Context, paths []string) (map[string]manifest.File, error) {
	return pg.Get(ctx, p.db, func(tx pgx.Tx) (map[string]manifest.File, error) { return p.book.Files(ctx, tx, paths) })
}

// paths returns the files at the paths, without listing.
func (p planner) paths(ctx context.Context, paths []string) ([]*file, error) {
	paths, err := p.withConcerned(ctx, paths)
	if err != nil {
		return nil, err
	}
	named := map[string]bool{}
	for _, path := range paths {
		if path = p.relative(path); pg.Storable(path) != path {
			continue
		}
		err := p.retry(ctx, func() (err error) {
			named[path], err = p.canRecord(ctx, path)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(named, func(_ string, recordable bool) bool { return !recordable })
	files, err := p.named(ctx, slices.Sorted(maps.Keys(named)), false)
	if err != nil {
		return nil, err
	}
	failing := collect(filter(files, func(f *file) bool { return f.state == failed }), (*file).path)
	known := map[string]bool{}
	for _, f := range files {
		known[f.path()] = f.id() != 0 || f.Uncommitted
		if f.Uncommitted {
			p.total.FilesSkipped++
		}
	}
	for _, present := range p.total.seen {
		if present {
			p.total.FilesListed++
		}
	}
	for _, path := range slices.Sorted(maps.Keys(named)) {
		source := p.cfg.SourceOf(path)
		switch present, seen := p.total.seen[path]; {
		case present || known[path] || p.isDown(path):
		case source.IsSign(path) || slices.Contains(failing, path):
		case source.Sources != nil:
			p.total.warnings.about(path, "skipped, as it does not start with the name of one of the table's sources")
		case seen && source.Delivery != nil: // its delivery waits, or it has none yet
		case decode.Admits(p.cfg, path):
			p.total.warnings.about(path, "no such file in "+source.Source+", to which paths are relative")
		default:
			if !decode.Hidden(path) {
				p.total.FilesSkipped++
			}
			p.total.warnings.about(path, "skipped, as the table's `match` and `exclude` do not admit it, or a part of it starts with _ or .")
		}
	}
	warnOfGone(&p.total.warnings, unitsOf(filter(files, func(f *file) bool { return f.state != failed })), p.total.adopted)
	return files, nil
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

// relative accepts a path that was given with its source's location in front of it.
func (p planner) relative(path string) string {
	located := p.cfg.Locate(path)
	if i := slices.IndexFunc(located, func(path string) bool { return decode.Admits(p.cfg, path) }); i >= 0 {
		path = located[i]
	} else if len(located) > 0 {
		path = located[0]
	}
	return strings.TrimPrefix(path, "./")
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
	for _, f := range filter(unknown, func(f *file) bool { return f.state != failed }) {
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
	group.SetLimit(16)
	for _, f := range files {
		group.Go(func() error {
			state := known[f.path()]
			state.Path = f.path()
			object, err := p.stat(ctx, &outage, f.path())
			if f.stop(err); err == nil {
				if object != f.Object {
					f.refusal = nil
				}
				f.Unit = settling.Defer(plan.DecideLoose(evidence, state, object, f.Removes))
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	seen := filter(files, func(f *file) bool { return f.state != failed })
	waits := collect(filter(seen, (*file).Waits), func(f *file) arrivals.Wait { return f.Wait })
	return p.noteDeferred(ctx, source, collect(seen, (*file).path), waits)
}

// noteDeferred records which of the files at some paths wait to settle, or for nil which of all in a source.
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

// glob returns the paths of known files, and of some more, that match, and warns of a glob that none does.
// A glob that is itself a known path stands for that alone.
func (p planner) glob(ctx context.Context, tx pgx.Tx, globs []string, more []manifest.File) ([]string, error) {
	files, err := p.book.Files(ctx, tx, nil)
	if err != nil {
		return nil, err
	}
	for _, file := range more {
		files[file.Path] = file
	}
	matched := map[string]bool{}
	for _, glob := range globs {
		glob = p.relative(glob)
		if _, known := files[glob]; known {
			matched[glob] = true
			continue
		}
		if !doublestar.ValidatePattern(glob) {
			return nil, config.Errorf("%q is not a valid glob", glob)
		}
		found := false
		for path := range files {
			if doublestar.MatchUnvalidated(glob, path) {
				matched[path], found = true, true
			}
		}
		if !found {
			p.total.warnings.about(glob, "matches no file in the manifest; * stays within a folder, and ** does not")
		}
	}
	return slices.Sorted(maps.Keys(matched)), nil
}
