package partition

import (
	"context"
	"math"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/table"
)

// An order may be in any month, and looking in all of them would make a load cost as much
// as the table is large. So for every row in the table, either the ordinal of its key lies in
// its month's key range, or the key is listed as out of that range. Keys that rise with the
// date need only the ranges. Random keys would make every range cover everything, so a range
// may not grow to overlap more than a few others, and such keys end up listed. Neither the
// ranges nor the list ever shrink: a stale entry costs one look in vain.
const maxOverlap = 4

// KeyRange is a range of ordinals, with both ends.
type KeyRange struct{ Low, High int64 }

// NoKeys is the empty range.
var NoKeys = KeyRange{math.MaxInt64, math.MinInt64}

// Union returns the least range that covers both.
func (a KeyRange) Union(b KeyRange) KeyRange { return KeyRange{min(a.Low, b.Low), max(a.High, b.High)} }

// Overlaps reports whether some ordinal is in both.
func (a KeyRange) Overlaps(b KeyRange) bool { return max(a.Low, b.Low) <= min(a.High, b.High) }

// Keys returns the month's range.
func (m *Month) Keys() KeyRange {
	if m.Low == nil {
		return NoKeys
	}
	return KeyRange{*m.Low, *m.High}
}

// Widen stretches a month's range over keys if it may, and reports whether the
// range now covers them.
func (s Set) Widen(ctx context.Context, t table.Table, m *Month, keys KeyRange) (bool, error) {
	wider := keys.Union(m.Keys())
	if wider == m.Keys() {
		return true, nil
	}
	overlaps := 0
	for _, other := range s {
		if other != m && wider.Overlaps(other.Keys()) {
			overlaps++
		}
	}
	if overlaps > maxOverlap {
		return false, nil
	}
	m.Low, m.High = &wider.Low, &wider.High
	return true, t.Exec(ctx, "record key range", t.Name, m.Start, m.Low, m.High)
}

// Buckets lets a binary search find the ranges that contain an ordinal. Ends cuts
// the ordinals into buckets, numbered from 1. The other three list, side by
// side, each bucket with each month whose range it lies in.
type Buckets struct {
	Ends, Numbers, Highs []int64
	Months               []calendar.Day
}

// Buckets cuts the key ranges of the months into buckets.
func (s Set) Buckets() Buckets {
	b := Buckets{Ends: []int64{}}
	for _, m := range s {
		if m.Low != nil {
			b.Ends = append(b.Ends, *m.Low, *m.High)
		}
	}
	slices.Sort(b.Ends)
	b.Ends = slices.Compact(b.Ends)
	for _, m := range s {
		keys := m.Keys()
		first, _ := slices.BinarySearch(b.Ends, keys.Low)
		for i := first; i < len(b.Ends) && b.Ends[i] <= keys.High; i++ {
			b.Numbers = append(b.Numbers, int64(i+1))
			b.Months = append(b.Months, m.Start)
			b.Highs = append(b.Highs, keys.High)
		}
	}
	return b
}
