// Package runs packs records that mostly count up in step, as the numbers and lines
// of a file's rows do. The packed form is stored, so it must never change.
//
// A record is expected to be the one before it, with one added to each of its two
// counting fields that is not zero. The form repeats three things: how many records
// were as expected, a byte with a bit for each field of the next one that was not,
// and the differences in those fields. All numbers are varints.
package runs

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
)

// Record is a few numbers.
type Record [8]int64

// Counting names the two fields that tend to count up.
type Counting [2]int

func (c Counting) advance(r *Record, steps int) {
	for _, field := range c {
		if r[field] != 0 {
			r[field] += int64(steps)
		}
	}
}

// Packer packs records.
type Packer struct {
	counting Counting
	expected Record
	run      int // of records that were as expected
	packed   []byte
}

// NewPacker returns a packer that appends to prefix.
func NewPacker(counting Counting, prefix []byte) Packer {
	return Packer{counting: counting, packed: prefix}
}

// Add adds a run of so many records, of which r is the first.
func (p *Packer) Add(r *Record, count int) {
	if *r == p.expected {
		p.run += count
	} else {
		p.packed = binary.AppendUvarint(p.packed, uint64(p.run))
		mask := len(p.packed)
		p.packed = append(p.packed, 0)
		for i := range r {
			if r[i] != p.expected[i] {
				p.packed[mask] |= 1 << i
				p.packed = binary.AppendVarint(p.packed, r[i]-p.expected[i])
			}
		}
		p.expected = *r
		p.run = count - 1
	}
	p.counting.advance(&p.expected, count)
}

// Bytes returns all that was added. A batch may have very many of these in memory, so the result has no spare capacity.
func (p *Packer) Bytes() []byte { return bytes.Clone(binary.AppendUvarint(p.packed, uint64(p.run))) }

// Unpack yields the first record and the length of each run. Damaged bytes yield
// wrong or fewer records, for verify to find.
func Unpack(packed []byte, counting Counting) iter.Seq2[*Record, int] {
	return func(yield func(*Record, int) bool) {
		var r Record
		// Every run but the first starts with the record that was not as expected.
		for differing := 0; ; differing = 1 {
			expected, size := binary.Uvarint(packed)
			count := differing + int(min(expected, math.MaxInt32))
			if count > 0 && !yield(&r, count) {
				return
			}
			if size <= 0 || size == len(packed) {
				return
			}
			counting.advance(&r, count)
			mask := packed[size]
			packed = packed[size+1:]
			for i := range r {
				if mask>>i&1 != 0 {
					difference, size := binary.Varint(packed)
					r[i] += difference
					packed = packed[max(size, 0):]
				}
			}
		}
	}
}

// Flags puts booleans into a field, from its lowest bit up.
func Flags(set ...bool) (bits int64) {
	for i, isSet := range set {
		if isSet {
			bits |= 1 << i
		}
	}
	return bits
}

// Flag returns the boolean that Flags has put at a position.
func Flag(bits int64, position int) bool { return bits>>position&1 != 0 }
