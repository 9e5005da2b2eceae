package stage

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/quality"
	"github.com/orderly/orderly/loader/internal/table"
)

// What becomes of a flagged row, as the statements spell it. The rest are bad,
// or are withheld with the bad rows of their order.
const (
	fateLoaded  = "loaded"
	fateDropped = "dropped"
	fateBad     = "bad"
)

// Check runs the drop rules and checks on the rows that were sent, takes out
// those that may not load, and returns the tally of each file by id. A file for
// which a rule raises an error is discarded.
//
// One pass over the rows copies the few that any rule singles out to the flags
// table, where the unreadable ones already are. All the rest happens there.
func Check(ctx context.Context, o *Output) (map[int64]*quality.Tally, error) {
	tallies := make(map[int64]*quality.Tally, len(o.Files))
	for id, file := range o.Files {
		tallies[id] = file.tally()
	}
	if err := o.Fresh.index(ctx); err != nil {
		return nil, err
	}
	if err := runRules(ctx, o, tallies); err != nil {
		return nil, err
	}
	if flagged, err := count(ctx, o.Table, tallies); err != nil || !flagged {
		return tallies, err
	}
	if err := takeOutFlagged(ctx, o, tallies); err != nil {
		return nil, err
	}
	for id, file := range o.Files { // a month is made only for rows that may be visible
		for day, staged := range file.Days {
			staged.Rows = tallies[id].Days[day]
		}
	}
	return tallies, noteFates(ctx, o)
}

// tally returns the counts of the file's rows before any rule has run.
func (f *File) tally() *quality.Tally {
	days := make(map[calendar.Day]int64, len(f.Days))
	for day, staged := range f.Days {
		if staged.Rows > 0 {
			days[day] = staged.Rows
		}
	}
	return &quality.Tally{Read: f.Rows, Digest: f.Sum.String(), Days: days}
}

// runRules fills the flags table. Whenever a rule raises an error, it discards the file that is to blame and tries again.
func runRules(ctx context.Context, o *Output, tallies map[int64]*quality.Tally) error {
	for {
		cutOff, err := pg.Get(ctx, o.Table.Tx, func(pgx.Tx) (map[int64]int64, error) { return flag(ctx, o) })
		if err == nil {
			for id, bad := range cutOff {
				tallies[id].Bad = bad
			}
			return nil
		}
		if !pg.BadData(err) {
			return fmt.Errorf("run the checks: %w", err)
		}
		id, raised, searchErr := findRaising(ctx, o)
		if searchErr != nil {
			return searchErr
		}
		if raised == nil { // no row is to blame
			return fmt.Errorf("run the checks: %s; correct the SQL under `checks` or `drop_rows`", pg.Message(err))
		}
		tallies[id].Raised = raised
		if err := Discard(ctx, o, []int64{id}); err != nil {
			return err
		}
	}
}

// count adds the flags to the tallies, and reports whether there are any.
func count(ctx context.Context, t table.Table, tallies map[int64]*quality.Tally) (flagged bool, err error) {
	groups, err := table.Structs[struct {
		File            int64
		Fate            string
		Dropped, Failed []string
		Day             *calendar.Day // of readable rows
		Rows            int64
	}](ctx, t, "count flagged rows")
	for _, group := range groups {
		tally := tallies[group.File]
		if tally.Dropped == nil {
			tally.Dropped, tally.Failed = map[string]int64{}, map[string]int64{}
		}
		for _, name := range group.Dropped {
			tally.Dropped[name] += group.Rows
		}
		if tally.Dropped[erased] > 0 { // the sum would give away the digest of an erased row
			tally.Digest = ""
		}
		for _, name := range group.Failed {
			tally.Failed[name] += group.Rows
		}
		switch group.Fate {
		case fateLoaded:
			continue
		case fateBad:
			tally.Bad += group.Rows
		case fateDropped:
			tally.Left += group.Rows
		}
		if group.Day != nil {
			tally.Deduct(*group.Day, group.Rows)
		}
	}
	return len(groups) > 0, err
}

func takeOutFlagged(ctx context.Context, o *Output, tallies map[int64]*quality.Tally) error {
	t := o.Table
	if err := o.Fresh.TakeOver(); err != nil {
		return err
	}
	for _, relation := range o.Relations() {
		if err := t.On(relation).Exec(ctx, "take out flagged rows", relation); err != nil {
			return err
		}
	}
	if t.Many {
		if err := withholdOrders(ctx, o, tallies); err != nil {
			return err
		}
	}
	if !t.Keyed {
		return nil
	}
	return t.Exec(ctx, "stage dropped rows")
}

// withholdOrders takes out the rest of each order that has a bad row in the
// same file or delivery. Its dropped rows no longer compete either.
func withholdOrders(ctx context.Context, o *Output, tallies map[int64]*quality.Tally) error {
	t := o.Table
	if err := t.Exec(ctx, "hash joins"); err != nil {
		return err
	}
	var exports []any // the parameter of the fragment "_export", which has none without deliveries
	if t.InParts {
		byFile := map[int64]int32{}
		for id, standing := range o.Ranking().Order() {
			byFile[id] = standing.Export
		}
		exports = append(exports, byFile)
	}
	if err := t.Exec(ctx, "withhold dropped rows", exports...); err != nil {
		return err
	}
	for _, relation := range o.Relations() {
		counts, err := table.Structs[struct {
			File int64
			table.DayCount
		}](ctx, t.On(relation), "withhold good rows", exports...)
		if err != nil {
			return err
		}
		for _, count := range counts {
			tallies[count.File].WithBadOrder += count.Rows
			tallies[count.File].Deduct(count.Day, count.Rows)
		}
	}
	return t.Exec(ctx, "any joins")
}

// noteFates notes in each file which of its rows were warned of, dropped or refused. Their hashes were packed
// before the rules ran, so Hashes corrects them by that.
func noteFates(ctx context.Context, o *Output) error {
	return o.Table.Query(ctx, "fates", func(f table.Fields) {
		file, id := o.Files[f.Int8(0)], f.Int8(1)
		switch fate := string(f[2]); {
		case fate == fateLoaded:
			file.warned.Add(id)
		case fate == fateDropped && o.Table.Keyed:
			file.dropped.Add(id)
		default:
			file.refused.Add(id)
		}
	})
}
