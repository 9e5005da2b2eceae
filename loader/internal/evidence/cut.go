package evidence

import (
	"context"
	"math"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// byChance is how many of a day's first orders may well be cancelled together.
const byChance = 2

// tooUnlikely is the chance below which more of them are not taken for cancellations and corrections.
const tooUnlikely = 0.001

// Start is the earliest day of a staged file or delivery.
type Start struct {
	stored.Holder // one that has rows on it
	Day           calendar.Day
	NewestFirst   bool // the file has its latest day at the top
}

// NoteCut looks whether the orders that leave the day are its first, as when an
// export starts at noon. NoteShares has seen the day, and the table is still unchanged.
func (w *Witness) NoteCut(ctx context.Context, t table.Table, o Outcome, start Start, holders map[int64]stored.Holder) error {
	all := w.shares[start.Per].Days[o.Date]
	if all.Lost <= byChance {
		return nil
	}
	var shown []int
	for number := range o.Rows {
		if row := &o.Rows[number]; row.Where == stored.Shown && holders[row.Label.File].Per == start.Per {
			shown = append(shown, number)
		}
	}
	shown, err := fromTheFirst(ctx, t, o.Day, shown, start.NewestFirst)
	if err != nil {
		return err
	}
	stays := slices.IndexFunc(shown, func(number int) bool { return !o.leaves(number) })
	if stays < 0 {
		return nil // nothing tells which came first
	}
	var first, rest Orders
	for _, number := range shown[:stays] {
		o.count(&first, number)
	}
	for _, number := range shown[stays:] {
		o.count(&rest, number)
	}
	if isCut(first.Lost, all.Lost, rest) {
		w.Cuts = append(w.Cuts, Cut{File: start.File, Day: o.Date, Orders: min(first.Lost, all.Lost)})
	}
	return nil
}

// isCut reports whether a day's first orders, which all go, account for what the day
// loses. Without a key, an order that only changes goes too, but is no loss to the day.
func isCut(first, lost float64, rest Orders) bool {
	isAboutTheLoss := 2*first >= lost && 2*lost >= first
	chance := math.Pow(rest.Lost/rest.Weight, first) // that they go as the others do
	return first > byChance && isAboutTheLoss && chance < tooUnlikely
}

// fromTheFirst puts shown rows in the order of their times. Where they have only
// a date, it goes by their numbers, which follow the lines on which they first came.
func fromTheFirst(ctx context.Context, t table.Table, day *stored.Day, numbers []int, newestFirst bool) ([]int, error) {
	if cfg := t.Config; cfg.Columns[cfg.Index(cfg.Day)].Type.Kind != config.Date {
		turns := map[stored.Place]int{}
		err := t.Query(ctx, "labels by time", func(f table.Fields) { turns[stored.Place{File: f.Int8(0), Line: f.Int8(1)}] = len(turns) }, day.Date)
		slices.SortStableFunc(numbers, func(a, b int) int { return turns[day.Rows[a].Label] - turns[day.Rows[b].Label] })
		return numbers, err
	}
	if newestFirst {
		file := day.Rows[numbers[0]].Label.File
		numbers = slices.DeleteFunc(numbers, func(number int) bool { return day.Rows[number].Label.File != file })
		slices.Reverse(numbers)
	}
	return numbers, nil
}
