package stage

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/months"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

const (
	// recordBytes bounds the text of a file's unreadable rows that is staged. The
	// caller reads the file again for any more that it wants.
	recordBytes = 1 << 20

	// marksBytes is how many go into one value: few enough that it is not toasted.
	marksBytes = 80 * stored.MarkSize
)

// chunk is whole rows, by where they go.
type chunk map[target]*table.Tuples

// writer turns the rows of one file into chunks.
type writer struct {
	file     *File
	id       int64
	columns  int
	keys     table.KeyReader
	digester *stored.Digester
	seen     bloom
	fresh    *freshMonths
	known    func(calendar.Day) *knownDay // nil if every row is sent

	out    chan chunk
	weight int64 // its share of aheadBytes
	chunk  chunk
	bytes  int

	// Rows come in runs, so the last day and target are kept at hand.
	days   map[calendar.Day]*writerDay
	day    *writerDay
	target target
	tuples *table.Tuples

	many        bool
	run         keyRun
	key         table.Tuples // scratch space
	recordsKept int
}

type writerDay struct {
	*FileDay
	claims
	date, month calendar.Day
	isFresh     bool // its month is built in private
	marks       []byte
}

// keyRun is rows next to each other that have the same key. With one row per
// key, each row is a run.
type keyRun struct {
	key     table.Tuples
	sent    bool
	repeat  bool // the key may have been sent before the run
	tooLong bool
	waiting []waitingMark // for the run's length
}

type waitingMark struct {
	stored.Mark
	day *writerDay
}

func (c *copier) newWriter(ctx context.Context, source Source) *writer {
	cfg := c.Table.Config
	w := &writer{
		file: &File{Path: source.Path, Cleared: source.Cleared, Whole: source.Whole, Days: map[calendar.Day]*FileDay{}},
		id:   source.ID, columns: len(cfg.Columns), keys: table.NewKeyReader(cfg), digester: stored.NewDigester(cfg),
		seen: c.seen, fresh: c.fresh, many: cfg.ManyRowsPerKey,
		out:    make(chan chunk, table.CopyBytes/chunkBytes),
		weight: min(4*source.Size+chunkBytes/2, aheadBytes/4),
		chunk:  chunk{}, days: map[calendar.Day]*writerDay{},
	}
	if c.known != nil && !source.Cleared && !source.Whole {
		w.known = func(day calendar.Day) *knownDay { return c.known.of(ctx, day) }
	}
	return w
}

func (w *writer) readAll(ctx context.Context, source Source) error {
	defer close(w.out)
	source.Read(ctx, func(row *decode.Row) error {
		if err := w.write(row); err != nil || w.bytes < chunkBytes {
			return err
		}
		return w.flush(ctx)
	})
	w.endRun()
	for _, day := range w.days {
		w.writeMarks(day)
	}
	return w.flush(ctx)
}

