package audit

import (
	"bytes"
	"cmp"
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/edits"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/offer"
)

// auditedDay is how one day compares.
type auditedDay struct {
	expected     int64      // how many rows the table should have
	table, index Difference // the latter is in the superseded rows, or in which file contains what

	was, is  *index.Day     // as it is recorded, and as the files say
	digests  []index.Digest // of the former
	scrutiny edits.Scrutiny // of the rows that no file could be read for
}

func compareDay(ctx context.Context, offers *offer.Offers, date calendar.Day, scrutiny edits.Scrutiny) (*auditedDay, error) {
	t := offers.Staged.Table
	d := &auditedDay{
		table: Difference{Table: t.Name, Day: date}, index: Difference{Table: "orderly.holdings", Day: date},
		was: offers.Days.Saved(date), is: offers.Days.Get(date), scrutiny: scrutiny,
	}
	findings, err := edits.Find(ctx, t, d.was, func(stranger index.Found) {
		if stranger.Visible {
			d.table.add(0, 1, stranger.Origin.File)
		} else {
			d.index.add(0, 1, stranger.Origin.File)
		}
	})
	if err != nil {
		return nil, err
	}
	d.digests = findings.Digests

	size := max(len(d.was.Rows), len(d.is.Rows))
	changes := offers.Changes[date].ByNumber(size, nil)
	for number := range size {
		d.compareRow(number, findings.Of(number), changes[number].IsStaged())
	}
	d.compareMemberships(offers.Withdrawn[date], offers.Joined[date], size)
	return d, nil
}

func rowAt(day *index.Day, number int) *index.Row {
	if number < len(day.Rows) {
		return &day.Rows[number]
	}
	return &index.Row{}
}

// compareRow holds a row that no file could be read for against what orderly wrote.
func (d *auditedDay) compareRow(number int, f edits.Found, wasRead bool) {
	was, is := rowAt(d.was, number), rowAt(d.is, number)
	isEdited := !wasRead && is.Visible > 0 && d.scrutiny.Judge(was.Edit, f) == index.Edited
	standsAsFound := !wasRead && !isEdited
	expected, file := is.Visible, cmp.Or(d.is.Best(is).File, d.was.Best(was).File)
	if standsAsFound && is.Visible == was.Visible {
		expected = f.Visible
	}
	d.expected += int64(expected)
	if isEdited {
		d.table.Lost += int64(expected)
	}
	isAltered := f.Changed && !standsAsFound
	switch {
	case f.Visible != expected:
		d.table.add(max(expected-f.Visible, 0), max(f.Visible-expected, 0), file)
	case isAltered && f.Superseded != was.Superseded():
		d.index.add(max(was.Superseded()-f.Superseded, 0), max(f.Superseded-was.Superseded(), 0), file)
	case isAltered && expected > 0:
		d.table.add(expected, expected, file)
	case isAltered:
		d.index.add(was.Size, was.Size, file)
	}
}

// compareMemberships sets what is recorded for each path beside what it contains now.
func (d *auditedDay) compareMemberships(withdrawn, joined []index.Membership, size int) {
	type content struct{ was, is index.Membership }
	byPath, isNew := map[string]content{}, map[int64]bool{}
	for _, m := range joined {
		isNew[m.ID] = true
	}
	for _, m := range withdrawn {
		if !isNew[m.ID] {
			byPath[m.Path] = content{was: m}
		}
		delete(isNew, m.ID)
	}
	for _, m := range joined {
		if isNew[m.ID] { // it is no file that stands in for itself
			byPath[m.Path] = content{was: byPath[m.Path].was, is: m}
		}
	}
	for _, c := range byPath {
		if bytes.Equal(c.was.Packed, c.is.Packed) {
			continue
		}
		type line struct {
			line   int64
			digest index.Digest // zero for a row that is not stored; duplicates have the same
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
