package ingest

import (
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
)

// maxFileMonths is how many months one file may have rows in. Each is a partition.
const maxFileMonths = 600

// judgeMonths rejects a file or delivery that has rows in too many months. It blames the part with the most
// days.
func judgeMonths(parts []*file) {
	all := map[calendar.Day]int64{}
	for _, f := range parts {
		maps.Copy(all, f.tally.Days)
	}
	days := calendar.Days(all)
	spanned := 0
	for range calendar.ByMonth(days) {
		spanned++
	}
	if spanned > maxFileMonths {
		f := slices.MaxFunc(parts, func(a, b *file) int { return len(a.tally.Days) - len(b.tally.Days) })
		f.stop(f.rejection(0, "its rows lie in %d months, from %s to %s, over the limit of %d for a file: check `day`, or leave the stray days out with `drop_rows`",
			spanned, days[0], days[len(days)-1], maxFileMonths))
	}
}
