package audit

import (
	"bytes"
	"cmp"
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/offer"
)

// auditedDay is how one day compares.
type auditedDay struct {
	expected     int64      // how many rows the table should have
	table, index Difference // the latter is in the kept rows, or in which file contains what

	was, is *index.Day     // as it is recorded, and as the files say
	digests []index.Digest // of the former
}

// found is what the database has of one stored row.
type found struct {
	sum           index.Sum
	visible, kept int32
}

func compareDay(ctx context.Context, offers *offer.Offers, date calendar.Day) (*auditedDay, error) {
	t := offers.Staged.Table
	d := &auditedDay{
		table: Difference{Table: t.Name, Day: date}, index: Difference{Table: "orderly.holdings", Day: date},
		was: offers.Days.Saved(date), is: offers.Days.Get(date),
	}
	digests, err := index.LoadDigests(ctx, t, date, len(d.was.Rows), 0)
	if err != nil {
		return nil, err
	}
	d.digests = digests.Rows

	all, digester := make([]found, max(len(d.was.Rows), len(d.is.Rows))), index.NewDigester(t.Config)
	walk := index.Walk{Columns: t.Casts, Visit: func(f index.Found) {
		switch {
		case f.Number == index.NoNumber && f.Visible:
			d.table.add(0, 1, f.Origin.File)
		case f.Number == index.NoNumber:
			d.index.add(0, 1, f.Origin.File)
		default:
			row := &all[f.Number]
			row.sum.Add(new(digester.OfStored(f.Values, d.was.Rows[f.Number].Dropped)))
			if f.Visible {
				row.visible++
			} else {
				row.kept++
			}
		}
	}}
	if err := walk.Over(ctx, t, d.was); err != nil {
		return nil, err
	}
	changes := offers.Changes[date].ByNumber(len(all), nil)
	for number := range all {
		d.compareRow(number, all[number], changes[number].IsStaged())
	}
	d.compareMemberships(offers.Withdrawn[date], offers.Joined[date], len(all))
	return d, nil
}

func rowAt(day *index.Day, number int) *index.Row {
	if number < len(day.Rows) {
		return &day.Rows[number]
	}
	return &index.Row{}
}

// compareRow takes a row that no file could be read for to be right as it is found.
func (d *auditedDay) compareRow(number int, f found, wasRead bool) {
	was, is := rowAt(d.was, number), rowAt(d.is, number)
	expected, file := is.Visible, cmp.Or(d.is.Best(is).File, d.was.Best(was).File)
	if !wasRead && is.Visible == was.Visible {
		expected = f.visible
	}
	d.expected += int64(expected)
	isAltered := wasRead && was.Size > 0 && f.sum.Digest() != d.digests[number]
	switch {
	case f.visible != expected:
		d.table.add(max(expected-f.visible, 0), max(f.visible-expected, 0), file)
	case isAltered && f.kept != was.Kept():
		d.index.add(max(was.Kept()-f.kept, 0), max(f.kept-was.Kept(), 0), file)
	case isAltered && expected > 0:
		d.table.add(expected, expected, file)
	case isAltered:
		d.index.add(was.Size, was.Size, file)
	}
}

// compareMemberships sets what is recorded for each path beside what it contains now.
func (d *auditedDay) compareMemberships(withdrawn, joined []index.Membership, size int) {
	type content struct{ was, is index.Membership }
	byPath, kept := map[string]content{}, map[int64]bool{}
	for _, m := range joined {
		kept[m.ID] = true
	}
	for _, m := range withdrawn {
		if !kept[m.ID] {
			byPath[m.Path] = content{was: m}
		}
		delete(kept, m.ID)
	}
	for _, m := range joined {
		if kept[m.ID] { // it is no file that stands in for itself
			byPath[m.Path] = content{was: byPath[m.Path].was, is: m}
		}
	}
	for _, c := range byPath {
		if bytes.Equal(c.was.Packed, c.is.Packed) {
			continue
		}
		type line struct {
			line   int64
			digest index.Digest // zero for a row that is not stored; twins have the same
		}
		gains := map[line]int32{}
		for sign, m := range map[int32]index.Membership{-1: c.was, 1: c.is} {
			for number, place := range m.Rows(size) {
				l := line{line: place.Line}
				if rowAt(d.was, int(number)).Size > 0 {
					l.digest = d.digests[number]
				}
				gains[l] += sign
			}
		}
		for _, gain := range gains {
			d.index.add(max(gain, 0), max(-gain, 0), cmp.Or(c.is.File, c.was.File).ID)
		}
	}
}
