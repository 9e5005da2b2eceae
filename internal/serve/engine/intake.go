package engine

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/serve/events"
)

var errStopping = errors.New("the server is stopping")

// submission is the files that one caller waits to see queued.
type submission struct {
	paths map[*table][]string
	done  chan error
}

// Wants reports whether any of the objects is a file of any table.
func (e *Engine) Wants(objects []events.Object) bool { return len(e.route(objects)) > 0 }

// Submit queues those of the objects that are files of a table. They are
// durable once it returns nil.
func (e *Engine) Submit(ctx context.Context, objects []events.Object) error {
	s := submission{paths: e.route(objects), done: make(chan error, 1)}
	if len(s.paths) == 0 {
		return nil
	}
	select {
	case e.intake <- s:
	case <-e.stopping:
		return errStopping
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-s.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// route returns, for each table, the paths of those objects that concern it.
func (e *Engine) route(objects []events.Object) map[*table][]string {
	routes := map[*table][]string{}
	for _, t := range e.tables {
		if paths := events.Paths(t.settings, objects); len(paths) > 0 {
			routes[t] = paths
		}
	}
	return routes
}

// takeIn queues submissions. Those that arrive during one commit share the next.
func (e *Engine) takeIn(ctx context.Context) {
	for {
		select {
		case first := <-e.intake:
			group := append(e.waitingSubmissions(), first)
			err := e.insert(ctx, group)
			for _, s := range group {
				s.done <- err
			}
		case <-ctx.Done():
			return
		}
	}
}

// waitingSubmissions takes all that can be had without waiting.
func (e *Engine) waitingSubmissions() (group []submission) {
	for {
		select {
		case s := <-e.intake:
			group = append(group, s)
		default:
			return group
		}
	}
}

func (e *Engine) insert(ctx context.Context, group []submission) error {
	ctx, cancel := context.WithTimeout(ctx, pg.StallTimeout())
	defer cancel()
	jobs, err := e.jobsFor(ctx, group)
	if err == nil {
		_, err = e.river.InsertMany(ctx, jobs)
	}
	if pg.Transient(err) {
		e.db.Reset() // after a restart or failover every connection is stale
	}
	return err
}

// jobsFor returns the jobs for a group of submissions, table by table.
func (e *Engine) jobsFor(ctx context.Context, group []submission) (jobs []river.InsertManyParams, err error) {
	now := time.Now()
	for _, t := range e.tables {
		var paths []string
		for _, s := range group {
			paths = append(paths, s.paths[t]...)
		}
		more, err := t.jobsForPaths(ctx, paths, now)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, more...)
	}
	return jobs, nil
}

// jobsForPaths returns one job for each source that has any of the paths. No job
// can name a path that the database's encoding cannot store, so it adds a sweep
// in their place, which reports those files.
func (t *table) jobsForPaths(ctx context.Context, paths []string, at time.Time) (jobs []river.InsertManyParams, err error) {
	var storable []string
	for _, path := range paths {
		fitted, err := t.charset.Fit(ctx, t.db, path)
		if err != nil {
			return nil, err
		}
		if fitted == path {
			storable = append(storable, path)
		}
	}
	if len(storable) < len(paths) {
		sweep := loadArgs{Table: t.name, At: at}
		jobs = append(jobs, river.InsertManyParams{Args: sweep, InsertOpts: &river.InsertOpts{Queue: t.queues.sweeps}})
	}
	for _, source := range t.settings.AllSources() {
		files := loadArgs{Table: t.name, Source: source.SourceName(), Paths: t.ofSource(source, storable), At: at}
		if len(files.Paths) > 0 {
			jobs = append(jobs, river.InsertManyParams{Args: files, InsertOpts: &river.InsertOpts{Queue: t.queues.events}})
		}
	}
	return jobs, nil
}
