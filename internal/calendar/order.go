package calendar

import (
	"iter"
	"maps"
	"slices"
)

// Days returns the days of a map, in order.
func Days[T any](m map[Day]T) []Day { return slices.Sorted(maps.Keys(m)) }

// InOrder visits a map in the order of its days.
func InOrder[T any](m map[Day]T) iter.Seq2[Day, T] {
	return func(yield func(Day, T) bool) {
		for _, day := range Days(m) {
			if !yield(day, m[day]) {
				return
			}
		}
	}
}

// ByMonth groups days by the first day of their month, in order.
func ByMonth(days []Day) iter.Seq2[Day, []Day] {
	groups := map[Day][]Day{}
	for _, day := range days {
		groups[day.Month()] = append(groups[day.Month()], day)
	}
	return InOrder(groups)
}
