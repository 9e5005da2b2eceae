package infer

import "slices"

// These compare the samples of two files, sheets or members, to tell whether they belong in one table.

func (s *sample) has(f *field) bool { return slices.ContainsFunc(s.fields, f.sameAs) }

func (s *sample) hasColumnsOf(other *sample) bool {
	return !slices.ContainsFunc(other.fields, func(f *field) bool { return !s.has(f) })
}

// isLike reports whether two samples have the same columns, or have most in common and agree in having dates.
func (s *sample) isLike(other *sample) bool {
	shared := 0
	for _, f := range s.fields {
		count(&shared, other.has(f))
	}
	if shared == len(s.fields) && shared == len(other.fields) {
		return true
	}
	shareMost := 4*shared > 3*max(len(s.fields), len(other.fields))
	return shareMost && s.hasDates() == other.hasDates()
}

func (s *sample) hasDates() bool {
	isDated := func(f *field) bool { return f.date.mostFit() || f.isEpoch() || f.isSerial() }
	return len(s.fields) > 1 && slices.ContainsFunc(s.fields, isDated)
}

func shareRows(a, b *sample) bool {
	return slices.ContainsFunc(a.hashes, func(hash uint64) bool { return slices.Contains(b.hashes, hash) })
}
