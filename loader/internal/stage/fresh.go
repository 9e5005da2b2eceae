package stage

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/partition"
	"github.com/orderly/orderly/loader/internal/table"
)

const (
	// freshBytes is how large a batch must be to fill fresh months beside others, or to be cut short for them.
	freshBytes = 4 << 20
	// maxFreshMonths bounds the locks that a batch spends on them.
	maxFreshMonths = 120
	// maxJobs bounds the connections, and the memory for sorting, that a batch takes from the server.
	maxJobs = 4
)

// Fresh has the months that a batch fills in private, which saves writing each row
// twice and keeping indexes up row by row. A row goes there if its month has no
// partition and the batch has not sent its key before. Offer and Rank treat it as any
// staged row, and Apply attaches the month.
//
// A reader that has missed the attachment sees none of those rows. So the batch may do
// nothing else to the table. If it does, these are only more staging tables.
//
// They are filled and indexed by jobs on other connections, each of which commits. A job would wait
// for ever for a lock that the batch holds. So before the batch writes to them, it calls TakeOver.
type Fresh struct {
	Months partition.Set

	output *Output
	db     pg.Beginner // nil if the batch has no fresh months
	mixed  atomic.Bool // it also sends rows to other months

	mu       sync.Mutex
	admitted map[calendar.Day]bool

	jobs      *errgroup.Group // nil while jobs run on the batch's own connection
	jobsCtx   context.Context
	stopJobs  context.CancelFunc
	lastJob   map[calendar.Day]chan struct{} // by month; each is closed when that job has committed
	starter   errgroup.Group                 // starts the jobs that build indexes
	committed []string                       // the months that jobs have created, by their private names
	failure   error                          // of any job
}

// Allow lets a batch that has files of so many bytes, all of them new, fill fresh months through db.
func (f *Fresh) Allow(ctx context.Context, db pg.Beginner, bytes int64) error {
	t := f.output.Table
	hasOnlyItsColumns := !t.Each && !t.Config.RulesReadUnstored() && len(t.Stored) == len(t.Config.Columns)
	isWorthIt := len(f.output.Months) == 0 || bytes >= freshBytes
	if !hasOnlyItsColumns || !isWorthIt {
		return nil
	}
	if may, err := mayAttachRows(ctx, t); err != nil || !may {
		return err
	}
	f.db = db
	f.admitted = map[calendar.Day]bool{}
	f.lastJob = map[calendar.Day]chan struct{}{}
	if pool, isPool := db.(*pg.DB); isPool { // else the table may exist only within the batch's transaction
		ctx, f.stopJobs = context.WithCancel(ctx)
		f.jobs, f.jobsCtx = errgroup.WithContext(ctx)
		f.jobs.SetLimit(max(min(pool.Spare(), runtime.NumCPU()+1, maxJobs), 1))
	}
	return nil
}

// mayAttachRows reports whether no trigger, rule or publication would miss the rows of a fresh month.
func mayAttachRows(ctx context.Context, t table.Table) (may bool, err error) {
	err = t.Row(ctx, "may attach rows", t.Name).Scan(&may)
	return may, err
}

// admits reports whether a month may be a fresh one. The goroutines that decode files may all call it.
func (f *Fresh) admits(start calendar.Day) bool {
	if f.db == nil || f.output.Months[start] != nil {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.admitted) < maxFreshMonths {
		f.admitted[start] = true
	}
	return f.admitted[start]
}

// noteMixed notes that the batch also adds rows to other months, and so may not attach its fresh ones.
func (f *Fresh) noteMixed() {
	if !f.output.Table.Hidden { // else it has no readers to protect
		f.mixed.Store(true)
	}
}

// Attaches reports whether Apply is to attach a month, if it has any good rows.
func (f *Fresh) Attaches(start calendar.Day) bool { return f.Months[start] != nil && !f.mixed.Load() }

