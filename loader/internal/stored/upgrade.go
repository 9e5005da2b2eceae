package stored

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/table"
)

// DigestWithoutFiles replaces the digests that Digester.InFormat2 gave. That of a
// row which was changed on its way into the table, or there, stays as it is.
func DigestWithoutFiles(ctx context.Context, t table.Table) error {
	digester, columns := NewDigester(t.Config), len(t.Config.Columns)
	return eachDay(ctx, t, func(days *Days, date calendar.Day, digests []Digest) error {
		anew := make(map[Digest]Digest, len(digests))
		err := t.Query(ctx, "rows of a day", func(f table.Fields) { anew[digester.InFormat2(f, f.Int8(columns))] = digester.Of(f) }, date)
		if err != nil {
			return err
		}
		var changed []int32
		for number, old := range digests {
			if digest, found := anew[old]; found {
				digests[number] = digest
				changed = append(changed, int32(number))
			}
		}
		days.SetDigests(date, digests, changed)
		return days.FlushDigests(ctx)
	})
}

// Sums returns that of the rows which each file holds.
func Sums(ctx context.Context, t table.Table) (map[int64]Sum, error) {
	sums := map[int64]Sum{}
	return sums, eachDay(ctx, t, func(_ *Days, date calendar.Day, digests []Digest) error {
		holdings, err := Holdings(ctx, t, date, nil)
		for _, h := range holdings {
			sum := sums[h.File]
			for number := range h.Rows(len(digests)) {
				sum.Add(&digests[number])
			}
			sums[h.File] = sum
		}
		return err
	})
}

// eachDay visits the digests of the stored days, with one day in memory at a time.
func eachDay(ctx context.Context, t table.Table, visit func(*Days, calendar.Day, []Digest) error) error {
	dates, err := AllDays(ctx, t)
	if err != nil {
		return err
	}
	for _, date := range dates {
		days, only := NewDays(t), []calendar.Day{date}
		if err := days.Load(ctx, only); err != nil {
			return err
		}
		digests, err := days.LoadDigests(ctx, only)
		if err != nil {
			return err
		}
		var rows int
		_ = days.View(date, func(day *Day) error { // this cannot fail
			rows = len(day.Rows)
			return nil
		})
		if err := visit(days, date, digests[date][:rows]); err != nil {
			return err
		}
	}
	return nil
}
