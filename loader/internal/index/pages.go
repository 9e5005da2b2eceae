package index

import (
	"context"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/table"
)

// pageWriter gathers changed pages, and writes some megabytes at a time.
type pageWriter struct {
	table     table.Table
	statement string

	days           []calendar.Day
	pages          []int
	packed, inputs [][]byte
	bytes          int
}

func (w *pageWriter) add(ctx context.Context, day calendar.Day, page int, packed, inputs []byte) error {
	w.days = append(w.days, day)
	w.pages = append(w.pages, page)
	w.packed = append(w.packed, packed)
	w.inputs = append(w.inputs, inputs)
	w.bytes += len(packed) + len(inputs)
	if w.bytes < table.CopyBytes {
		return nil
	}
	return w.flush(ctx)
}

func (w *pageWriter) flush(ctx context.Context) error {
	if len(w.days) == 0 {
		return nil
	}
	full := *w
	*w = pageWriter{table: w.table, statement: w.statement}
	return w.table.Exec(ctx, w.statement, w.table.Name, full.days, full.pages, full.packed, full.inputs)
}

// Digests has the digests of one day's rows, by number.
type Digests struct {
	Date calendar.Day
	Rows []Digest
	// Inputs has the digest of each row before its late columns were computed, or zero
	// if that is not known. It is nil for a table without such columns.
	Inputs []Digest

	changed map[int]bool // the pages that have to be written
	last    int          // one more than the page that was last noted in changed, which saves most writes to the map
}

// NewDigests returns blank digests for a day that has size numbers, with room for more.
func NewDigests(t table.Table, date calendar.Day, size, more int) *Digests {
	d := &Digests{Date: date, Rows: make([]Digest, size, size+more), changed: map[int]bool{}}
	if t.ComputesLate {
		d.Inputs = make([]Digest, size, size+more)
	}
	return d
}

// LoadDigests returns the stored digests of a day that has size numbers, with room for more.
func LoadDigests(ctx context.Context, t table.Table, date calendar.Day, size, more int) (*Digests, error) {
	d := NewDigests(t, date, size, more)
	return d, d.LoadFrom(ctx, t, 0)
}

// LoadFrom fetches the stored digests of the rows from a number up, and maybe some before it.
func (d *Digests) LoadFrom(ctx context.Context, t table.Table, number int32) error {
	if len(d.Rows) == 0 {
		return nil
	}
	return t.Query(ctx, "read digests", func(f table.Fields) {
		unpackDigests(onPage(d.Rows, int(f.Int4(0))), f[1])
		unpackDigests(onPage(d.Inputs, int(f.Int4(0))), f[2])
	}, t.Name, d.Date, number/pageRows)
}

func unpackDigests(into []Digest, packed []byte) {
	for i := range min(len(into), len(packed)/digestSize) {
		into[i] = Digest(packed[i*digestSize:])
	}
}

func packDigests(digests []Digest) (packed []byte) {
	packed = slices.Grow(packed, len(digests)*digestSize)
	for i := range digests {
		packed = append(packed, digests[i][:]...)
	}
	return packed
}

// Set gives a number its digests. It may be the one after the last.
func (d *Digests) Set(number int32, row, inputs *Digest) {
	if int(number) == len(d.Rows) {
		d.Rows = append(d.Rows, Digest{})
		if d.Inputs != nil {
			d.Inputs = append(d.Inputs, Digest{})
		}
	}
	d.Rows[number] = *row
	if d.Inputs != nil {
		d.Inputs[number] = *inputs
	}
	if page := int(number) / pageRows; page+1 != d.last {
		d.changed[page] = true
		d.last = page + 1
	}
}

// DigestWriter writes the digests that were set.
type DigestWriter struct{ pages pageWriter }

// NewDigestWriter returns a writer that has nothing to write yet.
func NewDigestWriter(t table.Table) *DigestWriter {
	return &DigestWriter{pageWriter{table: t, statement: "write digests"}}
}

// Add takes in a day's changes. They may not be written before Flush.
func (w *DigestWriter) Add(ctx context.Context, d *Digests) error {
	for page := range pagesFor(len(d.Rows)) {
		if !d.changed[page] {
			continue
		}
		if err := w.pages.add(ctx, d.Date, page, packDigests(onPage(d.Rows, page)), packDigests(onPage(d.Inputs, page))); err != nil {
			return err
		}
	}
	return nil
}

// Flush writes what is left.
func (w *DigestWriter) Flush(ctx context.Context) error { return w.pages.flush(ctx) }

// Write writes the changes to one day.
func (d *Digests) Write(ctx context.Context, t table.Table) error {
	w := NewDigestWriter(t)
	if err := w.Add(ctx, d); err != nil {
		return err
	}
	return w.Flush(ctx)
}

// ForgetFreeDigests blanks the digests of the rows that have left the day. After an erasure, such a digest would
// let someone confirm a guess at the erased row.
func ForgetFreeDigests(ctx context.Context, t table.Table, day *Day) error {
	digests, err := LoadDigests(ctx, t, day.Date, len(day.Rows), 0)
	if err != nil {
		return err
	}
	for number := range day.Rows {
		if day.Rows[number].Size == 0 && digests.Rows[number] != (Digest{}) {
			digests.Set(int32(number), &Digest{}, &Digest{})
		}
	}
	lastPage := pagesFor(len(day.Rows)) - 1
	digests.changed[lastPage] = true // as it is stored, it may have digests beyond the last row
	return digests.Write(ctx, t)
}

// Sums returns, by the id of each file, the sum of the digests of the rows that it contains.
func Sums(ctx context.Context, t table.Table) (map[int64]Sum, error) {
	dates, err := AllDays(ctx, t)
	if err != nil {
		return nil, err
	}
	sums := map[int64]Sum{}
	return sums, EachDay(ctx, t, dates, func(day *Day) error {
		digests, err := LoadDigests(ctx, t, day.Date, len(day.Rows), 0)
		if err != nil {
			return err
		}
		memberships, err := Memberships(ctx, t, day.Date, nil)
		for _, m := range memberships {
			sum := sums[m.ID]
			for number := range m.Rows(len(day.Rows)) {
				sum.Add(&digests.Rows[number])
			}
			sums[m.ID] = sum
		}
		return err
	})
}
