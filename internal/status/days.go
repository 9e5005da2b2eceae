package status

import (
	"context"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
)

// Day is how many rows a day has.
type Day struct {
	Day  string `json:"day"`
	Rows int64  `json:"rows"`
}

func (r reader) days(ctx context.Context) ([]Day, error) {
	return pg.Structs[Day](ctx, r.tx, `
		select to_char(day, 'YYYY-MM-DD'), rows from orderly.days where table_name = $1 and rows > 0 order by day`, r.name)
}

// Extent returns the first and the last day that have rows. The last ignores
// days after today if it can, since one mistyped year would hide all the rest.
func (r Report) Extent(today calendar.Day) (first, last calendar.Day, ok bool) {
	if len(r.Days) == 0 {
		return 0, 0, false
	}
	past, _ := r.find(today + 1)
	if past == 0 {
		past = len(r.Days)
	}
	first, _ = calendar.Parse(r.Days[0].Day) // the query spelled them
	last, _ = calendar.Parse(r.Days[past-1].Day)
	return first, last, true
}

// RowsOn returns how many rows the day has.
func (r Report) RowsOn(day calendar.Day) int64 {
	if i, found := r.find(day); found {
		return r.Days[i].Rows
	}
	return 0
}

// Peak returns the most rows on any day from first to last.
func (r Report) Peak(first, last calendar.Day) (peak int64) {
	for day := first; day <= last; day++ {
		peak = max(peak, r.RowsOn(day))
	}
	return peak
}

// Sparkline draws a bar for each day from first to last, and a dot for a day
// without rows.
func (r Report) Sparkline(first, last calendar.Day) string {
	marks := []rune("·▁▂▃▄▅▆▇█")
	peak := r.Peak(first, last)
	var line strings.Builder
	for day := first; day <= last; day++ {
		line.WriteRune(marks[Level(r.RowsOn(day), peak, len(marks)-1)])
	}
	return line.String()
}

// Level puts rows on a scale that reaches top at peak. Only no rows give zero.
func Level(rows, peak int64, top int) int {
	if rows == 0 {
		return 0
	}
	return int((rows*int64(top) + peak - 1) / peak)
}

func (r Report) find(day calendar.Day) (int, bool) {
	return slices.BinarySearchFunc(r.Days, day.String(), func(d Day, want string) int { return strings.Compare(d.Day, want) })
}
