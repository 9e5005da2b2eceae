package stored

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/table"
)

// pageRows is how many rows a page describes. A small load rewrites only the
// pages that it changes.
const pageRows = 2048

// The relations that hold pages.
const (
	digestPages = "orderly.digests"
	placePages  = "orderly.places"
)

func pagesFor(rows int) int { return (rows + pageRows - 1) / pageRows }

func onPage[T any](rows []T, page int) []T {
	return rows[min(page*pageRows, len(rows)):min((page+1)*pageRows, len(rows))]
}

// readPages visits the pages of the days, in order. The bytes are valid only during visit.
func readPages(ctx context.Context, t table.Table, relation string, days []calendar.Day, visit func(day calendar.Day, page int, packed []byte)) error {
	return t.On(relation).Query(ctx, "read pages", func(f table.Fields) { visit(f.Day(0), int(f.Int4(1)), f[2]) }, t.Name, days)
}

// pageWriter gathers changed pages.
type pageWriter struct {
	days   []calendar.Day
	pages  []int
	packed [][]byte
}

// add takes nil for a page that is to go.
func (w *pageWriter) add(day calendar.Day, page int, packed []byte) {
	w.days, w.pages, w.packed = append(w.days, day), append(w.pages, page), append(w.packed, packed)
}

func (w *pageWriter) flush(ctx context.Context, t table.Table, relation string) error {
	defer func() { *w = pageWriter{} }()
	const atOnce = 128 // 4 MiB of digests
	for from := 0; from < len(w.days); from += atOnce {
		to := min(from+atOnce, len(w.days))
		if err := t.On(relation).Exec(ctx, "write pages", t.Name, w.days[from:to], w.pages[from:to], w.packed[from:to]); err != nil {
			return err
		}
	}
	return nil
}

// LoadDigests returns the digests of the rows of some loaded days, by number.
func (d *Days) LoadDigests(ctx context.Context, days []calendar.Day) (map[calendar.Day][]Digest, error) {
	digests := make(map[calendar.Day][]Digest, len(days))
	days = slices.DeleteFunc(slices.Clone(days), func(day calendar.Day) bool { return d.Size(day) == 0 })
	if len(days) == 0 {
		return digests, nil
	}
	for _, day := range days {
		digests[day] = make([]Digest, d.Size(day), d.Size(day)*17/16)
	}
	return digests, readPages(ctx, d.table, digestPages, days, func(day calendar.Day, page int, packed []byte) {
		into := onPage(digests[day], page)
		for i := range min(len(into), len(packed)/digestSize) {
			into[i] = Digest(packed[i*digestSize:])
		}
	})
}

// SetDigests notes that the rows with these numbers, which rise, have new
// digests. FlushDigests writes them.
func (d *Days) SetDigests(day calendar.Day, all []Digest, changed []int32) {
	last := -1
	for _, number := range changed {
		if page := int(number) / pageRows; page != last {
			digests := onPage(all, page)
			packed := make([]byte, 0, len(digests)*digestSize)
			for i := range digests {
				packed = append(packed, digests[i][:]...)
			}
			d.digests.add(day, page, packed)
			last = page
		}
	}
}

// FlushDigests writes the digests that were set.
func (d *Days) FlushDigests(ctx context.Context) error {
	return d.digests.flush(ctx, d.table, digestPages)
}
