package stage

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/partition"
	"github.com/orderly/orderly/loader/internal/table"
)

// chunk is whole rows, by where they go.
type chunk struct {
	rows                       map[target]*table.Tuples
	hasOldMonths, hasNewMonths bool     // among its good rows; a new month is one that may be fresh
	sample                     []uint64 // from the digests of one in so many of those
}

// layout is what the writers of a batch share.
type layout struct {
	*Output
	width     int // of a row, with the columns that only the rules read
	keys      table.KeyReader
	digester  *index.Digester
	seen      bloom
	hashBytes *atomic.Int64 // bytes
}

// writer turns the rows of one file into chunks.
type writer struct {
	*layout
	file       *File
	digester   *index.Digester
	guesser    *guesser    // nil if it sends every row that it is given
	recognizer *recognizer // nil unless the table computes columns late

	out   *queue
	chunk chunk
	bytes int

	// Rows come in runs, so the last day and target are kept at hand.
	days   map[calendar.Day]*writerDay
	day    *writerDay
	target target
	tuples *table.Tuples

	fields table.Fields // of the row at hand
	hash   RowHash      // likewise
	run    keyRun
}

type writerDay struct {
	*FileDay
	date, month calendar.Day
	isOld       bool   // its month cannot be a fresh one
	hashes      []byte // the piece that is being filled
}

func (c *copier) newWriters(ctx context.Context, sources []Source) []*writer {
	cfg := c.Table.Config
	shared := &layout{
		Output:    c.Output,
		width:     len(cfg.Staged()),
		keys:      table.NewKeyReader(cfg),
		digester:  index.NewDigester(cfg),
		seen:      c.seen,
		hashBytes: &c.hashBytes,
	}
	writers := make([]*writer, len(sources))
	guessers := c.known.guessers(ctx, sources)
	for i, source := range sources {
		w := &writer{
			layout:   shared,
			file:     newFile(cfg, source),
			digester: shared.digester.Clone(),
			guesser:  guessers[i],
			fields:   make(table.Fields, len(cfg.Columns)),
			days:     map[calendar.Day]*writerDay{},
		}
		if c.Table.ComputesLate && c.known != nil {
			w.recognizer = &recognizer{prefix: c.known.prefix, digester: shared.digester.Clone(), fields: make(table.Fields, len(cfg.Columns))}
			// The guess is made before the late columns are computed. But a cleared file
			// has every row computed anew, in case a function has changed.
			if !source.Cleared {
				w.recognizer.guesser = w.guesser
				w.guesser = nil
			}
		}
		writers[i] = w
	}
	return writers
}

func newFile(cfg *config.Table, source Source) *File {
	file := &File{
		File: &index.File{
			ID:       source.ID,
			Path:     source.Path,
			Delivery: source.Delivery,
			Per:      index.PerOf(cfg, source.Path),
			Rank:     source.Rank,
			Former:   source.Former,
			Source:   index.SourceOf(cfg, source.Path),
		},
		Origin:  source.ID,
		Cleared: source.Cleared,
		Written: source.Written,
		Days:    map[calendar.Day]*FileDay{},
	}
	if file.Replaces == config.ReplacesTable { // a snapshot counts even if it has no rows
		file.Days[table.NoDay] = NewFileDay()
	}
	return file
}

func (w *writer) readAll(ctx context.Context, source Source) error {
	defer close(w.out.chunks)
	write := func(r *row) error {
		w.write(r)
		if w.bytes < chunkBytes {
			return nil
		}
		return w.flush(ctx)
	}
	wait := func() {}
	if source.Size > decode.FetchedWhole { // smaller files are read several at a time
		relay := newRelay(write)
		write = relay.pass
		wait = relay.close
	}
	var recognize decode.Recognize
	if w.recognizer != nil {
		recognize = w.recognizer.recognize
	}
	var maker rowMaker
	var next row
	decoding, release := w.out.decoding(ctx)
	defer release()
	source.Read(decoding, recognize, func(decoded *decode.Row) error {
		if decoded.Line > index.MaxLine {
			return &decode.Rejection{Path: source.Path, Reason: fmt.Sprintf("it has more than the limit of %d lines: split it", int64(index.MaxLine))}
		}
		if err := maker.fill(&next, decoded); err != nil {
			return err
		}
		return write(&next)
	})
	wait()
	w.endRun()
	for _, day := range w.days {
		w.endPiece(day)
	}
	return w.flush(ctx)
}

func (w *writer) flush(ctx context.Context) error {
	full := w.chunk
	w.chunk = chunk{}
	w.bytes = 0
	w.tuples = nil
	return w.out.put(ctx, full)
}

