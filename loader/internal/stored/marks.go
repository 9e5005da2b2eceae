package stored

import (
	"encoding/binary"
	"math"
)

// Mark is what a batch notes of each row that it reads, whether or not it
// sends the row's values.
type Mark struct {
	Digest Digest
	Line   int64
	// Run counts, with many rows per key, the rows next to each other that have
	// this one's key. It is zero if they are more than MaxRun.
	Run    uint16
	Sent   bool // its values are staged
	Repeat bool // the batch may have sent its key before
}

const (
	// MarkSize is how many bytes Append adds.
	MarkSize = digestSize + 8
	// MaxRun is the longest run that is counted.
	MaxRun = math.MaxUint16
)

// Append appends the mark.
func (m *Mark) Append(b []byte) []byte {
	return binary.BigEndian.AppendUint64(append(b, m.Digest[:]...), uint64(m.Line<<18|int64(m.Run)<<2|bit(m.Sent, 1)|bit(m.Repeat, 0)))
}

// ReadMark returns the mark that b starts with.
func ReadMark(b []byte) Mark {
	rest := int64(binary.BigEndian.Uint64(b[digestSize:]))
	return Mark{Digest: Digest(b), Line: rest >> 18, Run: uint16(rest >> 2), Sent: has(rest, 1), Repeat: has(rest, 0)}
}
