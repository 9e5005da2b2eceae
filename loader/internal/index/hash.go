package index

import (
	"encoding/binary"
	"math/bits"
)

// HashTable finds the number of a row by a hash of its digest or its origin.
// It does not grow, and never has more than the capacity that it was made with.
type HashTable []Slot

// Slot is a place in a hash table.
type Slot struct {
	tag    uint32 // from the hash; zero while the slot is free
	Number int32
}

// Taken reports whether the slot has a row.
func (s *Slot) Taken() bool { return s.tag != 0 }

// Put gives the slot that Find returned for the hash a row.
func (s *Slot) Put(hash uint64, number int32) { *s = Slot{TagOf(hash), number} }

// TagOf returns the part of a hash that a slot keeps, which is never zero.
func TagOf(hash uint64) uint32 { return max(uint32(hash), 1) }

// Reset returns an empty table for so many rows, in the memory of h if that will do.
func (h HashTable) Reset(capacity int) HashTable {
	size := capacity + capacity/3 + 1
	if cap(h) < size {
		return make(HashTable, size)
	}
	clear(h[:size])
	return h[:size]
}

// Find returns the slot that has a row with the hash, or else the free one that such a row would take.
// matches confirms that a row is the one sought. If it is nil, one in some billions of other rows may pass for that.
func (h HashTable) Find(hash uint64, matches func(number int32) bool) *Slot {
	tag := TagOf(hash)
	first, _ := bits.Mul64(hash, uint64(len(h))) // scales the hash to the size without a division
	for i := first; ; i++ {
		if i == uint64(len(h)) {
			i = 0
		}
		slot := &h[i]
		if !slot.Taken() {
			return slot
		}
		if slot.tag == tag && (matches == nil || matches(slot.Number)) {
			return slot
		}
	}
}

// Hash returns the part of the digest by which a HashTable finds its row.
func (d *Digest) Hash() uint64 { return binary.LittleEndian.Uint64(d[:]) }

// Finder finds the rows of a day by their origins.
type Finder struct {
	day   *Day
	slots HashTable
}

// Reset makes the finder look among the rows of the given day.
func (f *Finder) Reset(day *Day) {
	f.day = day
	f.slots = f.slots.Reset(len(day.Rows))
	for i := range day.Rows {
		if row := &day.Rows[i]; row.Size > 0 {
			origin := day.Origin(row)
			f.find(origin, row.Dropped).Put(origin.hash(), int32(i))
		}
	}
}

// Number returns the number of the row with the origin, or NoNumber.
func (f *Finder) Number(origin Place, dropped bool) int32 {
	if slot := f.find(origin, dropped); slot.Taken() {
		return slot.Number
	}
	return NoNumber
}

func (f *Finder) find(origin Place, dropped bool) *Slot {
	return f.slots.Find(origin.hash(), func(number int32) bool {
		row := &f.day.Rows[number]
		return f.day.Origin(row) == origin && row.Dropped == dropped
	})
}

func (p Place) hash() uint64 {
	high, low := bits.Mul64(uint64(p.File)<<32^uint64(p.Line), 0x9e3779b97f4a7c15)
	return low ^ high
}
