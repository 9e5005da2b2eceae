package loader

import (
	"encoding/binary"
	"hash/maphash"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
)

var hashSeed = maphash.MakeSeed()

// keyReader reads the key out of encoded rows. Keys that PostgreSQL finds equal
// have equal hashes and equal ordinals.
type keyReader []keyField

type keyField struct {
	index int
	kind  config.Kind
}

func newKeyReader(cfg *config.Table) keyReader {
	keys := make(keyReader, len(cfg.Key))
	for i, name := range cfg.Key {
		index := cfg.Index(name)
		keys[i] = keyField{index, cfg.Columns[index].Type.Kind}
	}
	return keys
}

// numericHeader is the size of what precedes a numeric's digits. It holds the
// scale, in which 1.0 and 1.00 differ.
const numericHeader = 8

func (k keyReader) hash(row *decode.Row) (hash uint64) {
	for _, f := range k {
		value := row.Field(f.index)
		if f.kind == config.Numeric && value != nil {
			hash += uint64(binary.BigEndian.Uint32(value[2:])) * 0x9e3779b97f4a7c15 // weight and sign
			value = value[numericHeader:]
		}
		hash = hash*31 + maphash.Bytes(hashSeed, value)
	}
	return hash
}

// ordinal maps the key to a number that rises with it, as far as keys do rise:
// 1001, "#1001" and ("eu", 1001) are all 1001. Any function of the key would be
// correct, but spans of ordinals are stored, so this one must never change.
func (k keyReader) ordinal(row *decode.Row) (sum int64) {
	for _, f := range k {
		sum += ordinal(f.kind, row.Field(f.index))
	}
	return sum
}

func ordinal(kind config.Kind, value []byte) (n int64) {
	switch {
	case value == nil || kind == config.Boolean:
	case kind == config.Text:
		for _, c := range value {
			if '0' <= c && c <= '9' {
				n = n*10 + int64(c-'0')
			}
		}
	case kind == config.Numeric: // its whole part, in groups of four digits
		digits := value[numericHeader:]
		for i := range int(int16(binary.BigEndian.Uint16(value[2:]))) + 1 {
			if n *= 10000; 2*i < len(digits) {
				n += int64(binary.BigEndian.Uint16(digits[2*i:]))
			}
		}
	case len(value) == 4:
		n = int64(int32(binary.BigEndian.Uint32(value)))
	default: // 64 bits, or the first half of a uuid, which is a time in version 7
		n = int64(binary.BigEndian.Uint64(value))
	}
	return n
}
