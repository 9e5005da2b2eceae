package infer

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
)

const (
	maxIDs   = 10_000 // so many of a file's values are enough to tell
	longCode = 6      // a value of this length is unlikely to be an amount or a count
)

var idCode = regexp.MustCompile(`^#?[\w/-]*\d[\w/-]*$`)

// idEvidence is what a field's values show of being the orders' ids, whatever its name.
// Those are codes of about one length, and the rows that share one lie together.
type idEvidence struct {
	unlike            bool // some value rules it out
	shortest, longest int
	rises, falls      int // from one value to the next
	distinct          int // within each file

	last []byte
	seen map[string]bool
}

func (s *idEvidence) add(text []byte) {
	const leastLength = 3 // fewer digits may count the rows
	if s.unlike || s.distinct == maxIDs || bytes.Equal(text, s.last) {
		return
	}
	if len(text) < leastLength || !idCode.Match(text) || s.seen[string(text)] {
		*s = idEvidence{unlike: true}
		return
	}
	switch {
	case s.seen == nil:
		s.seen = map[string]bool{}
	case cmp.Or(len(text)-len(s.last), bytes.Compare(text, s.last)) > 0:
		s.rises++
	default:
		s.falls++
	}
	s.absorb(idEvidence{shortest: len(text), longest: len(text), distinct: 1})
	s.seen[string(text)] = true
	s.last = append(s.last[:0], text...)
}

func (s *idEvidence) absorb(other idEvidence) {
	s.unlike = s.unlike || other.unlike
	if other.distinct == 0 {
		return
	}
	s.shortest = min(cmp.Or(s.shortest, other.shortest), other.shortest)
	s.longest = max(s.longest, other.longest)
	s.rises += other.rises
	s.falls += other.falls
	s.distinct += other.distinct
}

// areInSequence reports whether the values count up or down, as the orders were placed. Those of customers or products do not.
func (s *idEvidence) areInSequence() bool {
	steps := s.rises + s.falls
	return !s.unlike && steps >= fewRows && 50*min(s.rises, s.falls) <= steps
}

// areSure reports whether they count on, and are too long to be small amounts that the file is sorted by.
func (s *idEvidence) areSure() bool { return s.areInSequence() && s.shortest >= longCode }

// areLikely reports whether the values may be ids. values is how many there are, repeats included.
func (s *idEvidence) areLikely(values int) bool {
	const mostLines = 10 // to an order, on average
	areMany := s.distinct >= 3 && (s.distinct >= maxIDs || mostLines*s.distinct >= values)
	areAlike := s.longest-s.shortest <= 1
	if s.unlike || !areMany || !areAlike {
		return false
	}
	return s.shortest >= longCode || s.areInSequence()
}

// idByValues returns the position of the field that seems to have the orders' ids, or -1.
func (p *plan) idByValues(fields []*field) int {
	var likely []int
	for i, f := range fields {
		if mayIdentify(p.table.Columns[i], f) && !f.meaning.isLabel && f.ids.areLikely(f.values) {
			likely = append(likely, i)
		}
	}
	if at := slices.IndexFunc(likely, func(i int) bool { return fields[i].ids.areInSequence() }); at >= 0 {
		return likely[at]
	}
	return firstPosition(likely)
}
