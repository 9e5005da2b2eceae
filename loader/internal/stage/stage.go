// Package stage is the step that turns a batch's files into checked temp
// output, which no reader can see.
//
// Every good row leaves a mark: its digest and line. Its values are sent too,
// unless it is thought to be stored already.
package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/months"
	"github.com/orderly/orderly/loader/internal/stored"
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

// Output is the temp output of one batch.
type Output struct {
	Table table.Table
	Files map[int64]*File // by id, less those discarded
	// Regrouped are files that keep their stored rows, with where each is to rank.
	Regrouped map[int64]Position
	// Only, unless it is nil, has the days to which the files are confined. They keep what they hold on others.
	Only map[calendar.Day]bool

	Months   months.Set  // the table's partitions, as last seen
	Fresh    months.Set  // months built in private; see firstsweep.go
	First    *FirstSweep // nil unless the run has written all that the table holds
	Settling months.Settling

	// The lines that the rules singled out, and what became of them.
	Refused, Dropped, Warned table.Lines

	connection sync.Mutex // is held to use the transaction while files are decoded, and guards what follows
	broken     error      // has ended the transaction
	functions  []string   // that computeEach has created
}

// Position is where a file ranks.
type Position struct {
	Delivery string // the one that it is a part of, if any
	Rank     fileorder.Rank
}

// File is what was learnt of a file while it was copied.
type File struct {
	stored.Holder
	Cleared, Whole bool      // as in Source
	Written        time.Time // likewise

	Rows, Unreadable int64
	Sum              stored.Sum   // of the rows that could be read, before any rule
	TopDay           calendar.Day // that of its first row
	Days             map[calendar.Day]*FileDay
}

// FileDay is a file's rows on one day.
type FileDay struct {
	Rows, Marks int64    // those that could be read (after Check, the good ones), and those that left a mark
	Held        [][]byte // the first of those marks; the temp table has any others
	Sent        int64
	Keys        months.Span // of the rows that were sent
}

// Begin opens empty temp output. first may be nil.
func Begin(ctx context.Context, t table.Table, first *FirstSweep) (*Output, error) {
	if t.Each && t.AltersRows {
		return nil, config.Errorf("%s has a BEFORE INSERT trigger for each row, which cannot go with `each`: only their values tell the rows of a record apart, "+
			"so nothing may change those. Make it an AFTER trigger, or use `sql` on a column", t.Name)
	}
	if err := t.Exec(ctx, "begin batch"); err != nil {
		return nil, fmt.Errorf("create the temp output: %w", err)
	}
	if err := months.Keep(ctx, t); err != nil {
		return nil, err
	}
	if err := t.PinFormats(ctx); err != nil {
		return nil, err
	}
	attached, err := months.Attached(ctx, t)
	if !first.lasts() || t.Each || t.Config.RulesReadUnstored() || len(t.Stored) != len(t.Config.Columns) {
		first = nil
	}
	return &Output{Table: t, Files: map[int64]*File{}, Months: attached, Fresh: months.Set{}, First: first}, err
}

// Relations returns those that hold the rows that were sent.
func (o *Output) Relations() []string {
	relations := []string{o.Table.Stage}
	for _, m := range calendar.InOrder(o.Fresh) {
		relations = append(relations, m.Relation)
	}
	return relations
}

// Holders returns the files as they rank, by id.
func (o *Output) Holders() map[int64]stored.Holder {
	holders := make(map[int64]stored.Holder, len(o.Files))
	for id, file := range o.Files {
		holders[id] = file.Holder
	}
	return holders
}

// canBeSplit reports whether the batch has more than one file or delivery.
func (o *Output) canBeSplit() bool {
	var last *File
	for _, file := range o.Files {
		if last != nil && !file.SameUnit(last.Holder) {
			return true
		}
		last = file
	}
	return false
}

// ByMonth sums the files' days up.
func (o *Output) ByMonth() map[calendar.Day]FileDay {
	sums := map[calendar.Day]FileDay{}
	for _, file := range o.Files {
		for day, rows := range file.Days {
			if rows.Rows == 0 {
				continue
			}
			sum, ok := sums[day.Month()]
			if !ok {
				sum.Keys = months.NoKeys
			}
			sums[day.Month()] = FileDay{Rows: sum.Rows + rows.Rows, Sent: sum.Sent + rows.Sent, Keys: sum.Keys.Union(rows.Keys)}
		}
	}
	return sums
}

// Discard takes files out of the batch.
func Discard(ctx context.Context, o *Output, ids []int64) error {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return o.Files[id] == nil })
	if len(ids) == 0 {
		return nil
	}
	for _, id := range ids {
		delete(o.Files, id)
	}
	needed := o.ByMonth()
	for start, m := range o.Fresh {
		if _, ok := needed[start]; ok {
			continue
		}
		if err := o.Table.On(m.Relation).Exec(ctx, "drop table"); err != nil {
			return err
		}
		delete(o.Fresh, start)
	}
	for _, relation := range append(o.Relations(), o.Table.Flags, o.Table.Marks) {
		if err := o.Table.On(relation).Exec(ctx, "discard files", ids); err != nil {
			return err
		}
	}
	return nil
}

// MakeRoom does what is slow and needs no lock: it sees to it that every month
// of the batch has a partition, and indexes those built in private. Empty
// partitions are committed through db, ahead of the batch.
func MakeRoom(ctx context.Context, o *Output, db pg.Beginner) error {
	t, sums := o.Table, o.ByMonth()
	needed := calendar.Days(sums)
	if len(needed) > maxMonths && o.canBeSplit() {
		return ErrTooWide
	}
	// The coming month is attached early, so that it has settled when it is needed.
	if now := calendar.Of(time.Now(), t.Config.Timezone).Month(); slices.Contains(needed, now) && !slices.Contains(needed, now.NextMonth()) {
		sums[now.NextMonth()] = FileDay{}
	}
	var missing []months.Month
	for start, sum := range calendar.InOrder(sums) {
		if o.Months[start] == nil && o.Fresh[start] == nil {
			missing = append(missing, months.Month{Start: start, Indexed: sum.Sent < indexLater})
		}
	}
	if err := o.Months.Admit(len(missing) + len(o.Fresh)); err != nil {
		return err
	}
	if err := months.AddEmpty(ctx, t, db, missing); err != nil {
		return err
	}
	unsettled := len(missing) > 0
	for _, m := range o.Months {
		unsettled = unsettled || !m.Settled
	}
	if unsettled && !t.Hidden {
		err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) (err error) {
			o.Settling, err = months.Settle(ctx, t.In(tx), needed)
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, m := range calendar.InOrder(o.Fresh) {
		if err := m.Index(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// Confirm looks at the months again, now that the caller holds the table's lock
// and no other worker can write to them.
func Confirm(ctx context.Context, o *Output) (err error) {
	if len(o.Fresh) > 0 {
		if err := months.Lock(ctx, o.Table); err != nil {
			return err
		}
	}
	if o.Months, err = months.Attached(ctx, o.Table); err != nil {
		return err
	}
	if err := confirmFirstSweep(ctx, o); err != nil {
		return err
	}
	for start := range o.ByMonth() {
		if o.Months[start] == nil && o.Fresh[start] == nil {
			return fmt.Errorf("%w: the partition for %s was taken away during the load", pg.ErrBusy, start)
		}
	}
	return o.Table.Exec(ctx, "hash joins") // until Apply has done with the temp tables
}
