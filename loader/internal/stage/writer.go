package stage

import (
	"context"
	"sync/atomic"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/months"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// chunk is whole rows, by where they go.
type chunk map[target]*table.Tuples

// writer turns the rows of one file into chunks.
type writer struct {
	file      *File
	id        int64
	fields    table.Fields // of the row at hand
	width     int          // how many it has, with those that only the rules read
	keys      table.KeyReader
	digester  *stored.Digester
	seen      seenKeys
	marksHeld *atomic.Int64
	fresh     *freshMonths
	known     func(calendar.Day) *knownDay // nil if every row is sent

	out   *queue
	chunk chunk
	bytes int

	// Rows come in runs, so the last day and target are kept at hand.
	days   map[calendar.Day]*writerDay
	day    *writerDay
	target target
	tuples *table.Tuples

	each bool
	nth  uint32 // of the row at hand; zero without `each`

	many bool
	run  keyRun
	key  table.Tuples // scratch space
}

type writerDay struct {
	*FileDay
	claims
	date, month calendar.Day
	isFresh     bool // its month is built in private
	marks       []byte
}

func (c *copier) newWriter(ctx context.Context, source Source, out *queue) *writer {
	cfg := c.Table.Config
	w := &writer{
		file: &File{Cleared: source.Cleared, Whole: source.Whole, Written: source.Written, Days: map[calendar.Day]*FileDay{}},
		id:   source.ID, fields: make(table.Fields, len(cfg.Columns)), width: c.width, keys: table.NewKeyReader(cfg), digester: stored.NewDigester(cfg),
		seen: c.seen, marksHeld: &c.marksHeld, fresh: c.fresh, many: cfg.ManyRowsPerKey, each: c.Table.Each,
		out: out, chunk: chunk{}, days: map[calendar.Day]*writerDay{},
	}
	w.file.Holder = stored.Holder{File: source.ID, Path: source.Path, Delivery: source.Delivery, Per: stored.PerOf(cfg, source.Path), Rank: source.Rank}
	if cfg.Replaces == config.ReplacesTable { // a snapshot counts even if it has no rows
		w.file.Days[table.NoDay] = &FileDay{Keys: months.NoKeys}
	}
	if c.known != nil && !source.Cleared && !source.Whole {
		w.known = func(day calendar.Day) *knownDay { return c.known.of(ctx, day) }
	}
	return w
}

func (w *writer) readAll(ctx context.Context, source Source) error {
	defer close(w.out.chunks)
	write := func(r *row) error {
		if w.write(r); w.bytes < chunkBytes {
			return nil
		}
		return w.flush(ctx)
	}
	wait := func() {}
	if source.Size > decode.FetchedWhole { // smaller files are read several at a time
		relay := newRelay(write)
		wait, write = relay.close, relay.pass
	}
	var maker rowMaker
	var next row
	decoding, release := w.out.decoding(ctx)
	defer release()
	source.Read(decoding, func(decoded *decode.Row) (err error) {
		if next, err = maker.of(decoded); err != nil {
			return err
		}
		return write(&next)
	})
	wait()

	w.endRun()
	for _, day := range w.days {
		w.writeMarks(day)
	}
	return w.flush(ctx)
}

func (w *writer) flush(ctx context.Context) error {
	full := w.chunk
	w.chunk, w.bytes, w.tuples = chunk{}, 0, nil
	return w.out.put(ctx, full)
}

func (w *writer) write(row *row) {
	if row.problem == nil || row.problem.kind != empty {
		w.file.Rows++
	} else if len(w.keys) == 0 { // it has nothing to compete for
		return
	}
	if w.each {
		w.nth++
	}
	w.fields.Split(row.data)
	w.enterRun(row.line)
	if row.problem != nil {
		w.writeUnreadable(row)
		return
	}
	day := w.dayOf(row)
	day.Rows++
	digest := w.digester.Of(w.fields)
	w.file.Sum.Add(&digest)
	if day.claim(digest) {
		w.mark(day, stored.Mark{Digest: digest, Line: row.line})
		return
	}

	w.send()
	ordinal := w.keys.Ordinal(w.fields)
	day.Sent++
	day.Keys = day.Keys.Union(months.Span{Low: ordinal, High: ordinal})
	if day.isFresh && !w.run.seen {
		w.end(w.beginRow(target{intoFreshMonth, day.month}, row, 0))
	} else {
		w.end(w.beginRow(target{relation: intoStage}, row, 1).Int8(ordinal))
	}
	w.mark(day, stored.Mark{Digest: digest, Line: row.line, Sent: true, Repeat: w.run.repeat})
}

func (w *writer) dayOf(row *row) *writerDay {
	date := row.day
	if !row.hasDay {
		date = table.NoDay
	}
	if w.day != nil && w.day.date == date {
		return w.day
	}
	if w.day = w.days[date]; w.day == nil {
		w.day = &writerDay{FileDay: &FileDay{Keys: months.NoKeys}, date: date, month: date.Month(), isFresh: row.hasDay && w.fresh.has(date.Month())}
		if w.known != nil {
			w.day.known = w.known(date)
		}
		if len(w.days) == 0 {
			w.file.TopDay = date
		}
		w.days[date], w.file.Days[date] = w.day, w.day.FileDay
	}
	return w.day
}

func (w *writer) writeUnreadable(row *row) {
	p := row.problem
	w.file.Unreadable++
	w.end(w.beginRow(target{relation: intoFlags}, row, 3).Text(p.kind).Bytes(p.faults).Bytes(p.record))

	// A drop rule may yet excuse a blank, and the row then competes for its key, as an erased one does.
	if _, hasKey := w.keys.Append(nil, w.fields); p.kind != unreadable && p.kind != ragged && hasKey && len(w.keys) > 0 {
		w.send()
		w.mark(w.dayOf(row), stored.Mark{Digest: w.digester.Of(w.fields), Line: row.line, Sent: true, Repeat: w.run.repeat})
	}
}

// begin returns the rows that are bound for a target. The caller appends one,
// and passes the result to end.
func (w *writer) begin(to target) table.Tuples {
	if w.tuples == nil || to != w.target {
		if w.chunk[to] == nil {
			w.chunk[to] = new(table.Tuples)
			if len(w.chunk) == 1 && w.file.Rows > 256 { // a long file, which most likely goes on in one place
				*w.chunk[to] = make(table.Tuples, 0, chunkBytes+chunkBytes/16)
			}
		}
		w.target, w.tuples = to, w.chunk[to]
	}
	return *w.tuples
}

// beginRow is begin with a row's declared and system columns, and so many to come.
func (w *writer) beginRow(to target, row *row, more int) table.Tuples {
	if w.each {
		more += 2
	}
	b := append(w.begin(to).Row(w.width+3+more), row.data...)
	if row.hasDay {
		b = b.Day(row.day)
	} else {
		b = b.Null()
	}
	if b = b.Int8(w.id).Int8(row.line); w.each {
		b = b.Int8(int64(w.nth)).Int4(row.element)
	}
	return b
}

func (w *writer) end(b table.Tuples) {
	w.bytes += len(b) - len(*w.tuples)
	*w.tuples = b
}
