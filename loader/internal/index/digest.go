package index

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/table"
)

const (
	digestSize = 16
	tagSize    = 6
)

// Digest stands for a row's values: the first 128 bits of their SHA-256. Rows
// have the same digest if their declared columns print the same.
type Digest [digestSize]byte

// Dropped returns the digest of the same values when a rule hides them. That
// is another row, since the rule may have changed between two files.
func (d Digest) Dropped() Digest {
	sum := sha256.Sum256(append([]byte("dropped "), d[:]...))
	return Digest(sum[:])
}

// Sum is the sum of some rows' digests, and so does not depend on their order. It is stored, so it must never
// change.
type Sum [2]uint64

// Add adds a row.
func (s *Sum) Add(d *Digest) {
	s[0] += binary.BigEndian.Uint64(d[:])
	s[1] += binary.BigEndian.Uint64(d[8:])
}

// Digest returns the sum as the digest of a record under `each`. The sum of one row is that row's digest.
func (s Sum) Digest() (d Digest) {
	binary.BigEndian.PutUint64(d[:], s[0])
	binary.BigEndian.PutUint64(d[8:], s[1])
	return d
}

// String returns the sum in hex, or "" if it is of no rows.
func (s Sum) String() string {
	if s == (Sum{}) {
		return ""
	}
	return fmt.Sprintf("%016x%016x", s[0], s[1])
}

// Digester digests rows, for one goroutine. A digest stays the same when
// columns are added, renamed or reordered, and when an integer becomes a bigint.
type Digester struct {
	columns []digestColumn
	buffer  []byte
	json    []byte
}

type digestColumn struct {
	index int
	kind  config.Kind
	tag   [8]byte // its first tagSize bytes stand for the column's name and kind
}

// NewDigester returns a digester of rows that have the declared columns. cfg
// is that of an open table, which has their DigestedAs.
func NewDigester(cfg *config.Table) *Digester {
	d := &Digester{}
	for i, c := range cfg.Columns {
		name := "value "
		if c.Type.Kind == config.Numeric { // to which integers may be widened
			name = "numeric "
		}
		sum := sha256.Sum256([]byte(name + cmp.Or(c.DigestedAs, c.Name)))
		d.columns = append(d.columns, digestColumn{i, c.Type.Kind, [8]byte(sum[:])})
	}
	slices.SortFunc(d.columns, func(a, b digestColumn) int { return bytes.Compare(a.tag[:], b.tag[:]) })
	return d
}

// Clone returns a digester for another goroutine.
func (d *Digester) Clone() *Digester { return &Digester{columns: d.columns} }

// Of returns the digest of a row.
func (d *Digester) Of(row table.Fields) Digest { return d.of(d.buffer[:0], row) }

// OfStored returns the digest that a row has in the index, or with `each` adds to that of its record.
func (d *Digester) OfStored(row table.Fields, dropped bool) Digest {
	if dropped {
		return d.Of(row).Dropped()
	}
	return d.Of(row)
}

// After returns the digest of a prefix followed by a row. It can be compared only with digests that have the same
// prefix.
func (d *Digester) After(prefix []byte, row table.Fields) Digest {
	return d.of(append(d.buffer[:0], prefix...), row)
}

func (d *Digester) of(b []byte, row table.Fields) Digest {
	for i := range d.columns {
		c := &d.columns[i]
		value := row[c.index]
		if value == nil {
			continue
		}
		// Appending eight bytes and cutting two off takes one instruction, where appending six would take a call.
		end := len(b) + tagSize
		b = binary.LittleEndian.AppendUint64(b, binary.LittleEndian.Uint64(c.tag[:]))[:end]
		switch c.kind {
		case config.Integer:
			b = binary.AppendVarint(b, int64(int32(binary.BigEndian.Uint32(value))))
			continue
		case config.Bigint:
			b = binary.AppendVarint(b, int64(binary.BigEndian.Uint64(value)))
			continue
		case config.JSONB:
			d.json = appendJSON(d.json[:0], value[1:]) // after its version
			value = d.json
		default:
		}
		b = append(binary.AppendUvarint(b, uint64(len(value))), value...)
	}
	d.buffer = b
	sum := sha256.Sum256(b)
	return Digest(sum[:])
}
