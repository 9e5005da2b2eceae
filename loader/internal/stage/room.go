package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/partition"
)

// ErrTooWide asks for the batch to be split.
var ErrTooWide = errors.New("the batch spans too many months")

const (
	// maxMonths bounds the partitions that a batch of several files writes to.
	// Each costs several of the server's few thousand locks.
	maxMonths = 240
	// indexLater is how many rows make it worth indexing a new month after they are in.
	indexLater = 10_000
)

// MakeRoom does what is slow and needs no lock: it sees to it that every month of the
// batch has a partition. Empty ones are committed through db, ahead of the batch.
func MakeRoom(ctx context.Context, o *Output, db pg.Beginner) error {
	t, sums := o.Table, o.ByMonth()
	needed := calendar.Days(sums)
	if len(needed) > maxMonths && o.canBeSplit() {
		return ErrTooWide
	}
	// The coming month is attached early, so that it has settled when it is needed.
	now := calendar.Of(time.Now(), t.Config.Timezone).Month()
	if sums[now] != nil && sums[now.NextMonth()] == nil {
		sums[now.NextMonth()] = NewFileDay()
	}
	var missing []partition.Month
	var added int
	for start, sum := range calendar.InOrder(sums) {
		if o.Months[start] != nil {
			continue
		}
		added++
		if sum.Rows == 0 || !o.Fresh.Attaches(start) {
			missing = append(missing, partition.Month{Start: start, Indexed: sum.Sent < indexLater})
		}
	}
	if err := o.Months.Admit(added); err != nil {
		return err
	}
	if err := partition.AddEmpty(ctx, t, db, missing); err != nil {
		return err
	}
	unsettled := len(missing) > 0
	for _, m := range o.Months {
		unsettled = unsettled || !m.Settled
	}
	if !unsettled || t.Hidden {
		return nil
	}
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) (err error) {
		o.Settling, err = partition.Settle(ctx, t.In(tx), needed)
		return err
	})
}

// canBeSplit reports whether the batch has more than one file or delivery.
func (o *Output) canBeSplit() bool {
	files := o.Ranking().Sorted()
	return slices.ContainsFunc(files, func(f *index.File) bool { return !f.SameExport(files[0]) })
}

// Confirm looks at the months again, now that the caller holds the table's lock
// and no other worker can write to them.
func Confirm(ctx context.Context, o *Output) (err error) {
	needed := calendar.Days(o.ByMonth())
	if err := partition.RequireReady(ctx, o.Table, needed); err != nil {
		return err
	}
	attaching := slices.DeleteFunc(slices.Clone(needed), func(start calendar.Day) bool { return !o.Fresh.Attaches(start) })
	if len(attaching) > 0 {
		if err := partition.Lock(ctx, o.Table); err != nil {
			return err
		}
	}
	if o.Months, err = partition.Attached(ctx, o.Table); err != nil {
		return err
	}
	if err := o.Fresh.confirm(ctx, attaching); err != nil {
		return err
	}
	for _, start := range needed {
		if o.Months[start] == nil && !o.Fresh.Attaches(start) {
			return fmt.Errorf("%w: the partition for %s was taken away during the load", pg.ErrBusy, start)
		}
	}
	return nil
}
