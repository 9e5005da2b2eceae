package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

const oldDictionary = format.PlainDictionary //nolint:staticcheck // writers still use it

// offsetSize is the bytes of a value's offset, length or place in the dictionary.
const offsetSize = 4

// pageCost returns about how much memory parquet-go takes to decode a page. A
// few bytes can stand for billions of values, whatever the header says. Finding
// out takes no more memory than limit.
func pageCost(column *parquet.Column, header *format.PageHeader, body []byte, limit int64) (int64, error) {
	page := pageScan{column: column, data: body, cost: int64(len(body)), limit: limit}
	switch header.Type {
	case format.DictionaryPage:
		dictionary := header.DictionaryPageHeader.V
		if dictionary.Encoding != format.Plain && dictionary.Encoding != oldDictionary {
			return 0, errors.New("a dictionary is not plain")
		}
		page.values(format.Plain, int64(dictionary.NumValues))
		page.cost = max(page.cost, int64(dictionary.NumValues)*page.width()) + int64(dictionary.NumValues)*offsetSize
	case format.DataPage:
		v1 := &header.DataPageHeader.V
		count := int64(v1.NumValues)
		if most := column.MaxRepetitionLevel(); most > 0 {
			page.levels(page.prefixed(), v1.RepetitionLevelEncoding, most, count)
		}
		if most := column.MaxDefinitionLevel(); most > 0 {
			count = page.levels(page.prefixed(), v1.DefinitionLevelEncoding, most, count)
		}
		page.values(v1.Encoding, count)
	case format.DataPageV2:
		v2 := &header.DataPageHeaderV2.V
		count := int64(v2.NumValues)
		page.levels(page.next(int64(v2.RepetitionLevelsByteLength)), format.RLE, column.MaxRepetitionLevel(), count)
		page.levels(page.next(int64(v2.DefinitionLevelsByteLength)), format.RLE, column.MaxDefinitionLevel(), count)
		page.values(v2.Encoding, count-int64(v2.NumNulls))
	}
	if page.broken {
		return 0, errBadPage
	}
	return page.cost, nil
}

// pageScan steps through a page without decoding it.
type pageScan struct {
	column      *parquet.Column
	data        []byte
	cost, limit int64
	broken      bool
}

// next returns up to so many bytes. What is missing is left for parquet-go to report.
func (p *pageScan) next(size int64) []byte {
	size = min(max(size, 0), int64(len(p.data)))
	taken := p.data[:size]
	p.data = p.data[size:]
	return taken
}

// prefixed returns the next bytes that follow their length.
func (p *pageScan) prefixed() []byte {
	if length := p.next(4); len(length) == 4 {
		return p.next(int64(binary.LittleEndian.Uint32(length)))
	}
	return nil
}

// number returns the next varint, or a count beyond any limit if it is larger.
func (p *pageScan) number() int64 {
	n, size := binary.Uvarint(p.data)
	if size <= 0 {
		p.broken, p.data = true, nil
		return 0
	}
	p.data = p.data[size:]
	return int64(min(n, math.MaxUint32))
}

// levels adds a byte to the cost for each repetition or definition level. It returns at most how
// many of them are the greatest, which for definition levels is how many values are not null.
func (p *pageScan) levels(data []byte, encoding format.Encoding, greatest int, declared int64) int64 {
	if greatest == 0 {
		return declared
	}
	count, lesser := 8*int64(len(data)), int64(0)
	if encoding != format.BitPacked {
		count, lesser = p.runs(data, bits.Len(uint(greatest)), byte(greatest))
	}
	p.cost += max(count, declared)
	return min(count-lesser, declared)
}

// runs counts the values in Parquet's RLE/bit-packing hybrid. lesser counts those that are
// known to be below bound, which are the ones in RLE runs of a one-byte value.
func (p *pageScan) runs(data []byte, width int, bound byte) (count, lesser int64) {
	runs := pageScan{data: data}
	for len(runs.data) > 0 && count <= p.limit {
		header := runs.number()
		length := header >> 1
		isBitPacked := header&1 == 1
		switch {
		case length == 0:
		case isBitPacked: // its length counts groups of eight values
			count += 8 * length
			runs.next(int64(width) * length)
		default:
			count += length
			if repeated := runs.next(int64(width+7) / 8); len(repeated) == 1 && repeated[0] < bound {
				lesser += length
			}
		}
	}
	p.broken = p.broken || runs.broken
	return count, lesser
}

// width returns the bytes of one of the column's values, or of its offset if they vary.
func (p *pageScan) width() int64 {
	switch t := p.column.Type(); t.Kind() {
	case parquet.FixedLenByteArray:
		return int64(max(t.Length(), 0))
	case parquet.ByteArray:
		return offsetSize
	default:
		return int64(t.Length()+7) / 8 // it is given in bits
	}
}

// values counts the memory for the rest of the page, which claims so many values.
func (p *pageScan) values(encoding format.Encoding, declared int64) {
	if declared < 0 {
		p.broken = true
		return
	}
	t, width := p.column.Type(), p.width()
	switch encoding {
	case format.Plain:
		// parquet-go makes up for missing values with whatever was in its buffer. With nulls, declared is only a bound.
		if t.Kind() != parquet.Boolean && p.column.MaxDefinitionLevel() == 0 && int64(len(p.data)) < declared*width {
			p.broken = true
		}
		if t.Kind() == parquet.ByteArray {
			var count int64
			for ; len(p.data) > 0; count++ {
				p.prefixed()
			}
			p.cost += offsetSize * max(count, declared)
		}
	case oldDictionary, format.RLEDictionary:
		var count int64
		if first := p.next(1); len(first) == 1 {
			count, _ = p.runs(p.data, int(first[0]), 0)
		}
		p.cost += offsetSize * max(count, declared)
	case format.RLE:
		count, _ := p.runs(p.prefixed(), 1, 0)
		p.cost += max(count, declared)
		p.broken = p.broken || t.Kind() != parquet.Boolean
	case format.ByteStreamSplit:
		p.cost += max(int64(len(p.data)), declared*width)
	case format.DeltaBinaryPacked:
		count, _ := p.deltas()
		p.cost += max(count, declared) * width
	case format.DeltaByteArray:
		p.lengths() // of what each value shares with the one before
		fallthrough
	case format.DeltaLengthByteArray:
		p.lengths()
		p.cost += declared * width
	default:
		p.broken = true
	}
}
