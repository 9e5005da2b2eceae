package rank

import (
	"context"
	"fmt"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/offer"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// Difference is what a batch is to do to the table and the kept rows.
type Difference struct {
	Staged *stage.Output
	Days   *stored.Days // as they will be

	// Routes has the days on which the temp table of moves has rows, by their kind.
	Routes map[Route][]calendar.Day
	Moved  bool // some of them go into the table
	// Swept has the files whose rows then all leave a day. They are not listed one by one.
	Swept map[calendar.Day][]int64

	Inserted table.Lines            // the staged rows that go into the table as they stand
	Entering table.Lines            // those of them that were not in it before
	Surplus  table.Lines            // the rows in fresh months that do not
	In       map[calendar.Day]int64 // how many are Inserted, for every day that was looked at

	Unchanged int64 // rows of the files that are in the table without being written for them
}

// Work works out the difference that the offers make.
func Work(ctx context.Context, offers *offer.Offers, labels Labels) (*Difference, error) {
	t := offers.Staged.Table
	d := &differ{
		Offers: offers, table: t, labels: labels,
		moves: &moveList{sink: t.Sink(t.Moves), routes: map[Route]map[calendar.Day]bool{}},
		out: &Difference{
			Staged: offers.Staged, Days: offers.Days, Routes: map[Route][]calendar.Day{},
			Swept: map[calendar.Day][]int64{}, In: map[calendar.Day]int64{},
		},
	}
	if t.Keyed {
		if err := d.rankKeys(ctx); err != nil {
			return nil, err
		}
	}
	d.sweepFiles()
	for _, date := range offers.Days.Loaded() {
		if err := offers.Days.Finish(date, func(day *stored.Day) error { return d.moveRows(ctx, day) }); err != nil {
			return nil, err
		}
		if err := d.moves.sink.Spill(ctx); err != nil {
			return nil, err
		}
	}
	for route, days := range d.moves.routes {
		d.out.Routes[route] = calendar.Days(days)
	}
	d.out.Moved = d.moves.intoTable
	return d.out, d.moves.sink.Flush(ctx)
}

// differ is Work's state.
type differ struct {
	*offer.Offers
	table  table.Table
	labels Labels
	moves  *moveList
	out    *Difference

	copies []stored.Copy // scratch space, by number
	fates  []fate
}

func (d *differ) rankKeys(ctx context.Context) error {
	found, err := findRivals(ctx, d.Offers)
	if err != nil {
		return fmt.Errorf("look up keys: %w", err)
	}
	if !found {
		return nil
	}
	c := &contest{Offers: d.Offers, table: d.table, moves: d.moves}
	if err := c.run(ctx); err != nil {
		return fmt.Errorf("pick the winners: %w", err)
	}
	return nil
}

// sweepFiles sweeps the days of the files that keep no row in place, which also
// takes what was put there by hand under their ids.
func (d *differ) sweepFiles() {
	for id, days := range d.Replaced {
		if file := d.Staged.Files[id]; file == nil || file.Cleared {
			for _, day := range days {
				d.out.Swept[day] = append(d.out.Swept[day], id)
			}
		}
	}
}
