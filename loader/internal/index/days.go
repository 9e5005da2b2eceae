package index

import (
	"bytes"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/table"
)

// Days has the days that one batch has looked at, with its changes to them, until
// they are saved. They stay packed, and are unpacked one at a time.
type Days struct {
	table table.Table
	rules []byte // the digest of the present rules; each page starts with that of the rules which its rows have Passed
	days  map[calendar.Day]*packedDay

	rows, savedRows []Row // the memory that Get and Saved reuse for each day
}

type packedDay struct {
	saved [][]byte // its pages in the database
	pages [][]byte // as the batch has left them
}

// NewDays returns an empty set of days. Load fetches them.
func NewDays(t table.Table) *Days {
	return &Days{table: t, rules: []byte(table.RulesOf(t.Config)), days: map[calendar.Day]*packedDay{}}
}

// AllDays lists the days that have stored rows.
func AllDays(ctx context.Context, t table.Table) ([]calendar.Day, error) {
	return table.Column[calendar.Day](ctx, t, "stored days", t.Name)
}

// EachDay visits the given days as the database has them. Each is valid only during visit.
func EachDay(ctx context.Context, t table.Table, dates []calendar.Day, visit func(*Day) error) error {
	days := NewDays(t)
	for some := range slices.Chunk(dates, 32) {
		clear(days.days)
		if err := days.Load(ctx, some); err != nil {
			return err
		}
		for _, date := range some {
			if err := visit(days.Get(date)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Load fetches the pages of the given days, unless they are loaded already.
func (d *Days) Load(ctx context.Context, dates []calendar.Day) error {
	dates = slices.DeleteFunc(slices.Clone(dates), func(date calendar.Day) bool { return d.days[date] != nil })
	if len(dates) == 0 {
		return nil
	}
	for _, date := range dates {
		d.days[date] = &packedDay{}
	}
	return d.table.Query(ctx, "read places", func(f table.Fields) {
		day, page := d.days[f.Day(0)], int(f.Int4(1))
		for len(day.saved) < page { // a page that is missing has no rows
			day.saved = append(day.saved, nil)
		}
		day.saved = append(day.saved, bytes.Clone(f[2]))
		day.pages = day.saved
	}, d.table.Name, dates)
}

// Loaded lists the days that it has, in order.
func (d *Days) Loaded() []calendar.Day { return calendar.Days(d.days) }

// Size returns how many numbers a loaded day has.
func (d *Days) Size(date calendar.Day) int { return d.sizeOf(d.days[date].pages) }

func (d *Days) sizeOf(pages [][]byte) int {
	if len(pages) == 0 {
		return 0
	}
	size := (len(pages) - 1) * pageRows
	for _, count := range pageRuns(d.withoutRules(pages[len(pages)-1])) {
		size += count
	}
	return size
}

func (d *Days) withoutRules(page []byte) []byte { return page[min(len(d.rules), len(page)):] }

// Get unpacks a loaded day. The result is valid until the next call of Get or Grown. Changes to it are lost
// without Put.
func (d *Days) Get(date calendar.Day) *Day { return d.Grown(date, 0) }

// Grown is Get, with free numbers added up to the size.
func (d *Days) Grown(date calendar.Day, size int) *Day {
	return d.unpack(date, d.days[date].pages, size, &d.rows)
}

// Saved is Get for the day as it was before the batch. It does not end the life of what Get gave.
func (d *Days) Saved(date calendar.Day) *Day {
	return d.unpack(date, d.days[date].saved, 0, &d.savedRows)
}

// Release lets go of the memory of the unpacked days.
func (d *Days) Release() { d.rows, d.savedRows = nil, nil }

func (d *Days) unpack(date calendar.Day, pages [][]byte, size int, buffer *[]Row) *Day {
	size = max(size, d.sizeOf(pages))
	if cap(*buffer) < size {
		*buffer = make([]Row, size+min(size/4, 1<<16))
	}
	day := NewDay(date)
	day.Rows = (*buffer)[:size]
	for page, packed := range pages {
		day.unpackPage(onPage(day.Rows, page), d.withoutRules(packed), bytes.HasPrefix(packed, d.rules))
	}
	clear(day.Rows[min(len(pages)*pageRows, size):])
	return day
}

// Numbers yields the numbers that are in use on a loaded day, each with its row. The rows lack their origins and
// best sources. Unlike Get, it does not unpack the day into memory.
func (d *Days) Numbers(date calendar.Day) iter.Seq2[int32, *Row] {
	return func(yield func(int32, *Row) bool) {
		day := NewDay(date)
		for page, packed := range d.days[date].pages {
			first := page * pageRows
			for r, count := range pageRuns(d.withoutRules(packed)) {
				r := *r
				r[originFileField], r[bestFileField] = 0, 0
				row := day.rowOf(&r)
				row.Passed = row.Passed && bytes.HasPrefix(packed, d.rules)
				for number := first; number < first+count && row.Size > 0; number++ {
					if !yield(int32(number), &row) {
						return
					}
				}
				first += count
			}
		}
	}
}

// BestFiles yields each number of a loaded day with the file of its best source, without unpacking the day into
// memory.
func (d *Days) BestFiles(date calendar.Day) iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		for page, packed := range d.days[date].pages {
			number := page * pageRows
			for r, count := range pageRuns(d.withoutRules(packed)) {
				for end := number + count; number < end; number++ {
					if !yield(number, r[bestFileField]) {
						return
					}
				}
			}
		}
	}
}

// Put packs a changed day, for Save to write.
func (d *Days) Put(day *Day) {
	for len(day.Rows) > 0 && day.Rows[len(day.Rows)-1].Size == 0 {
		day.Rows = day.Rows[:len(day.Rows)-1]
	}
	if d.days[day.Date] == nil {
		d.days[day.Date] = &packedDay{}
	}
	pages := make([][]byte, pagesFor(len(day.Rows)))
	for page := range pages {
		pages[page] = day.packPage(slices.Clip(d.rules), page)
	}
	d.days[day.Date].pages = pages
}

// NewOrigin returns an id for a path that no row has had as its origin.
type NewOrigin func(ctx context.Context, path string) (int64, error)

// Origins counts stored rows by the file of their origin.
type Origins map[int64]int64

// Add takes in more counts.
func (o Origins) Add(more Origins) {
	for file, rows := range more {
		o[file] += rows
	}
}

// Save writes the pages that have changed, and returns how many stored rows each origin has gained.
func (d *Days) Save(ctx context.Context) (Origins, error) {
	gains := Origins{}
	count := func(page []byte, gainPerRow int) {
		for r, rows := range pageRuns(d.withoutRules(page)) {
			if isStored(r) {
				gains[r[originFileField]] += int64(gainPerRow * rows)
			}
		}
	}
	places := pageWriter{table: d.table, statement: "write places"}
	for date, day := range calendar.InOrder(d.days) {
		for page := range max(len(day.saved), len(day.pages)) {
			was, is := pageAt(day.saved, page), pageAt(day.pages, page)
			if bytes.Equal(was, is) {
				continue
			}
			count(was, -1)
			count(is, 1)
			if err := places.add(ctx, date, page, is, nil); err != nil {
				return nil, err
			}
		}
	}
	maps.DeleteFunc(gains, func(_, gain int64) bool { return gain == 0 })
	return gains, places.flush(ctx)
}

func pageAt(pages [][]byte, page int) []byte {
	if page < len(pages) {
		return pages[page]
	}
	return nil
}
