package stage

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/runs"
	"github.com/orderly/orderly/loader/internal/table"
)

// RowHash is what a batch notes of each row that it reads, whether or not it sends the row's values.
type RowHash struct {
	Digest index.Digest
	Inputs index.Digest // as in index.Digests, of a row that is sent
	Line   int64
	Rows   int32 // as index.Row.Size
	// Siblings counts, with many rows per key, the rows next to each other that have
	// this one's key. It is zero if that is not known.
	Siblings uint16

	Sent    bool // its values are staged
	Repeat  bool // the batch may have sent its key before
	Dropped bool // a drop rule hides it, and Digest says so
	Warned  bool // some other rule has, or may have, something to say of it

	nth uint32 // with `each`, counts the rows of the file from 1
}

// id tells the row from the others of its file, as table.Names.Nth does.
func (h *RowHash) id() int64 { return cmp.Or(int64(h.nth), h.Line) }

// A packed hash is its digest, and a varint that has these bits below the step from the last line.
// That is all for most, which so take 17 bytes.
const (
	sentBit = iota
	repeatBit
	hasInputsBit
	hasMoreBit
	flagBits
)

func (d *FileDay) pack(b []byte, h *RowHash) []byte {
	hasInputs := h.Sent && h.Inputs != index.Digest{}
	isOfSeveralRows := h.Rows != 1 || h.Siblings != 0 || h.nth != 0
	hasMore := isOfSeveralRows || h.Dropped || h.Warned
	b = append(b, h.Digest[:]...)
	b = binary.AppendVarint(b, (h.Line-d.lastLine)<<flagBits|runs.Flags(h.Sent, h.Repeat, hasInputs, hasMore))
	d.lastLine = h.Line
	if hasInputs {
		b = append(b, h.Inputs[:]...)
	}
	if hasMore {
		b = binary.AppendVarint(b, int64(h.Rows)<<2|runs.Flags(h.Dropped, h.Warned))
		b = binary.AppendVarint(b, int64(h.Siblings))
		b = binary.AppendVarint(b, int64(h.nth))
	}
	return b
}

// unpack replaces h, which is the hash before, with the one that b starts with. It returns the rest of b.
func (h *RowHash) unpack(b []byte) []byte {
	next := func() int64 {
		n, size := binary.Varint(b)
		b = b[size:]
		return n
	}
	*h = RowHash{Digest: index.Digest(b), Line: h.Line, Rows: 1}
	b = b[len(h.Digest):]
	bits := next()
	h.Line += bits >> flagBits
	h.Sent, h.Repeat = runs.Flag(bits, sentBit), runs.Flag(bits, repeatBit)
	if runs.Flag(bits, hasInputsBit) {
		h.Inputs = index.Digest(b)
		b = b[len(h.Inputs):]
	}
	if runs.Flag(bits, hasMoreBit) {
		rows := next()
		h.Rows = int32(rows >> 2)
		h.Dropped, h.Warned = runs.Flag(rows, 0), runs.Flag(rows, 1)
		h.Siblings = uint16(next())
		h.nth = uint32(next())
	}
	return b
}

// Add adds a hash, for a caller that stages rows without Copy. The hashes of one line must follow each other.
func (d *FileDay) Add(h RowHash) {
	if d.pieces == nil {
		d.pieces = make([][]byte, 1)
	}
	d.pieces[0] = d.pack(d.pieces[0], &h)
}

// FetchHashes fetches what the temp table has of the files' hashes on a day.
func (o *Output) FetchHashes(ctx context.Context, date calendar.Day, files []*File) error {
	isSpilt := func(piece []byte) bool { return piece == nil }
	if !slices.ContainsFunc(files, func(f *File) bool { return slices.ContainsFunc(f.Days[date].pieces, isSpilt) }) {
		return nil
	}
	return o.Table.Query(ctx, "read hashes", func(f table.Fields) {
		o.Files[f.Int8(0)].Days[date].pieces[f.Int4(1)] = bytes.Clone(f[2])
	}, date)
}

// Hashes yields the hashes of the rows that a file is to have stored on a day. FetchHashes must come first. It
// frees them as it goes, so it can be used only once. Each is valid until the next.
func (o *Output) Hashes(f *File, date calendar.Day) iter.Seq[*RowHash] {
	return func(yield func(*RowHash) bool) {
		var h RowHash
		var record recordHash
		pieces := f.Days[date].pieces
		for i, piece := range pieces {
			pieces[i] = nil
			for len(piece) > 0 {
				piece = h.unpack(piece)
				startsRecord := o.Table.Each && h.Line != record.line
				if startsRecord && !record.end(f, h.Line, yield) {
					return
				}
				switch loads := f.applyRules(&h); {
				case !loads:
					record.isPartial = true
				case o.Table.Each:
					record.add(&h)
				case !yield(&h):
					return
				}
			}
		}
		record.end(f, 0, yield)
	}
}

// applyRules brings a hash in line with what Check found, and reports whether its row is to be stored.
func (f *File) applyRules(h *RowHash) bool {
	if !h.Sent {
		return true
	}
	if f.dropped.Has(h.id()) {
		h.Digest = h.Digest.Dropped()
		h.Dropped = true
	}
	h.Warned = h.Warned || f.warned.Has(h.id())
	return !f.refused.Has(h.id())
}

// recordHash adds up the rows of one record, into a hash for those that are dropped and one for the others.
type recordHash struct {
	line          int64
	isPartial     bool // some of its rows are not stored
	good, dropped recordPart
}

// recordPart is the rows of a record that are alike in being dropped.
type recordPart struct {
	RowHash
	sum index.Sum
	// orders counts each row as its share of an order. It is infinite if some row's Siblings is
	// not known, and the record's Siblings then comes out as zero too.
	orders float64
}

func (r *recordHash) add(h *RowHash) {
	part := &r.good
	if h.Dropped {
		part = &r.dropped
	}
	part.sum.Add(&h.Digest)
	part.orders += float64(h.Rows) / float64(h.Siblings)
	part.RowHash = RowHash{
		Line: h.Line, Rows: part.Rows + h.Rows, Sent: h.Sent, Dropped: h.Dropped,
		Repeat: part.Repeat || h.Repeat, Warned: part.Warned || h.Warned,
	}
}

// end yields the record's hashes, and begins the next. Siblings is known only for one that is stored in one piece.
func (r *recordHash) end(f *File, next int64, yield func(*RowHash) bool) bool {
	isPartlyDropped := r.good.Rows > 0 && r.dropped.Rows > 0
	isWhole := !r.isPartial && !f.splitsRecords && !isPartlyDropped
	for _, part := range [...]*recordPart{&r.good, &r.dropped} {
		if part.Rows == 0 {
			continue
		}
		part.Digest = part.sum.Digest()
		if isWhole {
			part.Siblings = uint16(math.Round(float64(part.Rows) / part.orders))
		}
		if !yield(&part.RowHash) {
			return false
		}
	}
	*r = recordHash{line: next}
	return true
}
