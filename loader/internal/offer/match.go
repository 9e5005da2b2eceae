package offer

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/orderly/orderly/loader/internal/stored"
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

	marks   int32   // how many have been matched
	takenBy []int32 // for each row, the count at the last mark that matched it
	// lastWins gives the lowest of identical rows their last line. With one row per
	// key the same one then always wins, however many of them a file has.
	lastWins bool
}

func newMatcher(day *stored.Day, digests []stored.Digest, marks int, lastWins bool) *matcher {
	more := max(marks-len(day.Rows), 0)
	day.Rows = slices.Grow(day.Rows, more)
	m := &matcher{
		changed: make([]int32, 0, more),
		day:     day, digests: slices.Grow(digests[:len(day.Rows)], more), lastWins: lastWins,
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

// match returns what one file holds, for each of its marks in turn. A row that
// was not stored before is Staged.
func (m *matcher) match(marks []stored.Mark) []stored.Entry {
	entries := make([]stored.Entry, len(marks))
	before := m.marks
	twins := map[int32][]int{} // the marks that matched identical rows, by the first of those
	var number int32
	for i := range marks {
		var known bool
		switch number, known = m.lowest(&marks[i].Digest, number+1); {
		case !known:
			number = m.add(marks[i].Digest, -1)
			*m.slot(&marks[i].Digest), m.used = number+1, m.used+1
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
