package table

import (
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/orderly/orderly/internal/config"
)

var hashSeed = maphash.MakeSeed()

// KeyReader reads the key out of rows. Keys that PostgreSQL finds equal
// have equal hashes and equal ordinals.
type KeyReader []keyField

type keyField struct {
	index int
	kind  config.Kind
}

// NewKeyReader returns a reader of rows that have the declared columns.
func NewKeyReader(cfg *config.Table) KeyReader {
	keys := make(KeyReader, len(cfg.Key))
	for i, name := range cfg.Key {
		index := cfg.Index(name)
		keys[i] = keyField{index, cfg.Columns[index].Type.Kind}
	}
	return keys
}

// numericHeader is the size of what precedes a numeric's digits. It includes the
// scale, in which 1.0 and 1.00 differ.
const numericHeader = 8

// Alone returns a reader of rows that have only the key.
func (k KeyReader) Alone() KeyReader {
	alone := slices.Clone(k)
	for i := range alone {
		alone[i].index = i
	}
	return alone
}

// Append appends the key's bytes, and reports whether none of them is null.
func (k KeyReader) Append(b Tuples, row Fields) (_ Tuples, whole bool) {
	whole = true
	for _, f := range k {
		value := row[f.index]
		b = b.Bytes(value)
		whole = whole && value != nil
	}
	return b, whole
}

// IsInteger reports whether the key is one integer, and so is its own ordinal.
func (k KeyReader) IsInteger() bool {
	return len(k) == 1 && (k[0].kind == config.Integer || k[0].kind == config.Bigint)
}

// Hash returns a hash of the row's key. It differs from one process to the next, so it must not be stored.
func (k KeyReader) Hash(row Fields) (hash uint64) {
	for _, f := range k {
		value := row[f.index]
		if f.kind == config.Numeric && value != nil {
			hash += uint64(binary.BigEndian.Uint32(value[2:])) * 0x9e3779b97f4a7c15 // weight and sign
			value = value[numericHeader:]
		}
		hash = hash*31 + maphash.Bytes(hashSeed, value)
	}
	return hash
}

// Ordinal maps the key to a number that rises with it, as far as keys do rise:
// 1001, "#1001" and ("eu", 1001) are all 1001. Any function of the key would be
// correct, but ranges of ordinals are stored, so this one must never change.
func (k KeyReader) Ordinal(row Fields) (sum int64) {
	for _, f := range k {
		sum += ordinal(f.kind, row[f.index])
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
		weight := int16(binary.BigEndian.Uint16(value[2:])) // the power of 10000 of its first group
		for i := range int(weight) + 1 {
			n *= 10000
			if 2*i < len(digits) { // trailing groups of zeros are left out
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
