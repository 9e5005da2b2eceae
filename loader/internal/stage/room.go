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
	"github.com/orderly/orderly/loader/internal/table"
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

// Room is the months that a batch needs.
type Room struct {
	table     table.Table
	needed    []calendar.Day
	missing   []partition.Month
	unsettled bool
}

// Lacks reports whether any of the months has yet to be attached.
func (r *Room) Lacks() bool { return len(r.missing) > 0 }

// MakeRoom does what is slow and needs no lock: it sees to it that every month of the
// batch has a partition. Empty ones are committed through db, ahead of the batch.
func MakeRoom(ctx context.Context, o *Output, db pg.Beginner) error {
	room, err := FindRoom(o)
	if err == nil {
		o.Settling, err = room.Make(ctx, db)
	}
	return err
}

// FindRoom works out which months the batch needs, and which of those the table lacks. It changes nothing.
func FindRoom(o *Output) (*Room, error) {
	sums := o.ByMonth()
	room := &Room{table: o.Table, needed: calendar.Days(sums)}
	if len(room.needed) > maxMonths && o.canBeSplit() {
		return nil, ErrTooWide
	}
	// The coming month is attached early, so that it has settled when it is needed.
	now := calendar.Of(time.Now(), o.Table.Config.Timezone).Month()
	if sums[now] != nil && sums[now.NextMonth()] == nil {
		sums[now.NextMonth()] = NewFileDay()
	}
	var added int
	for start, sum := range calendar.InOrder(sums) {
		if o.Months[start] != nil {
			continue
		}
		added++
		if sum.Rows == 0 || !o.Fresh.Attaches(start) {
			room.missing = append(room.missing, partition.Month{Start: start, Indexed: sum.Sent < indexLater})
		}
	}
	room.unsettled = room.Lacks()
	for _, m := range o.Months {
		room.unsettled = room.unsettled || !m.Settled
	}
	return room, o.Months.Admit(added)
}

// Make attaches the missing months through db, and waits for the readers who may not know of them. It does not use
// the batch's transaction, which may have ended.
func (r *Room) Make(ctx context.Context, db pg.Beginner) (partition.Settling, error) {
	if err := partition.AddEmpty(ctx, r.table, db, r.missing); err != nil {
		return partition.Settling{}, err
	}
	if !r.unsettled || r.table.Hidden {
		return partition.Settling{}, nil
	}
	return pg.Get(ctx, db, func(tx pgx.Tx) (partition.Settling, error) { return partition.Settle(ctx, r.table.In(tx), r.needed) })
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
			return fmt.Errorf("%w: the partition for %s was taken away during the load: run again, and orderly makes it anew", pg.ErrBusy, start)
		}
	}
	return nil
}
