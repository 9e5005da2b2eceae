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

// The most that a filter takes, for a batch and for a whole first sweep.
const (
	batchBloomBytes = 16 << 20
	sweepBloomBytes = 32 << 20
)

func newBloom(fileBytes, mostBytes int64) bloom {
	// A word for each key is plenty. While that is cheap, the files are taken to be compressed.
	words := max(fileBytes/128, min(fileBytes/16, batchBloomBytes/8-1), 1<<10)
	return make(bloom, min(1<<bits.Len64(uint64(words)), mostBytes/8))
}

// add reports whether a row's key was surely not added before.
func (b bloom) add(keys table.KeyReader, row table.Fields) bool {
	hash := keys.Hash(row)
	word := hash
	if keys.IsInteger() {
		// Numbers that follow each other get words that do. That is kind to the
		// cache, and as many as there are words are never mistaken for each other.
		n := uint64(keys.Ordinal(row))
		word = n + (n>>bits.TrailingZeros(uint(len(b))))*0x9e3779b97f4a7c15>>32
	}
	var mask uint64
	for i := range 6 {
		mask |= 1 << (hash >> (28 + 6*i) & 63)
	}
	return b[word&uint64(len(b)-1)].Or(mask)&mask != mask
}

// seenKeys are the keys that have been sent. A table without a key has neither
// filter, and a first sweep of one batch needs only its own.
type seenKeys struct{ inBatch, inSweep bloom }

// add reports whether the batch, and whether the first sweep, may have sent a row's key before.
func (s seenKeys) add(keys table.KeyReader, row table.Fields) (inBatch, inSweep bool) {
	inSweep = s.inSweep != nil && !s.inSweep.add(keys, row)
	if s.inBatch == nil {
		return inSweep, inSweep
	}
	inBatch = !s.inBatch.add(keys, row)
	return inBatch, inBatch || inSweep
}
