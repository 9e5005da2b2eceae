package loader

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
)

// A transaction that was reading the table when a month was attached may go on
// with its old list of partitions, yet see later commits in the months that it
// knows. An order that moved to the new month would vanish for it. So a month
// is attached empty, and counts as settled once all those readers have ended.

// readerWait is how long one attempt at a batch waits for them.
const readerWait = 5 * time.Second

// loaderMark is the advisory lock by which batches tell each other from
// readers. They look up the months afresh, and would otherwise wait in a ring.
const loaderMark = "1869767788, 1"

// Settle marks the months as settled if the table has no reader just now. A run
// ends with that, or the months that it attached with their rows would keep the
// next run waiting for readers who came long after them.
func (t *Table) Settle(ctx context.Context, tx pgx.Tx) error {
	_, _, err := t.settle(ctx, tx, nil)
	return err
}

// settle waits out the table's present readers, and marks the months that
// were attached before as settled. It waits only if one of them is needed, and
// returns those that it settled, or else the readers in the way.
func (t *Table) settle(ctx context.Context, tx pgx.Tx, needed []calendar.Day) ([]calendar.Day, []int32, error) {
	months, err := t.months(ctx, tx)
	if err != nil {
		return nil, nil, err
	}
	var unsettled []calendar.Day
	var wait time.Duration
	for start, m := range months {
		if !m.Settled {
			unsettled = append(unsettled, start)
			if slices.Contains(needed, start) {
				wait = min(readerWait, pg.Patience())
			}
		}
	}
	if len(unsettled) == 0 {
		return nil, nil, nil
	}
	if readers, err := t.outwaitReaders(ctx, tx, wait); err != nil || len(readers) > 0 {
		return nil, readers, err
	}
	_, err = tx.Exec(ctx, `
		update orderly.months set settled = true
		where table_name = $1 and month in (
			select month from orderly.months where table_name = $1 and month = any ($2) for update skip locked)`,
		t.name, unsettled)
	return unsettled, nil, err
}

// outwaitReaders returns the process ids of the readers that outlast the wait.
func (t *Table) outwaitReaders(ctx context.Context, tx pgx.Tx, wait time.Duration) ([]int32, error) {
	var transactions []string // nil at first, for all
	var pids []int32
	for deadline := time.Now().Add(wait); ; time.Sleep(5 * time.Millisecond) {
		err := tx.QueryRow(ctx, `
			with locks as materialized (
				select * from pg_locks
				where granted and database = (select oid from pg_database where datname = current_database()))
			select array_agg(distinct virtualtransaction), array_agg(distinct coalesce(pid, 0)) from locks
			where locktype = 'relation' and relation = to_regclass($1)
			  and ($2::text[] is null or virtualtransaction = any ($2))
			  and virtualtransaction not in (
			      select virtualtransaction from locks where locktype = 'advisory' and (classid, objid, objsubid) = (`+loaderMark+`, 2))`,
			t.relation.Quoted(), transactions).Scan(&transactions, &pids)
		if err != nil || len(pids) == 0 || !time.Now().Before(deadline) {
			return pids, err
		}
	}
}

// protectReaders fails if some reader could see a part of the promotion.
func (s *Stage) protectReaders() error {
	var deletes, inSight, outOfSight bool
	for day, flow := range s.flows {
		deletes = deletes || flow.Out > 0
		if m := s.months[day.Month()]; flow.In > 0 && m != nil {
			known := m.Settled || slices.Contains(s.settled, m.Start)
			inSight, outOfSight = inSight || known, outOfSight || !known
		}
	}
	switch {
	case !outOfSight || s.table.hidden():
		return nil
	case !deletes && (!inSight || s.table.first != nil):
		return nil // a reader sees none of it, or a first sweep that has got less far
	case len(s.fresh) > 0:
		s.table.first = nil
		return ErrStartOver
	}
	return fmt.Errorf("%w waiting for transactions that began reading %s before it had the new month (process ids %v): end them, or run again once they have", pg.ErrBusy, s.table.name, s.readers)
}