// run starts a job once the channel after is closed, and returns a channel that is closed when the job has
// committed. Without other connections, it runs the job at once on the batch's own.
func (f *Fresh) run(ctx context.Context, after <-chan struct{}, job func(context.Context, table.Table) error) (chan struct{}, error) {
	if f.jobs == nil {
		return nil, f.output.Use(func(t table.Table) error { return job(ctx, t) })
	}
	done := make(chan struct{})
	ctx = f.jobsCtx
	f.jobs.Go(func() error {
		if after != nil {
			select {
			case <-after:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		err := pgx.BeginFunc(ctx, f.db, func(tx pgx.Tx) error {
			t := f.output.Table.In(tx)
			if err := t.Exec(ctx, "begin private work"); err != nil {
				return err
			}
			return job(ctx, t)
		})
		if err == nil {
			close(done)
		}
		return err
	})
	return done, context.Cause(ctx)
}

// fill sends rows to a month, after those sent before: sorted rows are much faster to index.
func (f *Fresh) fill(ctx context.Context, start calendar.Day, rows [][]byte) (err error) {
	m := f.Months[start]
	isNew := m == nil
	if isNew {
		m = partition.New(f.output.Table, start, partition.PrivateSchema)
		f.Months[start] = m
		f.committed = append(f.committed, m.Relation)
	}
	f.lastJob[start], err = f.run(ctx, f.lastJob[start], func(ctx context.Context, t table.Table) error {
		defer recycle(rows)
		if isNew {
			if err := m.Create(ctx, t); err != nil {
				return err
			}
		}
		return t.On(m.Relation).Copy(ctx, "copy into month", rows...)
	})
	return err
}

// index returns once the months are filled, and has their indexes built while the batch goes on.
func (f *Fresh) index(ctx context.Context) error {
	if f.jobs != nil {
		for _, filled := range f.lastJob {
			select {
			case <-filled:
			case <-f.jobsCtx.Done():
				return f.TakeOver()
			}
		}
	}
	if f.mixed.Load() {
		return nil
	}
	months := slices.Collect(maps.Values(f.Months))
	build := func() error {
		for _, statement := range partition.Indexes(f.output.Table) {
			for _, m := range months {
				job := func(ctx context.Context, t table.Table) error { return m.BuildIndex(ctx, t, statement) }
				if _, err := f.run(ctx, nil, job); err != nil {
					return err
				}
			}
		}
		return nil
	}
	for _, m := range months {
		m.Indexed = true
	}
	if f.jobs == nil {
		return build()
	}
	f.starter.Go(build) // starting a job waits for a connection
	return nil
}

// TakeOver waits for the jobs, and leaves the months to the batch's own connection.
func (f *Fresh) TakeOver() error {
	if f.jobs != nil {
		_ = f.starter.Wait() // it fails only as a job has
		f.failure = f.jobs.Wait()
		f.jobs = nil
	}
	return f.failure
}

// confirm has the batch start over if another has attached one of its months,
// or something has come that expects to see each row inserted.
func (f *Fresh) confirm(ctx context.Context, attaching []calendar.Day) error {
	if len(attaching) == 0 {
		return nil
	}
	may, err := mayAttachRows(ctx, f.output.Table)
	if err != nil {
		return err
	}
	isTaken := func(start calendar.Day) bool { return f.output.Months[start] != nil }
	if !may || slices.ContainsFunc(attaching, isTaken) {
		return table.ErrStartOver
	}
	return nil
}

// DropRest ends a batch that is to commit. It drops the months that Apply has not attached.
func (f *Fresh) DropRest(ctx context.Context) error {
	if err := f.TakeOver(); err != nil {
		return err
	}
	for start, m := range f.Months {
		if f.output.Months[start] == m {
			continue
		}
		if err := f.output.Table.On(m.Relation).Exec(ctx, "drop table"); err != nil {
			return err
		}
	}
	return nil
}

// Abandon is for a batch that has been rolled back. It drops what the jobs have committed.
// If that fails, partition.DropUnused will.
func (f *Fresh) Abandon(ctx context.Context) {
	if f.stopJobs == nil {
		return
	}
	f.stopJobs()
	_ = f.TakeOver() // the batch has failed already
	for _, relation := range f.committed {
		drop := func(tx pgx.Tx) error { return f.output.Table.In(tx).On(relation).Exec(ctx, "drop if it exists") }
		if pgx.BeginFunc(ctx, f.db, drop) != nil {
			return
		}
	}
}
