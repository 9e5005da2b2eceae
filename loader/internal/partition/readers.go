package partition

import (
	"context"
	"slices"
	"time"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/table"
)

// A transaction that was reading the table when a month was attached may go on
// with its old list of partitions, yet see later commits in the months that it
// knows. An order that moved to the new month would vanish for it. So a month
// is attached empty, and counts as settled once all those readers have ended.

// readerWait is how long one attempt at a batch waits for them.
const readerWait = 5 * time.Second

// Settling is how a wait for readers ended.
type Settling struct {
	Settled []calendar.Day // the months that it settled
	Readers []int32        // or else the process ids of those in the way
}

// Settle waits out the table's present readers, and marks the months that were
// attached before as settled. It waits only if one of them is needed.
func Settle(ctx context.Context, t table.Table, needed []calendar.Day) (Settling, error) {
	attached, err := Attached(ctx, t)
	if err != nil {
		return Settling{}, err
	}
	var unsettled []calendar.Day
	var wait time.Duration
	for start, m := range attached {
		if !m.Settled {
			unsettled = append(unsettled, start)
			if slices.Contains(needed, start) {
				wait = min(readerWait, pg.StallTimeout())
			}
		}
	}
	if len(unsettled) == 0 {
		return Settling{}, nil
	}
	if readers, err := outwaitReaders(ctx, t, wait); err != nil || len(readers) > 0 {
		return Settling{Readers: readers}, err
	}
	return Settling{Settled: unsettled}, t.Exec(ctx, "settle months", t.Name, unsettled)
}

// outwaitReaders returns the process ids of the readers that outlast the wait.
func outwaitReaders(ctx context.Context, t table.Table, wait time.Duration) ([]int32, error) {
	var transactions []string // nil at first, for all
	var pids []int32
	for deadline := time.Now().Add(wait); ; time.Sleep(5 * time.Millisecond) {
		err := t.Row(ctx, "readers", t.Table, transactions).Scan(&transactions, &pids)
		if err != nil || len(pids) == 0 || !time.Now().Before(deadline) {
			return pids, err
		}
	}
}
