package stored

import (
	"encoding/binary"
	"iter"

	"github.com/orderly/orderly/loader/internal/table"
)

// A record is packed as how it differs from what was expected: the record
// before it, with one added to each of its counting fields that is not zero.
// Each entry is the number of records that were as expected, then a byte with
// a bit for each field of the next one that was not, then those differences.
// All numbers are varints.
type record [6]int64

// counting names the two fields that tend to count up.
type counting [2]int

func (c *counting) advance(r *record) {
	if r[c[0]] != 0 {
		r[c[0]]++
	}
	if r[c[1]] != 0 {
		r[c[1]]++
	}
}

type packer struct {
	counting *counting
	expected record
	run      uint64
	packed   []byte
}

func (p *packer) add(r *record) {
	if e := &p.expected; r[0] == e[0] && r[1] == e[1] && r[2] == e[2] && r[3] == e[3] && r[4] == e[4] && r[5] == e[5] { // == would call memequal
		p.run++
	} else {
		p.packed = append(binary.AppendUvarint(p.packed, p.run), 0)
		mask := len(p.packed) - 1
		for i := range r {
			if r[i] != p.expected[i] {
				p.packed[mask] |= 1 << i
				p.packed = binary.AppendVarint(p.packed, r[i]-p.expected[i])
			}
		}
		p.run, p.expected = 0, *r
	}
	p.counting.advance(&p.expected)
}

func (p *packer) finish() []byte { return binary.AppendUvarint(p.packed, p.run) }

// unpack yields at most limit records. Damaged bytes yield wrong or fewer
// records, for verify to find.
func unpack(packed []byte, c *counting, limit int) iter.Seq2[int, *record] {
	return func(yield func(int, *record) bool) {
		var r record
		n := 0
		emit := func() bool {
			more := n < limit && yield(n, &r)
			n++
			c.advance(&r)
			return more
		}
		for {
			run, size := binary.Uvarint(packed)
			for ; run > 0; run-- {
				if !emit() {
					return
				}
			}
			if size <= 0 || size == len(packed) {
				return
			}
			mask := packed[size]
			packed = packed[size+1:]
			for i := range r {
				if mask>>i&1 != 0 {
					difference, size := binary.Varint(packed)
					r[i], packed = r[i]+difference, packed[max(size, 0):]
				}
			}
			if !emit() {
				return
			}
		}
	}
}

var (
	rowCounting   = &counting{2, 4}
	notesCounting = &counting{3, 4}
)

// The first field of a row has Where in its two lowest bits, and then these.
const (
	droppedBit  = 2
	passedBit   = 3
	replacedBit = 4
)

func packRows(prefix []byte, rows []Row) []byte {
	p := packer{counting: rowCounting, packed: prefix}
	for i := range rows {
		r := &rows[i]
		flags := int64(r.Where) | bit(r.Dropped, droppedBit) | bit(r.Passed, passedBit) | bit(r.Replaced, replacedBit)
		p.add(&record{flags, r.Label.File, r.Label.Line, r.Top.File, r.Top.Line, int64(r.Siblings)})
	}
	return p.finish()
}

func unpackRows(rows []Row, packed []byte, limit int) []Row {
	for _, r := range unpack(packed, rowCounting, limit) {
		rows = append(rows, Row{})
		row := &rows[len(rows)-1]
		row.Where, row.Dropped, row.Passed, row.Replaced = Where(r[0]&3), has(r[0], droppedBit), has(r[0], passedBit), has(r[0], replacedBit)
		row.Label, row.Top, row.Siblings = Place{r[1], r[2]}, Place{r[3], r[4]}, uint16(r[5])
	}
	return rows
}

func packNotes(rows []Row) []byte {
	p := packer{counting: notesCounting}
	for i := range rows {
		n := &rows[i].Notes
		flags := bit(n.Refresh, 0) | bit(n.Reheld, 1) | bit(n.Ranked, 2) | bit(n.KeyShows, 3) | int64(n.WinsAmong)<<4
		p.add(&record{flags, int64(n.Offers), n.Winner.File, n.Winner.Line, int64(n.TID), int64(n.Offerer)})
	}
	return p.finish()
}

func unpackNotes(rows []Row, packed []byte) {
	for i, r := range unpack(packed, notesCounting, len(rows)) {
		rows[i].Notes = Notes{
			Refresh: has(r[0], 0), Reheld: has(r[0], 1), Ranked: has(r[0], 2), KeyShows: has(r[0], 3), WinsAmong: uint16(r[0] >> 4),
			Offers: int32(r[1]), Offerer: int32(r[5]), Winner: Place{r[2], r[3]}, TID: table.TID(r[4]),
		}
	}
}

func bit(set bool, position int) int64 {
	if set {
		return 1 << position
	}
	return 0
}

func has(bits int64, position int) bool { return bits>>position&1 != 0 }
