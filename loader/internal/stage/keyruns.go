package stage

import (
	"bytes"
	"math"

	"github.com/orderly/orderly/loader/internal/table"
)

const (
	// pieceBytes is how many bytes of hashes go into one value: few enough that it is not toasted.
	pieceBytes = 1850
	// maxHashBytes is how many bytes of a batch's hashes stay in memory. The rest go to a temp table.
	maxHashBytes = 36 << 20
	// hugeBatch is a size of files whose hashes would mostly go there anyway. Such a batch needs its memory for other things.
	hugeBatch = 256 << 20
)

// keyRun is rows next to each other that have the same key and, with `each`,
// the same line. With one row per key, each row is a run.
type keyRun struct {
	key, nextKey table.Tuples
	line         int64
	sent         bool          // some row of the run was sent
	repeat       bool          // the batch may have sent the key before the run
	tooLong      bool          // it has more rows than RowHash.Siblings can count
	waiting      []waitingHash // until the run ends, when their Siblings is known

	lastHashed int64 // the last line that left a hash, in this run or an earlier one
}

type waitingHash struct {
	RowHash
	day *writerDay
}

// enterRun begins the hash of a row, and a new run unless the row goes on with the last.
func (w *writer) enterRun(row *row) {
	w.hash = RowHash{Line: row.line, Rows: 1, nth: w.hash.nth}
	if w.Table.Each {
		w.hash.nth++
	}
	run := &w.run
	if !w.Table.Many {
		run.sent = false
		return
	}
	run.nextKey, _ = w.keys.Append(run.nextKey[:0], w.fields)
	sameRecord := !w.file.Each || row.line == run.line
	if sameRecord && bytes.Equal(run.nextKey, run.key) {
		return
	}
	w.endRun()
	run.key, run.nextKey = run.nextKey, run.key
	run.line = row.line
	run.sent = false
	run.tooLong = false
}

// noteSent notes that the values of the row at hand are sent, and whether its key may have been sent before.
func (w *writer) noteSent(day *writerDay) {
	if !w.run.sent {
		w.run.sent = true
		w.run.repeat = w.seen != nil && !w.seen.add(w.keys, w.fields)
	}
	w.hash.Sent = true
	w.hash.Repeat = w.run.repeat
	day.Sent++
}

// addHash ends the row at hand.
func (w *writer) addHash(day *writerDay) {
	w.run.lastHashed = w.hash.Line
	if !w.Table.Many {
		w.appendHash(day, &w.hash)
		return
	}
	if len(w.run.waiting) == math.MaxUint16 {
		w.run.tooLong = true
		w.endRun()
	}
	w.run.waiting = append(w.run.waiting, waitingHash{w.hash, day})
}

func (w *writer) endRun() {
	for i := range w.run.waiting {
		waiting := &w.run.waiting[i]
		if !w.run.tooLong {
			waiting.Siblings = uint16(len(w.run.waiting))
		}
		w.appendHash(waiting.day, &waiting.RowHash)
	}
	w.run.waiting = w.run.waiting[:0]
}

func (w *writer) appendHash(day *writerDay, hash *RowHash) {
	day.hashes = day.pack(day.hashes, hash)
	if len(day.hashes) >= pieceBytes {
		w.endPiece(day)
	}
}

// endPiece keeps the day's piece of hashes in memory while there is room, and else sends it to the temp table.
func (w *writer) endPiece(day *writerDay) {
	switch {
	case len(day.hashes) == 0:
	case w.hashBytes.Add(int64(len(day.hashes))) <= maxHashBytes:
		day.pieces = append(day.pieces, bytes.Clone(day.hashes))
	default:
		piece := int32(len(day.pieces))
		rows := w.begin(target{relation: intoHashes})
		w.end(rows.Row(4).Day(day.date).Int8(w.file.ID).Int4(piece).Bytes(day.hashes))
		day.pieces = append(day.pieces, nil)
	}
	day.hashes = day.hashes[:0]
}
