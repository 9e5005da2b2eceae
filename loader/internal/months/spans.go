package months

import (
	"context"
	"math"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/table"
)

// An order may be in any month, and looking in all of them would make a load
// cost as much as the table is large. So for every row in the table, either the
// ordinal of its key lies in its month's span, or the key is listed as a stray
// of that month. Keys that rise with the date need only the spans. Random keys
// would make every span cover everything, so a span may not grow to overlap
// more than a few others, and such keys end up listed. Neither spans nor
// strays ever shrink: a stale one costs one look in vain.

const maxOverlap = 4

// Span is a range of ordinals, with both ends.
type Span struct{ Low, High int64 }

// NoKeys is the empty span.
var NoKeys = Span{math.MaxInt64, math.MinInt64}

// Union returns the least span that covers both.
func (a Span) Union(b Span) Span { return Span{min(a.Low, b.Low), max(a.High, b.High)} }

// Overlaps reports whether some ordinal is in both.
func (a Span) Overlaps(b Span) bool { return max(a.Low, b.Low) <= min(a.High, b.High) }

// Span returns the month's span.
func (m *Month) Span() Span {
	if m.Low == nil {
		return NoKeys
	}
	return Span{*m.Low, *m.High}
}

// Widen stretches a month's span over keys if it may, and reports whether the
// span now covers them.
func (s Set) Widen(ctx context.Context, t table.Table, m *Month, keys Span) (bool, error) {
	wider := keys.Union(m.Span())
	if wider == m.Span() {
		return true, nil
	}
	overlaps := 0
	for _, other := range s {
		if other != m && wider.Overlaps(other.Span()) {
			overlaps++
		}
	}
	if overlaps > maxOverlap {
		return false, nil
	}
	m.Low, m.High = &wider.Low, &wider.High
	return true, t.Exec(ctx, "record span", t.Name, m.Start, m.Low, m.High)
}

// Buckets lets a binary search find the spans that hold an ordinal. Ends cuts
// the ordinals into buckets, numbered from 1. The other three list, side by
// side, each bucket with each month whose span it lies in.
type Buckets struct {
	Ends, Numbers, Highs []int64
	Months               []calendar.Day
}

// Buckets returns those of the set's spans.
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
		keys := m.Span()
		first, _ := slices.BinarySearch(b.Ends, keys.Low)
		for i := first; i < len(b.Ends) && b.Ends[i] <= keys.High; i++ {
			b.Numbers, b.Months, b.Highs = append(b.Numbers, int64(i+1)), append(b.Months, m.Start), append(b.Highs, keys.High)
		}
	}
	return b
}
