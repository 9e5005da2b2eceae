package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/tidwall/gjson"

	"github.com/orderly/orderly/internal/pg"
)

const (
	// maxCompanions bounds the jobs that one run takes along.
	maxCompanions = 10_000
	// maxSplit is into how many jobs a failed one is split at most. It bounds
	// the runs that a fault of every file, such as a wrong key, can cost.
	maxSplit = 16
)

// loadArgs are the arguments of the engine's one kind of job. A job that names
// files is never unique: an equal one that is running may have looked at them already.
type loadArgs struct {
	Table string `json:"table"`
	// Source is the one that the paths lie in. Only jobs of the same source
	// share a run, so that the faults of one source delay no other.
	Source string    `json:"source,omitempty"`
	Paths  []string  `json:"paths,omitempty"` // none for a sweep
	At     time.Time `json:"at"`              // when the event came, or the sweep is due
	Apart  bool      `json:"apart,omitempty"` // it shares a run with no other job
}

func (loadArgs) Kind() string { return "orderly_load" }

// jobGroup is the jobs that share one run: the one that River handed out, and its
// companions. Those are the other jobs of its source that were due in its queue.
type jobGroup struct {
	args         []loadArgs // of them all
	companionIDs []int64
}

func (g jobGroup) paths() []string {
	var paths []string
	for _, args := range g.args {
		paths = append(paths, args.Paths...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// work is River's worker. A job that cannot be finished now is snoozed, which
// unlike an error never uses up its attempts.
func (e *Engine) work(ctx context.Context, job *river.Job[loadArgs]) error {
	i := slices.IndexFunc(e.tables, func(t *table) bool { return t.name == job.Args.Table })
	if i < 0 {
		return river.JobCancel(fmt.Errorf("no table %q", job.Args.Table))
	}
	err := e.withLease(ctx, job.ID, func(tx pgx.Tx) error { return e.tables[i].work(ctx, tx, job) })
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil || errors.Is(err, context.Canceled) || settingsRefused(err):
		return river.JobSnooze(0) // for another replica
	}
	snoozes := int(gjson.GetBytes(job.Metadata, "snoozes").Int())
	wait := e.retry.Pause(snoozes + 1)
	e.log.WarnContext(ctx, "will try again", "table", job.Args.Table, "wait", wait.Round(time.Millisecond), "error", err)
	return river.JobSnooze(wait)
}

// work does the job and its companions in one run. If tx does not commit, for
// whatever reason, they all stay in the queue.
func (t *table) work(ctx context.Context, tx pgx.Tx, job *river.Job[loadArgs]) error {
	isNewEvent := job.Queue == t.queues.events
	if isNewEvent {
		release := t.awaitTurn()
		defer release()
	}
	group, err := gather(ctx, tx, job)
	if err != nil {
		return err
	}
	paths := group.paths()
	if len(paths) == 0 {
		err = t.sweep(ctx, "sweep")
	} else {
		err = t.loadFiles(ctx, paths)
	}

	var retries []loadArgs
	switch {
	case err == nil:
		t.observeLag(group)
	case settingsRefused(err), errors.Is(err, context.Canceled):
		return err
	case transient(err) && isNewEvent:
		// The files move to the queue of retries, out of the way of later events.
		retries = []loadArgs{{Table: t.name, Source: job.Args.Source, Paths: paths, At: job.Args.At}}
	case transient(err):
		return err
	case len(paths) > 1 && !job.Args.Apart:
		retries = split(job.Args, paths)
	default:
		// A lasting fault is on record in orderly.runs, and is left to the next sweep.
	}
	return t.complete(ctx, tx, job, group, retries)
}

// split divides the files of a run that ended in a lasting fault among several jobs.
// The run's error does not say which file is to blame, and hides the transient faults of others.
func split(whole loadArgs, paths []string) (jobs []loadArgs) {
	pathsPerJob := (len(paths) + maxSplit - 1) / maxSplit
	for some := range slices.Chunk(paths, pathsPerJob) {
		jobs = append(jobs, loadArgs{Table: whole.Table, Source: whole.Source, Paths: some, At: whole.At, Apart: true})
	}
	return jobs
}

// gather finds the job's companions, since River hands out jobs one at a time but
// a burst should share a run. It locks them, so that River passes over them for
// as long as tx lasts.
func gather(ctx context.Context, tx pgx.Tx, job *river.Job[loadArgs]) (jobGroup, error) {
	type row struct {
		ID   int64
		Args loadArgs
	}
	rows, err := pg.Structs[row](ctx, tx, `
		select id, args from orderly.river_job
		where state = 'available' and queue = $1 and scheduled_at <= clock_timestamp() and id <> $2
		  and not $4 and not args ? 'apart' and coalesce(args ->> 'source', '') = $5
		order by priority, scheduled_at, id limit $3
		for update skip locked`, job.Queue, job.ID, maxCompanions, job.Args.Apart, job.Args.Source)
	if err != nil {
		return jobGroup{}, err
	}
	group := jobGroup{args: []loadArgs{job.Args}}
	for _, r := range rows {
		group.args = append(group.args, r.Args)
		group.companionIDs = append(group.companionIDs, r.ID)
	}
	// The query's portal keeps its snapshot, and so delays vacuum, until another statement replaces it.
	_, err = tx.Exec(ctx, `select 'orderly: this connection shows that a job is alive'`)
	return group, err
}

// complete takes the group's jobs out of the queue, and queues the retries.
func (t *table) complete(ctx context.Context, tx pgx.Tx, job *river.Job[loadArgs], group jobGroup, retries []loadArgs) error {
	for _, retry := range retries {
		if _, err := t.river.InsertTx(ctx, tx, retry, &river.InsertOpts{Queue: t.queues.retries}); err != nil {
			return err
		}
	}
	if len(group.companionIDs) > 0 {
		companions := river.NewJobDeleteManyParams().IDs(group.companionIDs...).First(maxCompanions)
		if _, err := t.river.JobDeleteManyTx(ctx, tx, companions); err != nil {
			return err
		}
	}
	_, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job)
	return err
}

// observeLag tells the metrics how long each file waited after its event.
func (t *table) observeLag(group jobGroup) {
	for _, args := range group.args {
		for range args.Paths {
			t.metrics.EventDone(t.name, time.Since(args.At))
		}
	}
}
