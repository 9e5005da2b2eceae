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

// NewSet returns an empty one.
func NewSet(t table.Table) *Set {
	return &Set{each: t.Each, bitmaps: map[bitmapKey]*table.Bitmap{}, days: map[calendar.Day]bool{}}
}

// Add adds a row of the day.
func (s *Set) Add(day *Day, row *Row) { s.Insert(day.Date, day.Origin(row), row.Dropped) }

// Insert adds the row that has the origin, and reports whether it was not there.
func (s *Set) Insert(date calendar.Day, origin Place, dropped bool) bool {
	key := bitmapKey{file: origin.File}
	if s.each {
		key = bitmapKey{origin.File, date, dropped}
	}
	if s.last == nil || date != s.lastDay {
		s.days[date], s.lastDay = true, date
	}
	if s.last == nil || key != s.lastKey {
		if s.bitmaps[key] == nil {
			s.bitmaps[key] = &table.Bitmap{}
		}
		s.last, s.lastKey = s.bitmaps[key], key
	}
	if s.last.Has(origin.Line) {
		return false
	}
	s.last.Add(origin.Line)
	s.rows++
	return true
}

// Len returns how many there are.
func (s *Set) Len() int64 { return s.rows }

// Days returns those of its rows, in order.
func (s *Set) Days() []calendar.Day { return calendar.Days(s.days) }

// Files returns those of its origins, in order.
func (s *Set) Files() (files []int64) {
	for key := range s.bitmaps {
		files = append(files, key.file)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// Args returns the seven parameters of the fragment "_in the set", and then more.
func (s *Set) Args(more ...any) []any {
	var files, firsts, ends, shifts []int64
	var days []calendar.Day
	var dropped []bool
	bits := []byte{}
	for key, bitmap := range s.bitmaps {
		files, days, dropped = append(files, key.file), append(days, key.day), append(dropped, key.dropped)
		firsts = append(firsts, bitmap.First)
		ends = append(ends, bitmap.First+8*int64(len(bitmap.Bits)))
		shifts = append(shifts, 8*int64(len(bits))-bitmap.First)
		bits = append(bits, bitmap.Bits...)
	}
	return append([]any{files, days, dropped, firsts, ends, shifts, bits}, more...)
}
