package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/objstore"
)

// A file's state is always read before the source is looked at. Then, if the
// state is still the same under the table's lock, no other worker has loaded
// anything newer than what was seen.

// survey is the source beside the manifest.
type survey struct {
	tasks  []*task // for the files that are there, less those not wanted
	gone   []*task
	stored int // files with rows stored
}

// survey lists the source, and keeps the tasks that are wanted.
func (r *run) survey(ctx context.Context, wanted func(*task) bool) (s survey, err error) {
	err = r.retry(ctx, func() error {
		s, r.total.FilesListed, r.total.FilesSkipped = survey{}, 0, 0
		files, err := pg.Get(ctx, r.db, func(tx pgx.Tx) (map[string]manifest.File, error) { return r.book.Files(ctx, tx, nil) })
		if err != nil {
			return err
		}
		for _, file := range files {
			if file.StoredETag != "" {
				s.stored++
			}
		}
		err = r.store.List(ctx, r.admit, func(object objstore.Object) error {
			r.total.FilesListed++
			t := &task{file: files[object.Path]}
			t.file.Path = object.Path
			delete(files, object.Path)
			if t.decide(object, true); wanted(t) {
				s.tasks = append(s.tasks, t)
			}
			return nil
		})
		for _, path := range slices.Sorted(maps.Keys(files)) {
			s.gone = append(s.gone, &task{file: files[path]})
		}
		return pg.FromStore(err)
	})
	slices.SortFunc(s.tasks, func(a, b *task) int { return cmp.Compare(a.path(), b.path()) })
	return s, err
}

func (r *run) admit(path string) bool {
	admitted := decode.Admits(r.cfg, path)
	if admitted && pg.Storable(path) != path {
		r.total.warnings.about(fmt.Sprintf("%q", path), "skipped, as the name is not valid UTF-8 text; rename it")
		admitted = false
	}
	if !admitted && !decode.Hidden(path) {
		r.total.FilesSkipped++
	}
	return admitted
}

// planSweep returns a task for each file that differs from the manifest. Those
// that are gone come first, so that a renamed file's rows are never in the
// table twice.
func (r *run) planSweep(ctx context.Context) ([]*task, error) {
	s, err := r.survey(ctx, func(t *task) bool {
		return t.action == load || t.file.Status == manifest.Missing || t.file.HeldBack || r.options.Atomic && t.rejected()
	})
	if err != nil {
		return nil, err
	}
	if r.total.FilesListed == 0 {
		r.total.warnings.general(fmt.Sprintf("the listing is empty: no file in %s matches (%d skipped)", r.cfg.Source, r.total.FilesSkipped))
	}
	if err := r.guardMassDelete(ctx, s); err != nil {
		return nil, err
	}
	for _, t := range s.gone {
		t.removes = r.cfg.RemoveOnDelete && !r.heldBack
		t.decide(objstore.Object{}, false)
	}
	r.warnOfGone(s.gone, slices.ContainsFunc(s.tasks, func(t *task) bool { return t.file.Reshaped }))
	return slices.Concat(s.gone, s.tasks), nil
}

// guardMassDelete holds the removals back if so many files are gone that the
// source is more likely broken than meant to be emptied. Files once held back
// go on counting as too many, or new exports would in time outnumber them.
func (r *run) guardMassDelete(ctx context.Context, s survey) error {
	const few = 10
	going := filter(s.gone, func(t *task) bool { return t.file.StoredETag != "" })
	held := filter(going, func(t *task) bool { return t.file.HeldBack })
	mass := len(going) > 0 && r.total.FilesListed == 0 || len(going) > few && 2*len(going) > s.stored || len(held) > few
	if r.heldBack = r.cfg.RemoveOnDelete && mass && !r.options.AllowMassDelete; !r.heldBack {
		return nil
	}
	r.total.warnings.general(fmt.Sprintf(
		"%d of %d files are gone from the source, so nothing was removed: if that is meant, run `orderly sync --allow-mass-delete`", len(going), s.stored))
	return r.underLock(ctx, func(tx pgx.Tx) error { return r.book.HoldBack(ctx, tx, collect(going, (*task).path)) })
}

// planPaths returns a task for each of the paths, without listing.
func (r *run) planPaths(ctx context.Context, paths []string) ([]*task, error) {
	named := map[string]bool{}
	for _, path := range paths {
		named[r.relative(path)] = true
	}
	var tasks []*task
	for _, path := range slices.Sorted(maps.Keys(named)) {
		if pg.Storable(path) == path {
			tasks = append(tasks, &task{file: manifest.File{Path: path}, outcome: outcome{stale: true}})
		}
	}
	if err := r.retry(ctx, func() error { return r.look(ctx, tasks) }); err != nil {
		return nil, err
	}
	var gone []*task
	for _, t := range tasks {
		switch {
		case t.err != nil:
		case t.object.Path != "":
			r.total.FilesListed++
		case t.file.ID != 0:
			gone = append(gone, t)
		case r.admit(t.path()):
			r.total.warnings.about(t.path(), "no such file in "+r.cfg.Source+", to which paths are relative")
		default:
			r.total.warnings.about(t.path(), "skipped, as the table's `match` and `exclude` do not admit it, or a part of it starts with _ or .")
		}
	}
	r.warnOfGone(gone, false)
	return tasks, nil
}

// relative accepts a path that was given with the source in front of it.
func (r *run) relative(path string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path, strings.TrimSuffix(r.cfg.Source, "/")+"/"), "./")
}

// look decides anew on each stale task.
func (r *run) look(ctx context.Context, tasks []*task) error {
	tasks = filter(tasks, func(t *task) bool { return t.stale && t.err == nil })
	if len(tasks) == 0 {
		return nil
	}
	files, err := pg.Get(ctx, r.db, func(tx pgx.Tx) (map[string]manifest.File, error) {
		return r.book.Files(ctx, tx, collect(tasks, (*task).path))
	})
	if err != nil {
		return err
	}
	var group errgroup.Group
	var outage breaker
	group.SetLimit(16)
	for _, t := range tasks {
		group.Go(func() error {
			path := t.path()
			t.file = files[path]
			t.file.Path = path
			object, err := objstore.Object{}, objstore.ErrNotFound
			if decode.Admits(r.cfg, path) {
				err = outage.guard(func() (err error) {
					object, err = r.store.Stat(ctx, path)
					return err
				})
			}
			if err == nil || errors.Is(err, objstore.ErrNotFound) {
				t.decide(object, err == nil)
			} else {
				t.err = pg.FromStore(err)
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// register gives an id to each file that is loaded for the first time.
func (r *run) register(ctx context.Context, tasks []*task) error {
	tasks = filter(tasks, func(t *task) bool { return t.action == load && t.going() && t.id() == 0 })
	if len(tasks) == 0 {
		return nil
	}
	ids, err := pg.Get(ctx, r.db, func(tx pgx.Tx) (map[string]int64, error) {
		return r.book.Register(ctx, tx, collect(tasks, (*task).path), r.options.DryRun)
	})
	if err != nil {
		return err
	}
	for _, t := range tasks {
		t.file.ID = ids[t.path()]
		t.stale = t.id() == 0 // another worker has just found it gone
	}
	return nil
}
