package upgrade

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
)

// record is the elements of one line that are alike in being dropped.
type record struct {
	line    int64
	dropped bool
}

// joinRecords is for `each`. It makes one stored row of each distinct set of elements that a file
// has on a line. An element goes to the first record that has it, from the greatest file down.
func (u *format2) joinRecords(ctx context.Context, d *oldDay) (*index.Digests, error) {
	t := u.table
	memberships, err := index.Memberships(ctx, t, d.Date, nil)
	if err != nil {
		return nil, err
	}
	for number := range d.into {
		d.into[number] = index.NoNumber
	}
	files := index.Files{}
	for _, m := range memberships {
		files[m.ID] = m.File
	}

	digests := index.NewDigests(t, d.Date, 0, 0)
	numbers := map[string]int32{} // of the new rows, by the old numbers of their elements
	joined := index.ByDay{}
	for _, m := range memberships {
		members := index.NewMembers()
		order, records := d.recordsOf(m)
		for _, r := range order {
			var key []byte
			for _, element := range records[r] {
				key = binary.AppendUvarint(key, uint64(element))
			}
			number, known := numbers[string(key)]
			if !known {
				number = int32(len(d.next.Rows))
				numbers[string(key)] = number
				digest := d.addRecord(records[r], index.Place{File: m.ID, Line: r.line}, files)
				digests.Set(number, &digest, &index.Digest{})
			}
			members.Add(number, r.line)
		}
		joined[d.Date] = append(joined[d.Date], members.Of(m.File))
	}
	if _, _, err := index.Withdraw(ctx, t, slices.Collect(maps.Keys(files)), []calendar.Day{d.Date}); err != nil {
		return nil, err
	}
	return digests, joined.Write(ctx, t)
}

// recordsOf returns the records of a file, in the order of their lines, and the old numbers of each one's
// elements.
func (d *oldDay) recordsOf(m index.Membership) (order []record, elements map[record][]int32) {
	elements = map[record][]int32{}
	for number, place := range m.Rows(len(d.Rows)) {
		r := record{place.Line, d.Rows[number].Dropped}
		if elements[r] == nil {
			order = append(order, r)
		}
		elements[r] = append(elements[r], number)
	}
	for _, numbers := range elements {
		slices.Sort(numbers)
	}
	return order, elements
}

// addRecord adds a stored row, and returns its digest.
func (d *oldDay) addRecord(elements []int32, best index.Place, files index.Files) index.Digest {
	number := int32(len(d.next.Rows))
	row := index.Row{Size: int32(len(elements)), Dropped: d.Rows[elements[0]].Dropped}
	var sum index.Sum
	for _, element := range elements {
		old := &d.Rows[element]
		sum.Add(&d.digests.Rows[element])
		isBelowOwner := index.Replaceable(files[best.File].Replaces, old.Dropped) && !files[best.File].SameExport(files[d.Best(old).File])
		row.Replaced = row.Replaced || old.Replaced || isBelowOwner
		if d.into[element] == index.NoNumber {
			d.into[element] = number
			row.Visible += old.Visible
		} else {
			d.copies = append(d.copies, renumbering{element, number})
		}
	}
	d.next.SetBest(&row, best)
	d.next.Rows = append(d.next.Rows, row)
	return sum.Digest()
}
