package infer

import (
	"cmp"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
)

// step is what became of an export's orders in the next, on the days from that one's first.
type step struct {
	earlier, later *export

	compared  int
	unchanged int
	outside   int // left out at the start, as by a window that opens at noon or goes by the time of change
	omitted   int // left out after that
	appeared  int // in the later, on a day that the earlier seemed to have whole
	emptyDays int // on which all were omitted
}

func stepBetween(earlier, later *export, id identity) step {
	s := step{earlier: earlier, later: later}
	now := groupsOf(later.rows, id)
	isGone := func(g group) bool { return now[id(g[0])] == nil }
	laterDays := groupsOf(later.rows, byDay)
	oldest := oldestVersion(later)
	atStart := true
	for day, orders := range calendar.InOrder(ordersByDay(earlier, id)) {
		if day < later.first {
			continue
		}
		gone, stale, unchanged := 0, 0, 0
		for _, g := range orders {
			count(&gone, isGone(g))
			count(&stale, isGone(g) && g.isOlderThan(oldest))
			count(&unchanged, !isGone(g) && g.equals(now[id(g[0])], byContent))
		}
		if atStart && most(gone, len(orders)) {
			s.outside += gone
			continue
		}
		// If just the first orders of the first day are gone, the window opened during that day.
		areFirst := atStart && !slices.ContainsFunc(orders[gone:], isGone)
		if areFirst {
			stale = gone
		}
		atStart = false
		s.compared += len(orders)
		s.unchanged += unchanged
		s.outside += stale
		s.omitted += gone - stale
		count(&s.emptyDays, laterDays[uint64(day)] == nil && gone > stale)
	}
	before := groupsOf(earlier.rows, id)
	for key, g := range now {
		onEarlierDay := earlier.first <= g[0].day && g[0].day < earlier.last
		count(&s.appeared, before[key] == nil && onEarlierDay)
	}
	return s
}

// tapers reports whether the older half of an export's days has far fewer rows than the newer.
func (e *export) tapers() bool {
	older := 0
	for _, row := range e.rows {
		count(&older, row.day-e.first < e.last-row.day)
	}
	return 4*older < len(e.rows)
}

// repeats reports whether the later export has the earlier's orders again although they did not change.
func (s step) repeats() bool { return s.unchanged > 0 && 2*s.unchanged >= s.compared-s.omitted }

// ordersByDay lists each day's orders, the earliest first.
func ordersByDay(e *export, id identity) map[calendar.Day][]group {
	days := map[calendar.Day][]group{}
	for _, g := range groupsOf(e.rows, id) {
		days[g[0].day] = append(days[g[0].day], g)
	}
	direction := 1
	if newestFirst := e.rows[0].day > e.rows[len(e.rows)-1].day; newestFirst {
		direction = -1
	}
	for _, orders := range days {
		slices.SortFunc(orders, func(a, b group) int {
			return cmp.Or(cmp.Compare(a[0].moment, b[0].moment), direction*cmp.Compare(a[0].number, b[0].number))
		})
	}
	return days
}

func oldestVersion(e *export) int64 {
	oldest := group(e.rows).version()
	for _, row := range e.rows {
		if row.version != noVersion {
			oldest = min(oldest, row.version)
		}
	}
	return oldest
}

// joinShards takes the files of an upload for one export if they share no order.
// It also returns the last upload that it joined, or nil.
func joinShards(exports []*export, id identity) (joined []*export, shards *upload) {
	for len(exports) > 0 {
		u := exports[0].upload
		n := 1
		for n < len(exports) && exports[n].upload == u {
			n++
		}
		parts := survey{exports: exports[:n]}
		exports = exports[n:]
		isSharded := n > 1 || !u.whole
		if !isSharded || parts.recurrencesOf(id).all > 0 {
			joined = append(joined, parts.exports...)
			continue
		}
		one := &export{name: u.name, upload: u, whole: u.whole}
		for _, part := range parts.exports {
			one.add(part.rows)
			one.whole = one.whole && part.whole
		}
		joined = append(joined, one)
		shards = u
	}
	return joined, shards
}
