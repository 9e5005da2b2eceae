package offer

import (
	"slices"

	"github.com/orderly/orderly/loader/internal/stored"
)

// matcher finds the stored row for each mark of one day, or numbers a new one.
type matcher struct {
	day     *stored.Day
	digests []stored.Digest
	changed []int32 // the numbers that have a new digest

	first map[stored.Digest]int32
	next  map[int32]int32 // from an identical row to the next, by rising number
	free  []int32

	marks   int32   // how many have been matched
	takenBy []int32 // for each row, the count at the last mark that matched it
	// lastWins gives the lowest of identical rows their last line. With one row per
	// key the same one then always wins, however many of them a file has.
	lastWins bool
}

func newMatcher(day *stored.Day, digests []stored.Digest, marks int, lastWins bool) *matcher {
	m := &matcher{
		day: day, digests: digests[:len(day.Rows)], lastWins: lastWins,
		first: make(map[stored.Digest]int32, max(len(day.Rows), marks)), next: map[int32]int32{},
		takenBy: make([]int32, len(day.Rows)),
	}
	for number := int32(len(day.Rows)) - 1; number >= 0; number-- {
		if day.Rows[number].Where == stored.Nowhere {
			m.free = append(m.free, number)
			continue
		}
		if twin, ok := m.first[digests[number]]; ok {
			m.next[number] = twin
		}
		m.first[digests[number]] = number
	}
	// To fill gaps rewrites their pages of digests, so that waits until they are many.
	if 2*len(m.free) < len(day.Rows) {
		m.free = nil
	}
	return m
}

// match returns what one file holds, for each of its marks in turn. A row that
// was not stored before is Staged.
func (m *matcher) match(marks []stored.Mark) []stored.Entry {
	entries := make([]stored.Entry, len(marks))
	before := m.marks
	twins := map[int32][]int{} // the marks that matched identical rows, by the first of those
	for i := range marks {
		number, known := m.first[marks[i].Digest]
		switch {
		case !known:
			number = m.add(marks[i].Digest, -1)
			m.first[marks[i].Digest] = number
		case m.takenBy[number] > before:
			if twins[number] == nil {
				twins[number] = []int{int(m.takenBy[number] - before - 1)}
			}
			last := entries[twins[number][len(twins[number])-1]].Number
			twins[number] = append(twins[number], i)
			if number, known = m.next[last]; !known {
				number = m.add(marks[i].Digest, last)
				m.next[last] = number
			}
		}
		m.marks++
		m.takenBy[number], entries[i] = m.marks, stored.Entry{Number: number, Line: marks[i].Line}
	}
	if m.lastWins {
		for _, same := range twins {
			for k, i := range same {
				entries[i].Line = marks[same[len(same)-1-k]].Line
			}
		}
	}
	return entries
}

// add gives a new row a number above the one given.
func (m *matcher) add(digest stored.Digest, above int32) (number int32) {
	if last := len(m.free) - 1; last >= 0 && m.free[last] > above {
		number, m.free = m.free[last], m.free[:last]
	} else {
		number = int32(len(m.day.Rows))
		m.day.Rows, m.digests, m.takenBy = append(m.day.Rows, stored.Row{}), append(m.digests, digest), append(m.takenBy, 0)
	}
	m.day.Rows[number], m.digests[number] = stored.Row{Where: stored.Staged}, digest
	m.changed = append(m.changed, number)
	return number
}

// save hands the new digests to days.
func (m *matcher) save(days *stored.Days) {
	slices.Sort(m.changed)
	days.SetDigests(m.day.Date, m.digests, m.changed)
}
