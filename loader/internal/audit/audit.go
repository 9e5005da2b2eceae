// Package audit compares a table, and all that is stored beside it, with its files.
//
// It shares only the winner rule with a load, which it is there to check: it
// ranks every line of every file at once, and compares rows as text.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/months"
	"github.com/orderly/orderly/loader/internal/rank"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/summary"
	"github.com/orderly/orderly/loader/internal/table"
)

// Difference is loader.Difference.
type Difference struct {
	Table          string
	Day            calendar.Day
	Missing, Extra int64
	Files          []int64
}

// Compare is loader.Stage.Audit. Every row of the files must be staged.
func Compare(ctx context.Context, staged *stage.Output, files, standIns []int64) ([]Difference, error) {
	t := staged.Table
	standIns = append([]int64{}, standIns...) // not null
	order, err := orderOf(ctx, staged, files)
	if err == nil {
		err = reckon(ctx, t, order, standIns)
	}
	if err != nil {
		return nil, fmt.Errorf("reckon the table: %w", err)
	}
	rows, err := compare(ctx, t, t.Name, "compare table")
	if err != nil {
		return nil, err
	}
	holdings, err := compare(ctx, t, "orderly.holdings", "compare holdings", standIns)
	if err != nil {
		return nil, err
	}
	counts, err := compare(ctx, t, "orderly.days", "compare days", t.Name)
	if err != nil {
		return nil, err
	}
	summaries, err := compareSummaries(ctx, t)
	return slices.Concat(rows, explainedBy(rows, holdings), explainedBy(rows, counts), summaries), err
}

// orderOf ranks the files: as they are staged, or else as they are stored.
func orderOf(ctx context.Context, staged *stage.Output, files []int64) (stored.Order, error) {
	known, err := stored.AllHolders(ctx, staged.Table)
	if err != nil {
		return nil, err
	}
	maps.Copy(known, staged.Holders())
	holders := map[int64]stored.Holder{}
	for _, id := range files {
		if h, holds := known[id]; holds {
			holders[id] = h
		}
	}
	return stored.OrderOf(holders), nil
}

// explainedBy returns the differences that are not on a day of the table's own.
// The others follow from those, and only add their files to them.
func explainedBy(rows, differences []Difference) []Difference {
	return slices.DeleteFunc(differences, func(d Difference) bool {
		i, found := slices.BinarySearchFunc(rows, d.Day, func(row Difference, day calendar.Day) int { return cmp.Compare(row.Day, day) })
		if found {
			rows[i].Files = append(rows[i].Files, d.Files...)
		}
		return found
	})
}

// reckon fills orderly_expected with the rows that the table should have.
func reckon(ctx context.Context, t table.Table, order stored.Order, standIns []int64) error {
	for _, statement := range []string{"hash joins", "begin audit"} {
		if err := t.Exec(ctx, statement); err != nil {
			return err
		}
	}
	if err := unpack(ctx, t); err != nil {
		return err
	}
	if err := t.Exec(ctx, "stage stand-ins", standIns); err != nil {
		return err
	}
	if t.Keeps {
		if err := pickWinners(ctx, t, rank.RuleOf(t, order)); err != nil {
			return err
		}
	}
	return t.Exec(ctx, "fill expected")
}

// unpack spells the packed records out in temp tables.
func unpack(ctx context.Context, t table.Table) error {
	dates, err := stored.AllDays(ctx, t)
	if err != nil {
		return err
	}
	attached, err := months.Attached(ctx, t)
	if err != nil {
		return err
	}
	held, shown := t.Sink("orderly_held"), t.Sink("orderly_shown")
	for some := range slices.Chunk(dates, 64) {
		days := stored.NewDays(t)
		if err := days.Load(ctx, some); err != nil {
			return err
		}
		for _, date := range some {
			err := days.View(date, func(day *stored.Day) error {
				if err := unpackHoldings(ctx, t, day, held); err != nil || attached[date.Month()] == nil {
					return err
				}
				return unpackLabels(ctx, days, day, attached[date.Month()].Rows(t), shown)
			})
			if err != nil {
				return err
			}
		}
	}
	if err := held.Flush(ctx); err != nil {
		return err
	}
	return shown.Flush(ctx)
}

