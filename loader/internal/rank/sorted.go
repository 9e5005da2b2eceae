package rank

import (
	"bytes"

	"github.com/orderly/orderly/loader/internal/table"
)

// Sorted numbers the keys and versions of rows that PostgreSQL has put in order,
// so that Rank need not know how their types compare. Each row ends with its
// version and its key, in which equal values have equal bytes.
type Sorted struct {
	Key, Version int64 // of the last row; both only ever rise

	key, version, next table.Tuples
}

// Take takes in a row whose version is in that field.
func (s *Sorted) Take(f table.Fields, version int) {
	s.next = s.next[:0]
	for _, value := range f[version+1:] {
		s.next = s.next.Bytes(value)
	}
	if !bytes.Equal(s.next, s.key) {
		s.Key, s.key, s.next = s.Key+1, s.next, s.key
	}
	if s.next = s.next[:0].Bytes(f[version]); !bytes.Equal(s.next, s.version) {
		s.Version, s.version, s.next = s.Version+1, s.next, s.version
	}
}