func (w *writer) write(row *row) {
	isEmptyArray := row.problem != nil && row.problem.kind == empty
	if isEmptyArray && len(w.keys) == 0 { // it has no key to compete for
		return
	}
	if !isEmptyArray {
		w.file.Rows++
	}
	w.fields.Split(row.data)
	w.enterRun(row)
	if row.problem != nil {
		w.writeUnreadable(row)
		w.sumRetired(row.problem.whole)
		return
	}
	day := w.dayOf(row)
	hash := &w.hash
	day.Rows++
	if row.Stored {
		hash.Digest = row.Digest
	} else {
		hash.Digest = w.digester.Of(w.fields)
		hash.Inputs = row.Digest // of a row that was not recognized, the decoder gives that of its inputs
	}
	w.file.Sum.Add(&hash.Digest)
	if !row.Stored && !w.guesser.leavesOut(day.date, &hash.Digest) {
		w.writeGood(day, row)
	}
	w.addHash(day)
}

// sumRetired keeps a file's sum the same when its months retire, so that it is still known once it has moved.
func (w *writer) sumRetired(whole []byte) {
	if whole == nil {
		return
	}
	w.fields.Split(whole)
	digest := w.digester.Of(w.fields)
	w.file.Sum.Add(&digest)
}

func (w *writer) writeGood(day *writerDay, row *row) {
	w.noteSent(day)
	ordinal := w.keys.Ordinal(w.fields)
	day.Keys = day.Keys.Union(partition.KeyRange{Low: ordinal, High: ordinal})
	if hash := w.hash.Digest.Hash(); hash%sampled == 0 {
		w.chunk.sample = append(w.chunk.sample, hash)
	}
	w.chunk.hasOldMonths = w.chunk.hasOldMonths || day.isOld
	w.chunk.hasNewMonths = w.chunk.hasNewMonths || !day.isOld
	goesIntoFreshMonth := !day.isOld && !w.hash.Repeat && !w.Fresh.mixed.Load()
	if goesIntoFreshMonth {
		w.end(w.beginRow(target{intoFreshMonth, day.month}, row, 0))
	} else {
		w.end(w.beginRow(target{relation: intoStage}, row, 1).Int8(ordinal))
	}
}

func (w *writer) writeUnreadable(row *row) {
	p := row.problem
	w.file.Unreadable++
	w.end(w.beginRow(target{relation: intoFlags}, row, 3).Text(p.kind).Bytes(p.faults).Bytes(p.record))
	// A drop rule may yet excuse a blank, and the row then competes for its key, as an erased one does.
	_, hasKey := w.keys.Append(nil, w.fields)
	mayBeDropped := p.kind != unreadable && p.kind != ragged
	if mayBeDropped && hasKey && len(w.keys) > 0 {
		day := w.dayOf(row)
		w.hash.Digest = w.digester.Of(w.fields)
		w.noteSent(day)
		w.addHash(day)
	}
}

func (w *writer) dayOf(row *row) *writerDay {
	date := row.day
	if !row.hasDay {
		date = table.NoDay
	}
	if w.day != nil && w.day.date == date {
		return w.day
	}
	if w.day != nil && w.run.lastHashed == row.line {
		w.file.splitsRecords = true
	}
	w.day = w.days[date]
	if w.day == nil {
		mayBeFresh := row.hasDay && w.Fresh.admits(date.Month())
		w.day = &writerDay{FileDay: NewFileDay(), date: date, month: date.Month(), isOld: !mayBeFresh}
		if len(w.days) == 0 {
			w.file.FirstRowDay = date
		}
		w.days[date] = w.day
		w.file.Days[date] = w.day.FileDay
	}
	return w.day
}

// begin returns the rows that are bound for a target. The caller appends one,
// and passes the result to end.
func (w *writer) begin(to target) table.Tuples {
	if w.tuples != nil && to == w.target {
		return *w.tuples
	}
	w.target = to
	w.tuples = w.chunk.rows[to]
	if w.tuples != nil {
		return *w.tuples
	}
	w.tuples = new(table.Tuples)
	if w.chunk.rows == nil {
		w.chunk.rows = map[target]*table.Tuples{}
		if w.file.Rows > 256 { // a long file, which most likely goes on in one place
			*w.tuples = chunkBuffers.Get().(*chunkBuffer)[:0]
		}
	}
	w.chunk.rows[to] = w.tuples
	return *w.tuples
}

// beginRow is begin, and appends a row's declared and system columns. The caller appends so many more.
func (w *writer) beginRow(to target, row *row, more int) table.Tuples {
	system := 3 // _day, _file_id and _line
	if w.Table.Each {
		system += 2 // _nth and _element
	}
	b := append(w.begin(to).Row(w.width+system+more), row.data...)
	if row.hasDay {
		b = b.Day(row.day)
	} else {
		b = b.Null()
	}
	b = b.Int8(w.file.ID).Int8(row.line)
	if w.Table.Each {
		b = b.Int8(int64(w.hash.nth)).Int4(row.element)
	}
	return b
}

func (w *writer) end(b table.Tuples) {
	w.bytes += len(b) - len(*w.tuples)
	*w.tuples = b
}
