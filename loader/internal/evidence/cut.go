package evidence

import (
	"context"
	"math"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// byChance is how many of a day's first orders may well be cancelled together.
const byChance = 2

// tooUnlikely is the chance below which more of them are not taken for cancellations and corrections.
const tooUnlikely = 0.001

// Start is the earliest day of a staged file or delivery.
type Start struct {
	*index.File // one that has rows on it
	Day         calendar.Day
	NewestFirst bool // the file starts with a later day
}

// noteCut notes whether the orders that leave the day are its first, as when an export starts at noon. noteShares
// must have seen the day.
func (w *Witness) noteCut(ctx context.Context, t table.Table, o Outcome, start Start, perOf func(file int64) string) error {
	all := w.shares[start.Per].Days[o.Date]
	if all.Lost <= byChance {
		return nil
	}
	var visible []int32
	for number := range o.Rows {
		if row := &o.Rows[number]; row.Visible > 0 && perOf(o.Best(row).File) == start.Per {
			visible = append(visible, int32(number))
		}
	}
	visible, err := fromTheFirst(ctx, t, o.Day, visible, start.NewestFirst)
	if err != nil {
		return err
	}
	stays := slices.IndexFunc(visible, func(number int32) bool { return o.lost(number) == 0 })
	if stays < 0 {
		return nil // nothing tells which came first
	}
	var first, rest Orders
	for _, number := range visible[:stays] {
		o.count(&first, number, o.Rows[number].Visible)
	}
	for _, number := range visible[stays:] {
		o.count(&rest, number, o.Rows[number].Visible)
	}
	if isCut(first.Lost, all.Lost, rest) {
		w.Cuts = append(w.Cuts, Cut{File: start.ID, Day: o.Date, Orders: min(first.Lost, all.Lost)})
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

// fromTheFirst puts visible rows in the order of their times. Where they have only
// a date, it goes by their numbers, which follow the lines on which they first came.
func fromTheFirst(ctx context.Context, t table.Table, day *index.Day, numbers []int32, newestFirst bool) ([]int32, error) {
	origin := func(number int32) index.Place { return day.Origin(&day.Rows[number]) }
	if t.Config.DayKind() != config.Date {
		turns := map[index.Place]int{}
		err := t.Query(ctx, "origins by time", func(f table.Fields) {
			turns[index.Place{File: f.Int8(0), Line: f.Int8(1)}] = len(turns)
		}, day.Date)
		slices.SortStableFunc(numbers, func(a, b int32) int { return turns[origin(a)] - turns[origin(b)] })
		return numbers, err
	}
	if newestFirst {
		file := origin(numbers[0]).File
		numbers = slices.DeleteFunc(numbers, func(number int32) bool { return origin(number).File != file })
		slices.Reverse(numbers)
	}
	return numbers, nil
}
