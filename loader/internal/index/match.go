package index

import (
	"iter"
	"maps"
	"slices"
)

// Matcher finds the stored row for each digest of one day, or numbers a new one.
// Identical rows within a file or delivery are each stored, and are called duplicates. Among those it takes the
// lowest number that it can. A row that is only remembered comes last, or a file that is read again would
// exchange its own row for it.
type Matcher struct {
	Digests *Digests
	// Scope is the scope of the file at hand. The file matches only rows of that scope, and the rows that it adds get it.
	Scope uint16

	scopes []uint16 // by number; nil if all are zero

	slots HashTable       // for each digest, its lowest number, which is called the first of its duplicates
	next  map[int32]int32 // from a duplicate to the next, by rising number
	free  []int32         // the numbers to use again, from the lowest up
	// remembered has, by the first of some duplicates, the others that only former contents have.
	remembered map[int32][]int32

	// These are of the file or delivery at hand. The maps are by the first of some duplicates.
	taken   []bool          // by number
	reached map[int32]int32 // the last duplicate that it has taken
	spent   map[int32]int   // how many of the remembered ones it has passed
}

// NewMatcher returns a matcher for a day whose stored rows inUse yields, and which may get so many more. scopes
// has the scope of each number, or is nil if there is only one.
func NewMatcher(digests *Digests, inUse iter.Seq2[int32, *Row], scopes []uint16, more int) *Matcher {
	size := len(digests.Rows)
	m := &Matcher{
		Digests:    digests,
		scopes:     scopes,
		slots:      HashTable{}.Reset(size + more),
		next:       map[int32]int32{},
		remembered: map[int32][]int32{},
		taken:      make([]bool, size, size+more),
		reached:    map[int32]int32{},
		spent:      map[int32]int{},
	}
	var remembered []int32
	var unseen int32
	for number, row := range inUse {
		for ; unseen < number; unseen++ {
			m.free = append(m.free, unseen)
		}
		unseen++
		if row.Remembered {
			remembered = append(remembered, number)
			continue
		}
		digest := &digests.Rows[number]
		if slot := m.find(digest, m.scopeOf(number)); slot.Taken() {
			last := max(slot.Number, m.reached[slot.Number])
			m.next[last] = number
			m.reached[slot.Number] = number
		} else {
			slot.Put(digest.Hash(), number)
		}
	}
	clear(m.reached)
	m.addRemembered(remembered)
	// To fill gaps rewrites their pages of digests, so that waits until they are many.
	if 2*len(m.free) < size {
		m.free = nil
	}
	return m
}

func (m *Matcher) addRemembered(numbers []int32) {
	for _, number := range numbers {
		digest := &m.Digests.Rows[number]
		if slot := m.find(digest, m.scopeOf(number)); slot.Taken() {
			m.remembered[slot.Number] = append(m.remembered[slot.Number], number)
		} else {
			slot.Put(digest.Hash(), number)
		}
	}
}

func (m *Matcher) find(digest *Digest, scope uint16) *Slot {
	return m.slots.Find(digest.Hash(), func(number int32) bool { return m.Digests.Rows[number] == *digest && m.scopeOf(number) == scope })
}

func (m *Matcher) scopeOf(number int32) uint16 {
	if m.scopes == nil {
		return 0
	}
	return m.scopes[number]
}

// ReleaseAll lets the next file or delivery take any row.
func (m *Matcher) ReleaseAll() {
	clear(m.taken)
	clear(m.spent)
	clear(m.reached)
}

// SetTaken says whether Match has to pass a row over.
func (m *Matcher) SetTaken(number int32, taken bool) { m.taken[number] = taken }

// Match returns the number of the row with the digest, and adds a row if there is none. With takes, the row is
// then taken, so that the next match of the same digest gives a duplicate.
func (m *Matcher) Match(digest, inputs *Digest, takes bool) (number int32, added bool) {
	slot := m.find(digest, m.Scope)
	switch {
	case !slot.Taken():
		number = m.add(digest, inputs, NoNumber)
		added = true
		slot.Put(digest.Hash(), number)
	case m.taken[slot.Number]:
		number, added = m.duplicateOf(slot.Number, inputs)
	default:
		number = slot.Number
	}
	m.taken[number] = takes
	return number, added
}

// duplicateOf returns the lowest row that is identical to the first and not taken.
func (m *Matcher) duplicateOf(first int32, inputs *Digest) (number int32, added bool) {
	number = max(first, m.reached[first])
	for m.taken[number] {
		if _, known := m.next[number]; !known {
			if remembered, found := m.rememberedOf(first); found {
				m.reached[first] = number
				return remembered, false
			}
			digest := m.Digests.Rows[first]
			m.next[number] = m.add(&digest, inputs, number)
			added = true
		}
		number = m.next[number]
	}
	m.reached[first] = number
	return number, added
}

// rememberedOf returns the next remembered row that is identical to the first and not taken.
func (m *Matcher) rememberedOf(first int32) (number int32, found bool) {
	for _, number := range m.remembered[first][m.spent[first]:] {
		m.spent[first]++
		if !m.taken[number] {
			return number, true
		}
	}
	return NoNumber, false
}

// add gives a new row a number above the one given.
func (m *Matcher) add(digest, inputs *Digest, above int32) (number int32) {
	if len(m.free) > 0 && m.free[0] > above {
		number, m.free = m.free[0], m.free[1:]
	} else {
		number = int32(len(m.Digests.Rows))
		m.taken = append(m.taken, false)
	}
	if m.scopes != nil {
		m.scopes = append(m.scopes, make([]uint16, len(m.taken)-len(m.scopes))...)
		m.scopes[number] = m.Scope
	}
	m.Digests.Set(number, digest, inputs)
	return number
}

// Duplicates returns the numbers of each row that is stored more than once in scope zero.
func (m *Matcher) Duplicates() (all [][]int32) {
	firsts := slices.Concat(slices.Collect(maps.Keys(m.next)), slices.Collect(maps.Keys(m.remembered)))
	slices.Sort(firsts)
	for _, first := range slices.Compact(firsts) {
		isFirstInScopeZero := m.scopeOf(first) == 0 && m.find(&m.Digests.Rows[first], 0).Number == first
		if !isFirstInScopeZero {
			continue
		}
		var numbers []int32
		for number, more := first, true; more; number, more = m.next[number] {
			numbers = append(numbers, number)
		}
		all = append(all, append(numbers, m.remembered[first]...))
	}
	return all
}
