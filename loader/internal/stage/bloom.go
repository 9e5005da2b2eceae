package stage

import (
	"math/bits"
	"sync/atomic"

	"github.com/orderly/orderly/loader/internal/table"
)

// bloom is a Bloom filter of fixed size. Each key has all its bits in one word,
// so that of two goroutines adding the same key only one finds it new. An
// overfull filter only sends more rows the slower way.
type bloom []atomic.Uint64

const maxBloomWords = 2 << 20

// newBloom returns a filter for files of so many bytes. It allows a word for every 16 of those, which is about one
// for each key even if the files are compressed.
func newBloom(fileBytes int64) bloom {
	words := max(fileBytes/16, 1<<10)
	return make(bloom, min(1<<bits.Len64(uint64(words)), maxBloomWords))
}

// add reports whether a row's key was surely not added before.
func (b bloom) add(keys table.KeyReader, row table.Fields) bool {
	hash := keys.Hash(row)
	word := hash
	if keys.IsInteger() {
		// Numbers that follow each other get words that do. That is kind to the
		// cache, and as many as there are words are never mistaken for each other.
		n := uint64(keys.Ordinal(row))
		lap := n >> bits.TrailingZeros(uint(len(b))) // how often the numbers have gone round the filter
		word = n + (lap*0x9e3779b97f4a7c15)>>32
	}
	var mask uint64
	for i := range 6 {
		mask |= 1 << (hash >> (28 + 6*i) & 63)
	}
	word &= uint64(len(b) - 1) // the length is a power of two
	before := b[word].Or(mask)
	return before&mask != mask
}