func (w *writer) flush(ctx context.Context) error {
	select {
	case w.out <- w.chunk:
		w.chunk, w.bytes, w.tuples = chunk{}, 0, nil
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writer) write(row *decode.Row) error {
	w.file.Rows++
	w.enterRun(row)
	if len(row.Faults) > 0 {
		return w.writeUnreadable(row)
	}
	day := w.dayOf(row)
	day.Rows++
	digest := w.digester.Of(row, w.id)
	if day.claim(digest) {
		w.mark(day, stored.Mark{Digest: digest, Line: row.Line})
		return nil
	}

	repeat, ordinal := w.isRepeat(row), w.keys.Ordinal(row)
	day.Sent++
	day.Keys = day.Keys.Union(months.Span{Low: ordinal, High: ordinal})
	if day.isFresh && !repeat {
		w.end(w.beginRow(target{intoFreshMonth, day.month}, row, 0))
	} else {
		w.end(w.beginRow(target{relation: intoStage}, row, 1).Int8(ordinal))
	}
	w.mark(day, stored.Mark{Digest: digest, Line: row.Line, Sent: true, Repeat: repeat})
	return nil
}

func (w *writer) dayOf(row *decode.Row) *writerDay {
	date := row.Day
	if !row.HasDay {
		date = table.NoDay
	}
	if w.day != nil && w.day.date == date {
		return w.day
	}
	if w.day = w.days[date]; w.day == nil {
		w.day = &writerDay{FileDay: &FileDay{Keys: months.NoKeys}, date: date, month: date.Month(), isFresh: row.HasDay && w.fresh.has(date.Month())}
		if w.known != nil {
			w.day.known = w.known(date)
		}
		w.days[date], w.file.Days[date] = w.day, w.day.FileDay
	}
	return w.day
}

// enterRun starts a new run unless the row goes on with the last.
func (w *writer) enterRun(row *decode.Row) {
	if !w.many {
		w.run.sent = false
		return
	}
	if w.key, _ = w.keys.Append(w.key[:0], row); !bytes.Equal(w.key, w.run.key) {
		w.endRun()
		w.run, w.key = keyRun{key: w.key, waiting: w.run.waiting}, w.run.key
	}
}

func (w *writer) isRepeat(row *decode.Row) bool {
	if !w.run.sent && w.seen != nil {
		w.run.sent, w.run.repeat = true, !w.seen.add(w.keys.Hash(row))
	}
	return w.run.repeat
}

func (w *writer) mark(day *writerDay, mark stored.Mark) {
	if !w.many {
		w.appendMark(day, &mark)
		return
	}
	if len(w.run.waiting) == stored.MaxRun {
		w.run.tooLong = true
		w.endRun()
	}
	w.run.waiting = append(w.run.waiting, waitingMark{mark, day})
}

func (w *writer) endRun() {
	for _, waiting := range w.run.waiting {
		if !w.run.tooLong {
			waiting.Run = uint16(len(w.run.waiting))
		}
		w.appendMark(waiting.day, &waiting.Mark)
	}
	w.run.waiting = w.run.waiting[:0]
}

func (w *writer) appendMark(day *writerDay, mark *stored.Mark) {
	day.Marks++
	if day.marks = mark.Append(day.marks); len(day.marks) >= marksBytes {
		w.writeMarks(day)
	}
}

func (w *writer) writeMarks(day *writerDay) {
	if len(day.marks) > 0 {
		w.end(w.begin(target{relation: intoMarks}).Row(3).Day(day.date).Int8(w.id).Bytes(day.marks))
		day.marks = day.marks[:0]
	}
}

// fault is a column's problem, as staged in the flags table.
type fault struct{ Column, Message string }

func (w *writer) writeUnreadable(row *decode.Row) error {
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
	w.end(w.beginRow(target{relation: intoFlags}, row, 3).Text(kind).Bytes(jsonb(faultsJSON)).Bytes(jsonb(record)))

	// A drop rule may yet excuse a blank, and the row then competes for its key.
	if _, hasKey := w.keys.Append(nil, row); kind == "blank" && hasKey && len(w.keys) > 0 {
		w.mark(w.dayOf(row), stored.Mark{Digest: w.digester.Of(row, w.id), Line: row.Line, Sent: true, Repeat: w.isRepeat(row)})
	}
	return nil
}

func jsonb(text []byte) []byte {
	if text == nil {
		return nil
	}
	const version = 1
	return append([]byte{version}, text...)
}

// begin returns the rows that are bound for a target. The caller appends one,
// and passes the result to end.
func (w *writer) begin(to target) table.Tuples {
	if w.tuples == nil || to != w.target {
		if w.chunk[to] == nil {
			w.chunk[to] = new(table.Tuples)
			if len(w.chunk) <= 2 && w.file.Rows > 256 { // a long file, which most likely goes on in the same places
				*w.chunk[to] = make(table.Tuples, 0, chunkBytes+chunkBytes/16)
			}
		}
		w.target, w.tuples = to, w.chunk[to]
	}
	return *w.tuples
}

// beginRow is begin with a row's declared and system columns, and so many to come.
func (w *writer) beginRow(to target, row *decode.Row, more int) table.Tuples {
	b := append(w.begin(to).Row(w.columns+3+more), row.Data...)
	if row.HasDay {
		b = b.Day(row.Day)
	} else {
		b = b.Null()
	}
	return b.Int8(w.id).Int8(row.Line)
}

func (w *writer) end(b table.Tuples) {
	w.bytes += len(b) - len(*w.tuples)
	*w.tuples = b
}
