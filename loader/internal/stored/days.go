package stored

import (
	"bytes"
	"context"
	"iter"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/table"
)

// unpackedRows is how many rows stay unpacked between uses. A batch with more
// packs them all: a row then takes a few bytes at most, and else 72.
const unpackedRows = 900_000

// Day is the stored rows of one day, by number.
type Day struct {
	Date calendar.Day
	Rows []Row
}

// Days holds the rows of the days that one batch has looked at, with its
// changes to them, until they are saved.
type Days struct {
	table    table.Table
	rules    []byte // starts each page, and says which rules its rows have Passed
	days     map[calendar.Day]*heldDay
	expected int // about how many rows they have in all
	spare    []Row

	digests, places pageWriter
}

type heldDay struct {
	saved [][]byte // its pages in the database
	size  int      // at least how many rows it has

	// Once it has been edited it has rows, or else those and their notes packed.
	edited        bool
	rows          []Row
	packed, notes []byte
}

// NewDays holds no day yet.
func NewDays(t table.Table) *Days {
	return &Days{table: t, rules: []byte(table.RulesOf(t.Config)), days: map[calendar.Day]*heldDay{}}
}

// AllDays lists the days that have stored rows.
func AllDays(ctx context.Context, t table.Table) ([]calendar.Day, error) {
	return table.Column[calendar.Day](ctx, t, "stored days", t.Name)
}

// Load fetches those of the days that are not held yet.
func (d *Days) Load(ctx context.Context, days []calendar.Day) error {
	days = slices.DeleteFunc(slices.Clone(days), func(day calendar.Day) bool { return d.days[day] != nil })
	if len(days) == 0 {
		return nil
	}
	for _, day := range days {
		d.days[day] = &heldDay{}
	}
	return readPages(ctx, d.table, placePages, days, func(day calendar.Day, page int, packed []byte) {
		held := d.days[day]
		held.saved = append(held.saved, make([][]byte, page+1-len(held.saved))...)
		d.expected += (page+1)*pageRows - held.size
		held.saved[page], held.size = bytes.Clone(packed), (page+1)*pageRows
	})
}

// Loaded lists the days that are held, in order.
func (d *Days) Loaded() []calendar.Day { return calendar.Days(d.days) }

// Size returns how many rows a loaded day has, at most.
func (d *Days) Size(day calendar.Day) int { return d.days[day].size }

// Expect says that a loaded day is about to get so many rows, which it may have already.
func (d *Days) Expect(day calendar.Day, rows int) { d.expected += max(rows-d.Size(day), 0) }

// Edit lends out a loaded day. Its rows are valid only during edit.
func (d *Days) Edit(day calendar.Day, edit func(*Day) error) error {
	held := d.days[day]
	lent := Day{Date: day, Rows: d.unpack(held)}
	err := edit(&lent)
	*held = heldDay{saved: held.saved, size: len(lent.Rows), edited: true}
	if d.expected <= unpackedRows {
		held.rows = lent.Rows
	} else {
		held.packed, held.notes, d.spare = packRows(nil, lent.Rows), packNotes(lent.Rows), lent.Rows
	}
	return err
}

// View is Edit for one who changes nothing.
func (d *Days) View(day calendar.Day, view func(*Day) error) error {
	held := d.days[day]
	rows := d.unpack(held)
	err := view(&Day{Date: day, Rows: rows})
	if held.rows == nil {
		d.spare = rows
	}
	return err
}

func (d *Days) unpack(held *heldDay) []Row {
	if held.rows != nil {
		return held.rows
	}
	rows := slices.Grow(d.spare[:0], held.size+held.size/16) // with room for a night's changes
	d.spare = nil
	if held.edited {
		rows = unpackRows(rows, held.packed, held.size)
		unpackNotes(rows, held.notes)
		return rows
	}
	for page, packed := range held.saved {
		rows = append(rows, make([]Row, page*pageRows-len(rows))...)
		rows = unpackRows(rows, packed[min(len(d.rules), len(packed)):], pageRows)
		if !bytes.HasPrefix(packed, d.rules) {
			for i := page * pageRows; i < len(rows); i++ {
				rows[i].Passed = false
			}
		}
	}
	return rows
}

// Finish is Edit for the last time.
func (d *Days) Finish(day calendar.Day, edit func(*Day) error) error {
	held := d.days[day]
	lent := Day{Date: day, Rows: d.unpack(held)}
	err := edit(&lent)
	d.notePages(&lent, held.saved)
	d.spare = lent.Rows
	delete(d.days, day)
	return err
}

// Save writes the pages that the finished days have changed.
func (d *Days) Save(ctx context.Context) error {
	if err := d.places.flush(ctx, d.table, placePages); err != nil {
		return err
	}
	return d.FlushDigests(ctx)
}

func (d *Days) notePages(day *Day, saved [][]byte) {
	rows := day.Rows
	for len(rows) > 0 && rows[len(rows)-1].Where == Nowhere {
		rows = rows[:len(rows)-1]
	}
	for page := range pagesFor(len(rows)) {
		if packed := packRows(bytes.Clone(d.rules), onPage(rows, page)); page >= len(saved) || !bytes.Equal(packed, saved[page]) {
			d.places.add(day.Date, page, packed)
		}
	}
	for page := pagesFor(len(rows)); page < max(len(saved), pagesFor(len(day.Rows))); page++ {
		d.places.add(day.Date, page, nil)
		d.digests.add(day.Date, page, nil)
	}
}

// Passed yields the numbers of the rows that have Passed, of a day as it was loaded.
func (d *Days) Passed(day calendar.Day) iter.Seq[int] {
	return func(yield func(int) bool) {
		for page, packed := range d.days[day].saved {
			packed, sameRules := bytes.CutPrefix(packed, d.rules)
			for i, r := range unpack(packed, rowCounting, pageRows) {
				if !sameRules {
					break
				}
				if has(r[0], passedBit) && !yield(page*pageRows+i) {
					return
				}
			}
		}
	}
}

// Create adds a finished day that had no rows.
func (d *Days) Create(day Day, digests []Digest) {
	d.notePages(&day, nil)
	var firsts []int32
	for page := range pagesFor(len(digests)) {
		firsts = append(firsts, int32(page*pageRows))
	}
	d.SetDigests(day.Date, digests, firsts)
}
