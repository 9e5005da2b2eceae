package restage

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/months"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/stored"
	"github.com/orderly/orderly/loader/internal/table"
)

// So much is staged at a time, roughly. A day is never split.
const (
	fullMarks  = 1 << 20
	fullMonths = 200
)

// Row is what takes the place of a stored row.
type Row struct {
	Fields  table.Fields
	Dropped bool
}

// Edit says what a file holds on a line from now on: another row, the same for nil, or none if it is gone.
type Edit func(holder stored.Holder, number int32, line int64) (row *Row, gone bool)

// Full reports whether the temp output should be promoted before it takes another day.
func Full(o *stage.Output) bool {
	var marks int64
	for _, file := range o.Files {
		marks += file.Rows
	}
	staged := map[calendar.Day]bool{}
	for day := range o.Only {
		staged[day.Month()] = true
	}
	return marks >= fullMarks || len(staged) >= fullMonths
}

// stager stages one day.
type stager struct {
	*Day
	output   *stage.Output
	digests  []stored.Digest
	digester *stored.Digester
	keys     table.KeyReader
	// A changed row may be the same as one that is stored already. Either may
	// then be taken for the one that is new, so both are sent.
	changed map[stored.Digest]*Row
	sent    table.Tuples
}

// Stage adds the day to the temp output. changed has every row that edit may return.
func (d *Day) Stage(ctx context.Context, o *stage.Output, changed []*Row, edit Edit) error {
	digests, err := d.days.LoadDigests(ctx, []calendar.Day{d.Date})
	if err != nil {
		return err
	}
	s := &stager{
		Day: d, output: o, digests: digests[d.Date], digester: stored.NewDigester(d.table.Config),
		keys: table.NewKeyReader(d.table.Config), changed: map[stored.Digest]*Row{},
	}
	for _, row := range changed {
		digest := s.digester.Of(row.Fields)
		if row.Dropped {
			digest = digest.Dropped()
		}
		s.changed[digest] = row
	}
	for _, holding := range d.Holdings {
		s.stageHolding(holding, edit)
	}
	if o.Only == nil {
		o.Only = map[calendar.Day]bool{}
	}
	o.Only[d.Date] = true
	return d.table.Copy(ctx, "copy changed rows into stage", s.sent)
}

func (s *stager) stageHolding(h stored.Holding, edit Edit) {
	file := s.output.Files[h.File]
	if file == nil {
		file = &stage.File{Holder: h.Holder, Whole: true, Days: map[calendar.Day]*stage.FileDay{}}
		s.output.Files[h.File] = file
	}
	held := &stage.FileDay{Held: make([][]byte, 1), Keys: months.NoKeys}
	file.Days[s.Date] = held
	for number, place := range h.Rows(len(s.Rows)) {
		file.Rows++
		row, gone := edit(h.Holder, number, place.Line)
		if gone {
			continue
		}
		mark := stored.Mark{Digest: s.digests[number], Line: place.Line}
		if s.table.Each {
			mark.Nth = uint32(file.Rows)
		}
		if row == nil {
			row = s.changed[mark.Digest]
		}
		if row != nil {
			s.send(row, h.File, &mark, held)
		}
		held.Held[0] = mark.Append(held.Held[0])
		held.Marks++
	}
}

func (s *stager) send(row *Row, file int64, mark *stored.Mark, held *stage.FileDay) {
	mark.Digest = s.digester.Of(row.Fields)
	mark.Sent = true
	mark.Repeat = true

	width := len(row.Fields) + 5
	if s.table.Each {
		width += 2
	}
	b := s.sent.Row(width)
	for _, value := range row.Fields {
		b = b.Bytes(value)
	}
	b = b.Day(s.Date).Int8(file).Int8(mark.Line)
	if s.table.Each {
		b = b.Int8(mark.ID()).Null()
	}
	if row.Dropped {
		s.output.Dropped.Add(file, mark.ID())
		s.sent = b.Null().Bool(true)
		return
	}
	s.output.Warned.Add(file, mark.ID()) // so that the checks see it when a file brings it again
	ordinal := s.keys.Ordinal(row.Fields)
	held.Rows++
	held.Sent++
	held.Keys = held.Keys.Union(months.Span{Low: ordinal, High: ordinal})
	s.sent = b.Int8(ordinal).Null()
}