func unpackHoldings(ctx context.Context, t table.Table, day *stored.Day, held *table.Sink) error {
	holdings, err := stored.Holdings(ctx, t, day.Date, nil)
	// Files that shared a row and then joined one delivery have it once.
	heldBy, unit := make([]int, len(day.Rows)), 0
	for i, h := range holdings {
		if i == 0 || t.Keyed && !t.Many || !h.SameUnit(holdings[i-1].Holder) {
			unit++
		}
		for number, place := range h.Rows(len(day.Rows)) {
			if heldBy[number] != unit {
				heldBy[number], held.Tuples = unit, held.Row(4).Day(day.Date).Int4(number).Int8(place.File).Int8(place.Line)
			}
		}
		if err := held.Spill(ctx); err != nil {
			return err
		}
	}
	return err
}

func unpackLabels(ctx context.Context, days *stored.Days, day *stored.Day, month string, shown *table.Sink) error {
	var labels []stored.Place
	for _, row := range day.Rows {
		if row.Where == stored.Shown {
			labels = append(labels, row.Label)
		}
	}
	found, err := days.Find(ctx, day, month, labels)
	if err != nil {
		return err
	}
	tids := found.Shared()
	for i, row := range day.Rows {
		if number := int32(i); row.Where == stored.Shown && found.Number(row.Label, tids[number]) == number {
			shown.Tuples = shown.Row(5).Day(day.Date).Int4(number).Int8(row.Label.File).Int8(row.Label.Line).TID(tids[number])
		}
	}
	return shown.Spill(ctx)
}

func findOwners(ctx context.Context, t table.Table, files stored.Order) (stored.Owners, error) {
	owners := stored.NewOwners(t.Config.Replaces, files)
	if t.ByDay {
		return owners, t.Query(ctx, "days of staged files", func(f table.Fields) { owners.Claim(f.Int8(0), f.Day(1)) })
	}
	for file := range files {
		owners.Claim(file, table.NoDay)
	}
	return owners, nil
}

// pickWinners puts every staged row to the rule.
func pickWinners(ctx context.Context, t table.Table, rule rank.Rule) error {
	owners, err := findOwners(ctx, t, rule.Files)
	if err != nil {
		return err
	}
	winners := t.Sink("orderly_winners")
	var sorted rank.Sorted
	var offers []rank.Offer
	var ids []int64 // of the offers
	var verdicts []rank.Verdict
	judge := func() {
		if len(offers) == 0 {
			return
		}
		verdicts = rule.Judge(verdicts[:0], offers)
		for i, offer := range offers {
			if verdicts[i] == rank.Wins {
				winners.Tuples = winners.Row(2).Int8(offer.Place.File).Int8(ids[i])
			}
		}
		offers, ids = offers[:0], ids[:0]
	}
	return t.Stream(ctx, "offers by key", func(f table.Fields) {
		key := sorted.Key
		if sorted.Take(f, 5); sorted.Key != key || !t.Keyed {
			judge()
		}
		place, dropped := stored.Place{File: f.Int8(0), Line: f.Int8(1)}, f.Bool(2)
		ids = append(ids, f.Int8(4))
		offers = append(offers, rank.Offer{Version: sorted.Version, Place: place, Dropped: dropped, Replaced: owners.Replaced(place.File, f.Day(3), dropped)})
	}, func(done bool) error {
		if done {
			judge()
		}
		return winners.Flush(ctx)
	})
}

func compareSummaries(ctx context.Context, t table.Table) (differences []Difference, err error) {
	days, err := table.Column[calendar.Day](ctx, t, "expected days")
	if err != nil {
		return nil, err
	}
	for _, s := range t.Config.Summaries {
		found, err := compare(ctx, summary.For(t, s, s.Name, "orderly_expected"), s.Name.String(), "compare summary", days)
		if err != nil {
			return nil, err
		}
		differences = append(differences, found...)
	}
	return differences, nil
}

func compare(ctx context.Context, t table.Table, relation, statement string, args ...any) ([]Difference, error) {
	days, err := table.Structs[struct {
		Day            calendar.Day
		Missing, Extra int64
		Files          []int64
	}](ctx, t, statement, args...)
	if err != nil {
		return nil, fmt.Errorf("compare %s: %w", relation, err)
	}
	differences := make([]Difference, len(days))
	for i, d := range days {
		differences[i] = Difference{relation, d.Day, d.Missing, d.Extra, d.Files}
	}
	return differences, nil
}
