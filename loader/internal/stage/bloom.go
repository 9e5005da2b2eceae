package stage

import (
	"math/bits"
	"sync/atomic"
)

// bloom is a Bloom filter of fixed size. Each key has all its bits in one word,
// so that of two goroutines adding the same key only one finds it new. An
// overfull filter only has more keys ranked.
type bloom []atomic.Uint64

func newBloom(fileBytes int64) bloom {
	words := min(max(fileBytes/128, 1<<10), 1<<21) // from 16 KiB to 32 MiB, once rounded up
	return make(bloom, 1<<bits.Len64(uint64(words)))
}

// add reports whether the hash was surely not added before.
func (b bloom) add(hash uint64) bool {
	var mask uint64
	for i := range 6 {
		mask |= 1 << (hash >> (28 + 6*i) & 63)
	}
	return b[hash&uint64(len(b)-1)].Or(mask)&mask != mask
}
