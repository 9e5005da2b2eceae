package restage

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/partition"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// So much is staged at a time, roughly. A day is never split.
const (
	fullRows   = 1 << 20
	fullMonths = 200
)

// Edit says what a file has on a line in place of a row that was found: the same, another, or nil for none.
type Edit func(file *index.File, line int64, row *Row) *Row

// Output is temp output that is filled with changed rows.
type Output struct {
	*stage.Output
	NewOrigin index.NewOrigin
	Reranks   bool // the files are not those that the rows were ranked among, so no count of siblings is to be trusted
}

// Full reports whether the output should be promoted before it takes another day.
func (o Output) Full() bool {
	var rows int64
	for _, file := range o.Files {
		rows += file.Rows
	}
	months := map[calendar.Day]bool{}
	for day := range o.Only {
		months[day.Month()] = true
	}
	return rows >= fullRows || len(months) >= fullMonths
}

// storedRow is a changed row as it is to be stored: one, or with `each` those of a record that are alike in being dropped.
type storedRow struct {
	rows    []*Row
	dropped bool
	digest  index.Digest
}

// stager stages one day.
type stager struct {
	*Day
	output  Output
	digests []index.Digest

	edited map[index.Place][]storedRow
	// A changed row may be the same as one that is stored already. Either may
	// then be taken for the one that is new, so both are sent.
	byDigest map[index.Digest]storedRow
	sent     table.Tuples
}

// Stage adds the day to the temp output.
func (d *Day) Stage(ctx context.Context, o Output, edit Edit) error {
	digests, err := index.LoadDigests(ctx, d.table, d.Date, len(d.Rows), 0)
	if err != nil {
		return err
	}
	s := &stager{Day: d, output: o, digests: digests.Rows, edited: map[index.Place][]storedRow{}, byDigest: map[index.Digest]storedRow{}}
	digester := index.NewDigester(d.table.Config)
	for _, m := range d.Memberships {
		for line, numbers := range d.lines(m) {
			if d.anyFound(numbers) {
				s.editLine(m.File, line, numbers, edit, digester)
			}
		}
	}
	for _, m := range d.Memberships {
		if err := s.stageFile(ctx, m); err != nil {
			return err
		}
	}
	if o.Only == nil {
		o.Only = map[calendar.Day]bool{}
	}
	o.Only[d.Date] = true
	o.FromStore = true
	return d.table.Copy(ctx, "copy changed rows into stage", s.sent)
}

func (s *stager) editLine(file *index.File, line int64, numbers []int32, edit Edit, digester *index.Digester) {
	parts := map[bool][]*Row{} // by whether they are dropped
	changed := false
	for _, number := range numbers {
		for _, row := range s.Found[number] {
			now := edit(file, line, row)
			changed = changed || now != row
			if now != nil {
				parts[now.Dropped] = append(parts[now.Dropped], now)
			}
		}
	}
	if !changed {
		return
	}
	stored := []storedRow{}
	for dropped, rows := range parts {
		var sum index.Sum
		for _, row := range rows {
			sum.Add(new(digester.OfStored(row.Values, dropped)))
		}
		part := storedRow{rows, dropped, sum.Digest()}
		s.byDigest[part.digest] = part
		stored = append(stored, part)
	}
	s.edited[index.Place{File: file.ID, Line: line}] = stored
}

func (s *stager) stageFile(ctx context.Context, m index.Membership) (err error) {
	file := s.output.Files[m.ID]
	if file == nil {
		file = &stage.File{File: m.File, Days: map[calendar.Day]*stage.FileDay{}}
		s.output.Files[m.ID] = file
	}
	day := stage.NewFileDay()
	file.Days[s.Date] = day
	for line, numbers := range s.lines(m) {
		file.Rows++
		toSend, isEdited := s.edited[index.Place{File: m.ID, Line: line}]
		if isEdited {
			numbers = nil
		}
		for _, number := range numbers {
			row := &s.Rows[number]
			digest := s.digests[number]
			if same, found := s.byDigest[digest]; found {
				toSend = append(toSend, same)
			} else {
				s.mention(stage.RowHash{Digest: digest, Line: line, Rows: row.Size, Siblings: row.Siblings, Dropped: row.Dropped}, day)
			}
		}
		for _, part := range toSend {
			if file.Origin == 0 {
				if file.Origin, err = s.output.NewOrigin(ctx, m.Path); err != nil {
					return err
				}
			}
			s.send(part, index.Place{File: file.Origin, Line: line}, day)
		}
	}
	return nil
}

// mention adds the hash of a row that is stored, and sends no values.
func (s *stager) mention(hash stage.RowHash, day *stage.FileDay) {
	if s.output.Reranks {
		hash.Siblings = 0
		if !hash.Dropped { // it may need a month
			day.Rows++
		}
	}
	day.Add(hash)
}

// send adds the hash of a changed row, and its values.
func (s *stager) send(part storedRow, origin index.Place, day *stage.FileDay) {
	day.Add(stage.RowHash{
		Digest:  part.digest,
		Line:    origin.Line,
		Rows:    int32(len(part.rows)),
		Sent:    true,
		Repeat:  true,
		Dropped: part.dropped,
		Warned:  true, // so that the checks see it when a file brings it again
	})
	day.Sent++
	keys := table.NewKeyReader(s.table.Config)
	for _, row := range part.rows {
		b := s.sent.Row(len(row.Values) + 5)
		for _, value := range row.Values {
			b = b.Bytes(value)
		}
		ordinal := keys.Ordinal(row.Values)
		s.sent = b.Day(s.Date).Int8(origin.File).Int8(origin.Line).Int8(ordinal).Bool(part.dropped)
		if !part.dropped {
			day.Rows++
			day.Keys = day.Keys.Union(partition.KeyRange{Low: ordinal, High: ordinal})
		}
	}
}
