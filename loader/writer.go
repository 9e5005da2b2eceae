package loader

import (
	"context"
	"encoding/binary"
	"encoding/json"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
)

// recordBytes bounds the text of a file's unreadable rows that is staged. The
// caller reads the file again for any more that it wants.
const recordBytes = 1 << 20

// stagedFile is what was learnt of a file while it was copied.
type stagedFile struct {
	rows int64
	days map[calendar.Day]*stagedDay // of the readable rows
}

type stagedDay struct {
	rows    int64
	fresh   int64 // those of them copied straight into their month
	keys    span
	month   part
	isFresh bool // whether that month is built in private
}

// chunk is whole rows in COPY's binary form, by where they go.
type chunk map[part]*[]byte

// writer turns the rows of one file into chunks.
type writer struct {
	stagedFile
	id      int64
	columns int
	keys    keyReader
	first   *firstSweep
	fresh   *freshMonths

	out    chan chunk
	weight int64 // its share of aheadBytes
	chunk  chunk
	bytes  int

	// Rows come in runs, so the last day and destination are kept at hand.
	day      calendar.Day
	dayRows  *stagedDay
	part     part
	partRows *[]byte

	many        bool
	lastNewKey  uint64 // the hash of the last key that was new
	recordsKept int
}

func (s *Stage) newWriter(source Source, fresh *freshMonths) *writer {
	t := s.table
	return &writer{
		stagedFile: stagedFile{days: map[calendar.Day]*stagedDay{}},
		id:         source.ID, columns: len(t.cfg.Columns), keys: newKeyReader(t.cfg), first: t.first, fresh: fresh,
		out:    make(chan chunk, copyBytes/chunkBytes),
		weight: min(4*source.Size+chunkBytes/2, aheadBytes/4),
		chunk:  chunk{}, many: t.cfg.ManyRowsPerKey,
	}
}

func (w *writer) run(ctx context.Context, source Source) error {
	defer close(w.out)
	source.Read(ctx, func(row *decode.Row) error {
		if err := w.write(row); err != nil || w.bytes < chunkBytes {
			return err
		}
		return w.flush(ctx)
	})
	return w.flush(ctx)
}

func (w *writer) flush(ctx context.Context) error {
	select {
	case w.out <- w.chunk:
		w.chunk, w.bytes, w.partRows = chunk{}, 0, nil
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writer) write(row *decode.Row) error {
	w.rows++
	ordinal := w.keys.ordinal(row)
	isNew := w.first != nil && w.isNew(row)
	if len(row.Faults) > 0 {
		return w.writeUnreadable(row, ordinal)
	}

	day := w.dayOf(row)
	day.rows++
	day.keys.add(ordinal)
	if isNew && day.isFresh {
		day.fresh++
		w.end(w.begin(day.month, row, 0))
		return nil
	}
	w.end(appendInt64(w.begin(stagePart, row, 1), ordinal))
	return nil
}

// isNew reports whether the row surely has no rival among those read so far.
func (w *writer) isNew(row *decode.Row) bool {
	if w.first.seen == nil {
		return true
	}
	hash := w.keys.hash(row)
	if w.many && hash == w.lastNewKey {
		return true // the next row of the same order
	}
	if !w.first.seen.add(hash) {
		return false
	}
	w.lastNewKey = hash
	return true
}

func (w *writer) dayOf(row *decode.Row) *stagedDay {
	if w.dayRows == nil || row.Day != w.day {
		w.day, w.dayRows = row.Day, w.days[row.Day]
		if w.dayRows == nil {
			start := row.Day.Month()
			w.dayRows = &stagedDay{keys: noKeys, month: part(start), isFresh: w.first != nil && w.fresh.has(start)}
			w.days[row.Day] = w.dayRows
		}
	}
	return w.dayRows
}

// fault is a column's problem, as staged in the flags table.
type fault struct{ Column, Message string }

func (w *writer) writeUnreadable(row *decode.Row, ordinal int64) error {
	kind := "blank"
	faults := make([]fault, len(row.Faults))
	for i, f := range row.Faults {
		faults[i] = fault{f.Column, pg.Storable(f.Message)}
		if !f.Blank {
			kind = "unreadable"
		}
	}
	if row.Ragged {
		kind = "ragged"
	}
	faultsJSON, err := json.Marshal(faults)
	if err != nil {
		return err
	}
	var record []byte
	if w.recordsKept < recordBytes {
		record = row.Record()
		w.recordsKept += len(record)
	}
	b := appendInt64(w.begin(flagsPart, row, 4), ordinal)
	b = append(binary.BigEndian.AppendUint32(b, uint32(len(kind))), kind...)
	w.end(appendJSONB(appendJSONB(b, faultsJSON), record))
	return nil
}

// begin appends the row's declared and system columns to those bound for p.
// The caller appends the extra fields, and passes the result to end.
func (w *writer) begin(p part, row *decode.Row, extra int) []byte {
	if w.partRows == nil || p != w.part {
		if w.chunk[p] == nil {
			w.chunk[p] = new([]byte)
			if len(w.chunk) == 1 && w.rows > 256 { // a long file, which most likely goes on in one place
				*w.chunk[p] = make([]byte, 0, chunkBytes+chunkBytes/16)
			}
		}
		w.part, w.partRows = p, w.chunk[p]
	}
	b := binary.BigEndian.AppendUint16(*w.partRows, uint16(w.columns+3+extra))
	b = append(b, row.Data...)
	if row.HasDay {
		b = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(b, 4), uint32(row.Day))
	} else {
		b = appendNull(b)
	}
	return appendInt64(appendInt64(b, w.id), row.Line)
}

func (w *writer) end(b []byte) {
	w.bytes += len(b) - len(*w.partRows)
	*w.partRows = b
}

func appendNull(b []byte) []byte { return append(b, 0xff, 0xff, 0xff, 0xff) }

func appendInt64(b []byte, value int64) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(b, 8), uint64(value))
}

func appendJSONB(b, text []byte) []byte {
	if text == nil {
		return appendNull(b)
	}
	const version = 1
	return append(append(binary.BigEndian.AppendUint32(b, uint32(1+len(text))), version), text...)
}
