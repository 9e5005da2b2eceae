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
	// maxParts bounds the runs that a fault of every file, such as a wrong key, can cost.
	maxParts = 16
)

// load is the one kind of job. Jobs that name files are never unique: one that
// is running may have looked at the file already.
type load struct {
	Table  string    `json:"table"`
	Source string    `json:"source,omitempty"` // of the paths; only one shares a run, so that its faults keep back no other
	Paths  []string  `json:"paths,omitempty"`  // none for a sweep
	At     time.Time `json:"at"`               // when the event came, or the sweep is due
	Apart  bool      `json:"apart,omitempty"`  // it shares a run with no other job
}

func (load) Kind() string { return "orderly_load" }

// batch is a job and its companions: the others of its source that were due in its queue.
type batch struct {
	loads      []load
	companions []int64
}

func (b batch) paths() []string {
	var paths []string
	for _, l := range b.loads {
		paths = append(paths, l.Paths...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// work does a job. Until it is done it is snoozed, which unlike an error never
// uses up its attempts.
func (e *Engine) work(ctx context.Context, job *river.Job[load]) error {
	i := slices.IndexFunc(e.tables, func(t *table) bool { return t.name == job.Args.Table })
	if i < 0 {
		return river.JobCancel(fmt.Errorf("no table %q", job.Args.Table))
	}
	err := e.withLease(ctx, job.ID, func(tx pgx.Tx) error { return e.tables[i].work(ctx, tx, job) })
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil || errors.Is(err, context.Canceled) || refused(err):
		return river.JobSnooze(0) // for another replica
	}
	wait := e.retry.Pause(int(gjson.GetBytes(job.Metadata, "snoozes").Int()) + 1)
	e.log.WarnContext(ctx, "will try again", "table", job.Args.Table, "wait", wait.Round(time.Millisecond), "error", err)
	return river.JobSnooze(wait)
}

// work does the job and its companions in one run. If tx does not commit, for
// whatever reason, they all stay in the queue.
func (t *table) work(ctx context.Context, tx pgx.Tx, job *river.Job[load]) error {
	fresh := job.Queue == t.queues.events
	if fresh {
		defer t.awaitTurn()()
	}
	b, err := gather(ctx, tx, job)
	if err != nil {
		return err
	}
	paths := b.paths()
	if len(paths) == 0 {
		err = t.sweep(ctx, "sweep")
	} else {
		err = t.loadFiles(ctx, paths)
	}

	var again []load
	switch {
	case err == nil:
		t.settled(b)
	case refused(err) || errors.Is(err, context.Canceled) || transient(err) && !fresh:
		return err
	case transient(err):
		again = []load{{Table: t.name, Source: job.Args.Source, Paths: paths, At: job.Args.At}} // out of the way of later events
	case len(paths) > 1 && !job.Args.Apart:
		again = split(job.Args, paths)
	default: // a lasting fault is on record in orderly.runs, and left to the next sweep
	}
	return t.complete(ctx, tx, job, b, again)
}

// split parts the files of a run that ended in a lasting fault. Its error does
// not say which file is to blame, and hides the transient faults of others.
func split(whole load, paths []string) (parts []load) {
	for part := range slices.Chunk(paths, (len(paths)+maxParts-1)/maxParts) {
		parts = append(parts, load{Table: whole.Table, Source: whole.Source, Paths: part, At: whole.At, Apart: true})
	}
	return parts
}

// gather locks the job's companions, so that River passes over them for as long
// as tx lasts. It hands out jobs one at a time, but a burst should share a run.
func gather(ctx context.Context, tx pgx.Tx, job *river.Job[load]) (batch, error) {
	type row struct {
		ID   int64
		Args load
	}
	rows, err := pg.Structs[row](ctx, tx, `
		select id, args from orderly.river_job
		where state = 'available' and queue = $1 and scheduled_at <= clock_timestamp() and id <> $2
		  and not $4 and not args ? 'apart' and coalesce(args ->> 'source', '') = $5
		order by priority, scheduled_at, id limit $3
		for update skip locked`, job.Queue, job.ID, maxCompanions, job.Args.Apart, job.Args.Source)
	if err != nil {
		return batch{}, err
	}
	b := batch{loads: []load{job.Args}}
	for _, r := range rows {
		b.loads, b.companions = append(b.loads, r.Args), append(b.companions, r.ID)
	}
	// The query's portal keeps its snapshot, and holds back vacuum, until another replaces it.
	_, err = tx.Exec(ctx, `select 'orderly: this connection shows that a job is alive'`)
	return b, err
}

// complete takes the batch out of the queue, and puts in what is to be tried again.
func (t *table) complete(ctx context.Context, tx pgx.Tx, job *river.Job[load], b batch, again []load) error {
	for _, retry := range again {
		if _, err := t.river.InsertTx(ctx, tx, retry, &river.InsertOpts{Queue: t.queues.retries}); err != nil {
			return err
		}
	}
	if len(b.companions) > 0 {
		those := river.NewJobDeleteManyParams().IDs(b.companions...).First(maxCompanions)
		if _, err := t.river.JobDeleteManyTx(ctx, tx, those); err != nil {
			return err
		}
	}
	_, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job)
	return err
}

func (t *table) settled(b batch) {
	for _, l := range b.loads {
		for range l.Paths {
			t.metrics.Settled(t.name, time.Since(l.At))
		}
	}
}
