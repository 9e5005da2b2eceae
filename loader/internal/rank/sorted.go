package rank

import (
	"bytes"

	"github.com/orderly/orderly/loader/internal/table"
)

// sorted numbers the keys and versions of rows that PostgreSQL has put in order,
// so that Rank need not know how their types compare. Each row ends with its
// version and its key, in which equal values have equal bytes.
type sorted struct{ key, version counter }

// take takes in a row whose version is in that field.
func (s *sorted) take(f table.Fields, version int) {
	s.version.take(f[version : version+1])
	s.key.take(f[version+1:])
}

// counter rises each time that it is given other values than before.
type counter struct {
	number     int64
	last, next table.Tuples
}

func (c *counter) take(values table.Fields) {
	c.next = c.next[:0]
	for _, value := range values {
		c.next = c.next.Bytes(value)
	}
	if !bytes.Equal(c.next, c.last) {
		c.number++
		c.last, c.next = c.next, c.last
	}
}
