// Package offer is the step that records, under the table's lock, which files
// hold which rows. It writes nothing to the table and picks no winner, but it
// tells Rank where the winner may have changed.
package offer

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/evidence"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// groupRows is about how many rows, stored and marked, are fetched at a time.
// A day is never split.
const groupRows = 200_000

// Offers is what the files offer once a batch is in.
type Offers struct {
	Staged *stage.Output
	// Replaced are the files that were loaded again or removed, with the days that they fed.
	Replaced map[int64][]calendar.Day
	Days     *stored.Days
	// Copies says which stored row each staged row is a copy of, by day.
	Copies map[calendar.Day][]*stored.Copies

	// With a key, these say what to rank.
	Arriving  table.Lines // staged rows whose key may have stored rivals
	Contested table.Lines // staged rows whose key has to be ranked in any case
	InFresh   bool        // some of those may be in a fresh month
	// The same goes for the stored rows in the temp table of touched rows.
	TouchedShown map[calendar.Day][]int64 // the files in their labels, by day
	TouchedKept  bool

	// The rest is for the witness, which Rank goes on showing the batch to.
	Witness   *evidence.Witness
	Holders   map[int64]stored.Holder           // the files that hold or held rows on the batch's days
	Withdrawn map[calendar.Day][]stored.Holding // what the replaced files held
	Offerers  []int64                           // zero, and then the staged files in the order in which they were written
	Starts    []evidence.Start
}

// recorder is Record's state.
type recorder struct {
	*Offers
	table    table.Table
	order    stored.Order
	filesOn  map[calendar.Day][]int64 // the staged ones
	holdings stored.HoldingWriter
	touched  *table.Sink

	before, after map[int64]stored.Holder // the batch's files
	partial       map[string]bool         // deliveries with parts that are not in the batch
	owners        stored.Owners
	ownedBefore   map[string]stored.Holder // the greatest snapshot, by replaces_per
	offerer       map[int64]int32          // the place of each file in Offerers
}

func newRecorder(staged *stage.Output, replaced map[int64][]calendar.Day) *recorder {
	t := staged.Table
	r := &recorder{
		table: t, filesOn: map[calendar.Day][]int64{}, touched: t.Sink(t.Touched),
		before: map[int64]stored.Holder{}, after: map[int64]stored.Holder{}, partial: map[string]bool{}, offerer: map[int64]int32{},
		Offers: &Offers{
			Staged: staged, Replaced: replaced, Days: stored.NewDays(t),
			Copies: map[calendar.Day][]*stored.Copies{}, TouchedShown: map[calendar.Day][]int64{},
			Witness: evidence.NewWitness(), Withdrawn: map[calendar.Day][]stored.Holding{}, Offerers: []int64{0},
		},
	}
	byTime := func(a, b *stage.File) int { return cmp.Or(a.Written.Compare(b.Written), a.Compare(b.Holder)) }
	for _, file := range slices.SortedFunc(maps.Values(staged.Files), byTime) {
		r.offerer[file.File] = int32(len(r.Offerers))
		r.Offerers = append(r.Offerers, file.File)
	}
	return r
}

// Record withdraws what the replaced files held, and records what the staged
// ones hold. It returns table.ErrStartOver if a row that Stage left out is no
// longer stored.
func Record(ctx context.Context, staged *stage.Output, replaced map[int64][]calendar.Day) (*Offers, error) {
	r := newRecorder(staged, replaced)
	if err := r.withdrawFiles(ctx); err != nil {
		return nil, err
	}
	snapshots, handedOver, err := r.snapshots(ctx)
	if err != nil {
		return nil, err
	}
	marks := map[calendar.Day]int64{}
	for _, day := range append(calendar.Days(r.Withdrawn), handedOver...) {
		marks[day] = 0
	}
	for _, fed := range replaced {
		for _, day := range fed {
			marks[day] = 0
		}
	}
	for id, file := range staged.Files {
		for day, rows := range file.Days {
			marks[day], r.filesOn[day] = marks[day]+rows.Marks, append(r.filesOn[day], id)
		}
	}
	days := calendar.Days(marks)
	if r.Holders, err = stored.Holders(ctx, r.table, days); err != nil {
		return nil, err
	}
	for _, more := range []map[int64]stored.Holder{snapshots, r.before, r.after} {
		maps.Copy(r.Holders, more)
	}
	r.order = stored.OrderOf(r.Holders)
	r.owners = stored.NewOwners(r.table.Config.Replaces, r.order)
	for id := range snapshots {
		r.owners.Claim(id, table.NoDay)
	}
	r.introduce(snapshots)
	if err := r.Days.Load(ctx, days); err != nil {
		return nil, err
	}
	for day, rows := range marks {
		r.Days.Expect(day, int(rows))
	}
	for len(days) > 0 {
		n := 0
		for rows := 0; n < len(days) && rows < groupRows; n++ {
			rows += int(marks[days[n]]) + r.Days.Size(days[n])
		}
		if err := r.recordDays(ctx, days[:n]); err != nil {
			return nil, err
		}
		days = days[n:]
	}
	if err := r.noteLosingSnapshots(ctx); err != nil {
		return nil, err
	}
	return r.Offers, r.touched.Flush(ctx)
}

func (r *recorder) recordDays(ctx context.Context, days []calendar.Day) error {
	marked, err := r.readMarks(ctx, days)
	if err != nil {
		return err
	}
	digests, err := r.Days.LoadDigests(ctx, calendar.Days(marked))
	if err != nil {
		return err
	}
	for _, date := range days {
		if err := r.Days.Edit(date, func(day *stored.Day) error { return r.recordDay(ctx, day, digests[date], marked[date]) }); err != nil {
			return err
		}
		if err := r.touched.Spill(ctx); err != nil {
			return err
		}
	}
	if err := r.Days.FlushDigests(ctx); err != nil {
		return err
	}
	return r.holdings.Flush(ctx, r.table)
}

// Unchanged returns the offers as they are stored, on every day, for a batch without files.
func Unchanged(ctx context.Context, staged *stage.Output) (*Offers, error) {
	r := newRecorder(staged, nil)
	days, err := stored.AllDays(ctx, r.table)
	if err != nil {
		return nil, err
	}
	return r.Offers, r.Days.Load(ctx, days)
}
