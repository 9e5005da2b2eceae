package offer

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// matcher finds the stored row for each mark of one day, or numbers a new one.
type matcher struct {
	day     *stored.Day
	digests []stored.Digest
	changed []int32 // the numbers that have a new digest

	slots []int32 // by open addressing: for each digest, one more than its lowest number
	used  int
	next  map[int32]int32 // from an identical row to the next, by rising number
	free  []int32

	marks    int32           // how many have been matched
	takenBy  []int32         // for each row, the count at the last mark that matched it
	before   int32           // the count when the unit at hand began
	twins    map[int32]int32 // from the first of identical rows to the last that the unit has reached
	unshared bool            // a row has one holder at most
	// lastWins gives the lowest of identical rows their last line. With one row per
	// key the same one then always wins, however many of them a file has.
	lastWins bool
}

func newMatcher(t table.Table, day *stored.Day, digests []stored.Digest, marks int) *matcher {
	more := max(marks-len(day.Rows), 0)
	day.Rows = slices.Grow(day.Rows, more)
	m := &matcher{
		changed: make([]int32, 0, more),
		day:     day, digests: slices.Grow(digests[:len(day.Rows)], more), lastWins: t.Keyed && !t.Many, unshared: !t.Keeps,
		slots: make([]int32, 2<<bits.Len(uint(max(len(day.Rows), marks)))), next: map[int32]int32{},
		takenBy: make([]int32, len(day.Rows), len(day.Rows)+more),
	}
	for number := int32(len(day.Rows)) - 1; number >= 0; number-- {
		if day.Rows[number].Where == stored.Nowhere {
			m.free = append(m.free, number)
			continue
		}
		slot := m.slot(&digests[number])
		if *slot != 0 {
			m.next[number] = *slot - 1
		}
		*slot, m.used = number+1, m.used+1
	}
	// To fill gaps rewrites their pages of digests, so that waits until they are many.
	if 2*len(m.free) < len(day.Rows) {
		m.free = nil
	}
	return m
}

// lowest returns the lowest number that has the digest. An export mostly repeats
// its rows in the same order, so it pays to try a guess first.
func (m *matcher) lowest(digest *stored.Digest, guess int32) (int32, bool) {
	if len(m.next) == 0 && int(guess) < len(m.digests) && m.digests[guess] == *digest && m.day.Rows[guess].Where != stored.Nowhere {
		return guess, true
	}
	slot := *m.slot(digest)
	return slot - 1, slot != 0
}

// slot returns the one that has the digest, or the free one that it would take.
func (m *matcher) slot(digest *stored.Digest) *int32 {
	if 2*m.used > len(m.slots) {
		m.grow()
	}
	for i := binary.LittleEndian.Uint64(digest[:]); ; i++ {
		if slot := &m.slots[i&uint64(len(m.slots)-1)]; *slot == 0 || m.digests[*slot-1] == *digest {
			return slot
		}
	}
}

func (m *matcher) grow() {
	old := m.slots
	m.slots = make([]int32, 2*len(old))
	for _, taken := range old {
		if taken != 0 {
			*m.slot(&m.digests[taken-1]) = taken
		}
	}
}

// beginUnit frees the rows that the marks so far have taken.
func (m *matcher) beginUnit() { m.before, m.twins = m.marks, map[int32]int32{} }

// take keeps the unit from matching rows that other parts of it hold.
func (m *matcher) take(holdings []stored.Holding) {
	m.marks++
	for _, h := range holdings {
		for number := range h.Rows(len(m.takenBy)) {
			m.takenBy[number] = m.marks
		}
	}
}

func (m *matcher) taken(number int32) bool {
	return m.takenBy[number] > m.before || m.unshared && m.day.Rows[number].Held()
}

// match returns what one file holds, for each of its marks in turn. A row that
// was not stored before is Staged.
func (m *matcher) match(marks []stored.Mark) []stored.Entry {
	entries := make([]stored.Entry, len(marks))
	identical := map[int32][]int{} // the marks that matched such rows, by the first of those
	var number int32
	for i := range marks {
		var known bool
		switch number, known = m.lowest(&marks[i].Digest, number+1); {
		case !known:
			number = m.add(marks[i].Digest, -1)
			*m.slot(&marks[i].Digest), m.used = number+1, m.used+1
		case m.taken(number):
			if m.lastWins {
				if identical[number] == nil {
					identical[number] = []int{int(m.takenBy[number] - m.before - 1)}
				}
				identical[number] = append(identical[number], i)
			}
			number = m.twinOf(number)
		}
		m.marks++
		m.takenBy[number], entries[i] = m.marks, stored.Entry{Number: number, Line: marks[i].Line}
	}
	for _, same := range identical {
		for k, i := range same {
			entries[i].Line = marks[same[len(same)-1-k]].Line
		}
	}
	return entries
}

// twinOf returns the lowest row that is identical to the first and not taken.
func (m *matcher) twinOf(first int32) int32 {
	number := max(first, m.twins[first])
	for m.taken(number) {
		if _, known := m.next[number]; !known {
			m.next[number] = m.add(m.digests[first], number)
		}
		number = m.next[number]
	}
	m.twins[first] = number
	return number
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

// identicalRows returns the numbers of each row that is stored more than once.
func (m *matcher) identicalRows() (all [][]int32) {
	for first := range m.next {
		if *m.slot(&m.digests[first]) != first+1 {
			continue
		}
		var numbers []int32
		for number, more := first, true; more; number, more = m.next[number] {
			numbers = append(numbers, number)
		}
		all = append(all, numbers)
	}
	return all
}

// save hands the new digests to days.
func (m *matcher) save(days *stored.Days) {
	slices.Sort(m.changed)
	days.SetDigests(m.day.Date, m.digests, m.changed)
}
