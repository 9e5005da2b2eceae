package decode

import (
	"hash/maphash"
	"maps"
	"slices"
)

// ErasedOrders is what reading a file has shown of its erased orders. With many rows
// per key, one erased row erases all the rows that its file or delivery has for that key.
type ErasedOrders struct {
	erased map[string]bool // by key
	passed []uint64        // a hash of the key of the rows that were not erased
}

var orderSeed = maphash.MakeSeed()

// MustReread is called with the parts of one delivery, or with one file, once they are read.
// It reports whether they gave a row of an order that then turned out to be
// erased. If so they have to be read again, and will then give that row as erased.
func MustReread(parts []*ErasedOrders) (again bool) {
	erased := map[string]bool{}
	hashes := map[uint64]bool{}
	for _, part := range parts {
		for key := range part.erased {
			erased[key] = true
			hashes[maphash.String(orderSeed, key)] = true
		}
	}
	passedErased := func(part *ErasedOrders) bool {
		return slices.ContainsFunc(part.passed, func(hash uint64) bool { return hashes[hash] })
	}
	again = len(hashes) > 0 && slices.ContainsFunc(parts, passedErased)
	for _, part := range parts {
		*part = ErasedOrders{}
		if again {
			part.erased = maps.Clone(erased)
		}
	}
	return again
}

// followOrder marks a row as erased if an earlier row of its order was, and notes the order for MustReread.
func (e *eraser) followOrder(columns []column, row *Row) {
	e.key = e.key[:0]
	for i := range columns {
		if !columns[i].isKey {
			continue
		}
		if row.Field(i) == nil {
			return
		}
		e.key = append(e.key, row.whole(i)...)
	}
	switch o := e.orders; {
	case o.erased[string(e.key)]:
		row.Erased = true
	case row.Erased && o.erased == nil:
		o.erased = map[string]bool{string(e.key): true}
	case row.Erased:
		o.erased[string(e.key)] = true
	default:
		if hash := maphash.Bytes(orderSeed, e.key); len(o.passed) == 0 || o.passed[len(o.passed)-1] != hash {
			o.passed = append(o.passed, hash)
		}
	}
}
