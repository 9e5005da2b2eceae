package edits

import (
	"context"

	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/table"
)

// Found is what the database has of one stored row.
type Found struct {
	Visible, Superseded int32
	Missing             bool // it has fewer rows than were written
	Changed             bool // it has other rows than those
}

// Findings has what was found of each stored row of a day.
type Findings struct {
	Digests []index.Digest // of the rows as they were written

	day    *index.Day
	counts []count
}

type count struct {
	sum                 index.Sum
	visible, superseded int32
}

// Find reads all the rows of a day. It calls stranger for each that orderly has not put there.
func Find(ctx context.Context, t table.Table, day *index.Day, stranger func(index.Found)) (*Findings, error) {
	digests, err := index.LoadDigests(ctx, t, day.Date, len(day.Rows), 0)
	if err != nil {
		return nil, err
	}
	counts := make([]count, len(day.Rows))
	digester := index.NewDigester(t.Config)
	walk := index.Walk{Columns: t.Casts, Visit: func(f index.Found) {
		if f.Number == index.NoNumber {
			stranger(f)
			return
		}
		c := &counts[f.Number]
		c.sum.Add(new(digester.OfStored(f.Values, day.Rows[f.Number].Dropped)))
		if f.Visible {
			c.visible++
		} else {
			c.superseded++
		}
	}}
	return &Findings{Digests: digests.Rows, day: day, counts: counts}, walk.Over(ctx, t, day)
}

// Of returns what was found of a row. That is nothing for a number which is not in use.
func (f *Findings) Of(number int) Found {
	if number >= len(f.counts) || f.day.Rows[number].Size == 0 {
		return Found{}
	}
	row, c := &f.day.Rows[number], &f.counts[number]
	return Found{
		Visible:    c.visible,
		Superseded: c.superseded,
		Missing:    c.visible < row.Visible || c.superseded < row.Superseded(),
		Changed:    c.sum.Digest() != f.Digests[number],
	}
}
