package index

import (
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/table"
)

// Set is some stored or staged rows, at a bit for each line of their origins.
// It is how the worker tells a statement which rows it means.
type Set struct {
	each    bool
	bitmaps map[bitmapKey]*table.Bitmap
	days    map[calendar.Day]bool
	rows    int64

	lastKey bitmapKey // rows come in runs
	last    *table.Bitmap
	lastDay calendar.Day
}

// bitmapKey has a day and a verdict only with `each`, where those tell apart the rows of one origin.
type bitmapKey struct {
	file    int64
	day     calendar.Day
	dropped bool
}

// NewSet returns an empty set of the table's rows.
func NewSet(t table.Table) *Set {
	return &Set{each: t.Each, bitmaps: map[bitmapKey]*table.Bitmap{}, days: map[calendar.Day]bool{}}
}

// Add adds a row of the day.
func (s *Set) Add(day *Day, row *Row) {
	origin := day.Origin(row)
	key := bitmapKey{file: origin.File}
	if s.each {
		key = bitmapKey{origin.File, day.Date, row.Dropped}
	}
	if s.last == nil || day.Date != s.lastDay {
		s.days[day.Date] = true
		s.lastDay = day.Date
	}
	if s.last == nil || key != s.lastKey {
		if s.bitmaps[key] == nil {
			s.bitmaps[key] = &table.Bitmap{}
		}
		s.last = s.bitmaps[key]
		s.lastKey = key
	}
	if !s.last.Has(origin.Line) {
		s.last.Add(origin.Line)
		s.rows++
	}
}

// Len returns how many rows the set has.
func (s *Set) Len() int64 { return s.rows }

// Days returns the days of the set's rows, in order.
func (s *Set) Days() []calendar.Day { return calendar.Days(s.days) }

// Files returns the files of the rows' origins, in order.
func (s *Set) Files() (files []int64) {
	for key := range s.bitmaps {
		files = append(files, key.file)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// Args returns the seven parameters of the fragment "_in the set", and then more. The bitmaps are sent end to end
// as one value. Each comes with its range of lines, and with the shift from a line to its bit.
func (s *Set) Args(more ...any) []any {
	var files, firsts, ends, shifts []int64
	var days []calendar.Day
	var dropped []bool
	bits := []byte{}
	for key, bitmap := range s.bitmaps {
		files = append(files, key.file)
		days = append(days, key.day)
		dropped = append(dropped, key.dropped)
		firsts = append(firsts, bitmap.First)
		ends = append(ends, bitmap.First+8*int64(len(bitmap.Bits)))
		shifts = append(shifts, 8*int64(len(bits))-bitmap.First)
		bits = append(bits, bitmap.Bits...)
	}
	return append([]any{files, days, dropped, firsts, ends, shifts, bits}, more...)
}
