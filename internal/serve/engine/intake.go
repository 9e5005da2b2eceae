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
			group := append(e.waiting(), first)
			err := e.insert(ctx, group)
			for _, s := range group {
				s.done <- err
			}
		case <-ctx.Done():
			return
		}
	}
}

func (e *Engine) waiting() (group []submission) {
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
	ctx, cancel := context.WithTimeout(ctx, pg.Patience())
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

// jobsFor puts a sweep in the place of the paths that the database's encoding
// cannot hold. That reports those files, which no job could name.
func (e *Engine) jobsFor(ctx context.Context, group []submission) (jobs []river.InsertManyParams, err error) {
	now := time.Now()
	for _, t := range e.tables {
		var paths []string
		sweep := false
		for _, s := range group {
			for _, path := range s.paths[t] {
				switch fitted, err := e.charset.Fit(ctx, e.db, path); {
				case err != nil:
					return nil, err
				case fitted == path:
					paths = append(paths, path)
				default:
					sweep = true
				}
			}
		}
		if sweep {
			jobs = append(jobs, river.InsertManyParams{Args: load{Table: t.name, At: now}, InsertOpts: &river.InsertOpts{Queue: t.queues.sweeps}})
		}
		for _, source := range t.settings.AllSources() {
			job := load{Table: t.name, Source: source.SourceName(), Paths: t.ofSource(source, paths), At: now}
			if len(job.Paths) > 0 {
				jobs = append(jobs, river.InsertManyParams{Args: job, InsertOpts: &river.InsertOpts{Queue: t.queues.events}})
			}
		}
	}
	return jobs, nil
}
