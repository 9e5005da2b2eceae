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
	expected int64      // how many rows the table should have
	table    Difference // in the visible rows
	index    Difference // in the superseded rows or the memberships

	was, is  *index.Day     // as it is recorded, and as the files say
	digests  []index.Digest // of the rows as they are recorded
	scrutiny edits.Scrutiny // of the rows that no file could be read for
}

func compareDay(ctx context.Context, offers *offer.Offers, date calendar.Day, scrutiny edits.Scrutiny) (*auditedDay, error) {
	t := offers.Staged.Table
	d := &auditedDay{
		table:    Difference{Table: t.Name, Day: date},
		index:    Difference{Table: "orderly.holdings", Day: date},
		was:      offers.Days.Saved(date),
		is:       offers.Days.Get(date),
		scrutiny: scrutiny,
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

// differences lists what was found, given how many rows orderly.days says that the day has.
func (d *auditedDay) differences(counted int64) (found []Difference) {
	if d.table.Files != nil {
		d.table.Files = append(d.table.Files, d.index.Files...)
		return []Difference{d.table}
	}
	if d.index.Files != nil {
		found = append(found, d.index)
	}
	if gap := d.expected - counted; gap != 0 {
		found = append(found, Difference{Table: "orderly.days", Day: d.table.Day, Missing: max(gap, 0), Extra: max(-gap, 0)})
	}
	return found
}

func rowAt(day *index.Day, number int) *index.Row {
	if number < len(day.Rows) {
		return &day.Rows[number]
	}
	return &index.Row{}
}

// compareRow compares what was found of a stored row with what the files say. If no file could be read for the
// row, it is compared with what orderly wrote.
func (d *auditedDay) compareRow(number int, f edits.Found, wasRead bool) {
	was, is := rowAt(d.was, number), rowAt(d.is, number)
	isEdited := !wasRead && is.Visible > 0 && d.scrutiny.Judge(was.Edit, f) == index.Edited
	standsAsFound := !wasRead && !isEdited
	file := cmp.Or(d.is.Best(is).File, d.was.Best(was).File)
	expected := is.Visible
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

// compareMemberships sets what is recorded for each path beside what it contains now. A file that could not be
// read is withdrawn and joined again under the same id, and so has nothing to be compared with.
func (d *auditedDay) compareMemberships(withdrawn, joined []index.Membership, size int) {
	wasWithdrawn, isJoined := idsOf(withdrawn), idsOf(joined)
	type content struct{ was, is index.Membership }
	byPath := map[string]content{}
	for _, m := range withdrawn {
		if !isJoined[m.ID] {
			byPath[m.Path] = content{was: m}
		}
	}
	for _, m := range joined {
		if !wasWithdrawn[m.ID] {
			byPath[m.Path] = content{was: byPath[m.Path].was, is: m}
		}
	}
	for _, c := range byPath {
		if !bytes.Equal(c.was.Packed, c.is.Packed) {
			d.compareLines(c.was, c.is, size)
		}
	}
}

func idsOf(memberships []index.Membership) map[int64]bool {
	ids := make(map[int64]bool, len(memberships))
	for _, m := range memberships {
		ids[m.ID] = true
	}
	return ids
}

// compareLines counts the lines on which two memberships of a path differ. Either may be empty.
// It goes by digests and not by numbers, since duplicates may have changed places.
func (d *auditedDay) compareLines(was, is index.Membership, size int) {
	type line struct {
		line   int64
		digest index.Digest // zero for a row that is not stored
	}
	gains := map[line]int32{}
	count := func(m index.Membership, gain int32) {
		for number, place := range m.Rows(size) {
			l := line{line: place.Line}
			if rowAt(d.was, int(number)).Size > 0 {
				l.digest = d.digests[number]
			}
			gains[l] += gain
		}
	}
	count(was, -1)
	count(is, 1)
	for _, gain := range gains {
		d.index.add(max(gain, 0), max(-gain, 0), cmp.Or(is.File, was.File).ID)
	}
}
