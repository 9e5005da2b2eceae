package parquet

import (
	"github.com/parquet-go/parquet-go"
)

// deltas steps over a list of numbers in the encoding DELTA_BINARY_PACKED, and
// returns their count and their bytes.
func (p *pageScan) deltas() (count int64, packed []byte) {
	if len(p.data) == 0 {
		return 0, nil
	}
	start := p.data
	blockSize := p.number()
	miniblocks := p.number() // in each block
	count = p.number()
	p.number() // the first value
	if miniblocks == 0 || blockSize < miniblocks {
		p.broken = true
		return 0, nil
	}
	for left := count - 1; left > 0 && len(p.data) > 0; {
		p.number() // the block's least difference
		for _, width := range p.next(miniblocks) {
			if left > 0 {
				p.next(blockSize / miniblocks * int64(width) / 8)
				left -= blockSize / miniblocks
			}
		}
	}
	return count, start[:len(start)-len(p.data)]
}

// lengths counts the memory for a list of lengths, and for the bytes that they add up to.
func (p *pageScan) lengths() {
	count, packed := p.deltas()
	p.cost += 2 * offsetSize * count
	if p.cost > p.limit || p.broken || count == 0 {
		return
	}
	lengths, err := parquet.DeltaBinaryPacked.DecodeInt32(nil, packed)
	for _, length := range lengths {
		p.cost += int64(uint32(length))
	}
	p.broken = err != nil
}
