package index

import (
	"bytes"
	"context"
	"iter"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/runs"
	"github.com/orderly/orderly/loader/internal/table"
)

// Membership says which rows of a day a file contains, and on which lines. With one
// row per key, the lines of a file that are identical all have the same row.
type Membership struct {
	*File
	Packed []byte
}

var memberCounting = runs.Counting{0, 1}

// Members packs the rows of a membership. They pack smallest if they are added in the order of their lines.
type Members struct{ packer runs.Packer }

// NewMembers returns an empty list of rows.
func NewMembers() Members { return Members{runs.NewPacker(memberCounting, nil)} }

// Add adds a row.
func (m *Members) Add(number int32, line int64) { m.packer.Add(&runs.Record{int64(number), line}, 1) }

// Of returns the rows as the membership of a file.
func (m *Members) Of(file *File) Membership { return Membership{file, m.packer.Bytes()} }

// Rows yields the number and place of each row, on a day that has size numbers. It stops early if the membership
// is damaged.
func (m Membership) Rows(size int) iter.Seq2[int32, Place] {
	return func(yield func(int32, Place) bool) {
		for r, count := range runs.Unpack(m.Packed, memberCounting) {
			number, step := r[0], min(r[0], 1) // zero does not count up
			for line := r[1]; line < r[1]+int64(count); line++ {
				isNumber := 0 <= number && number < int64(size)
				if !isNumber || !IsLine(line) {
					return
				}
				if !yield(int32(number), Place{m.ID, line}) {
					return
				}
				number += step
			}
		}
	}
}

// Memberships returns the memberships of a day, that of the greatest file first. Unless files is nil, it returns
// only theirs.
func Memberships(ctx context.Context, t table.Table, day calendar.Day, files []int64) ([]Membership, error) {
	return readMemberships(ctx, t, day, files, nil)
}

// MembershipsOf returns the memberships that the parts of one delivery have on a day.
func MembershipsOf(ctx context.Context, t table.Table, day calendar.Day, delivery string) ([]Membership, error) {
	return readMemberships(ctx, t, day, nil, &delivery)
}

func readMemberships(ctx context.Context, t table.Table, day calendar.Day, files []int64, delivery *string) (all []Membership, err error) {
	err = t.Query(ctx, "read memberships", func(f table.Fields) {
		all = append(all, Membership{fileOf(t, f), bytes.Clone(f[5])})
	}, t.Name, day, files, delivery)
	slices.SortFunc(all, func(a, b Membership) int { return b.Compare(a.File) })
	return all, err
}

// ByDay has memberships by their day.
type ByDay map[calendar.Day][]Membership

// Withdraw deletes the memberships of the files on the given days, or on all if that is nil. It returns what it
// has deleted, and the files that had any.
func Withdraw(ctx context.Context, t table.Table, ids []int64, days []calendar.Day) (ByDay, Files, error) {
	withdrawn, files := ByDay{}, Files{}
	return withdrawn, files, t.Query(ctx, "withdraw memberships", func(f table.Fields) {
		id, day := f.Int8(0), f.Day(6)
		if files[id] == nil {
			files[id] = fileOf(t, f)
		}
		withdrawn[day] = append(withdrawn[day], Membership{files[id], bytes.Clone(f[5])})
	}, ids, days)
}

// Write stores new memberships.
func (all ByDay) Write(ctx context.Context, t table.Table) error {
	sink := t.Sink("copy memberships")
	for day, memberships := range calendar.InOrder(all) {
		for _, m := range memberships {
			sink.Tuples = sink.Row(8).Text(t.Name).Day(day).Int8(m.ID).Text(m.Path).Text(m.Delivery).Text(m.Per).Text(string(m.Rank)).Bytes(m.Packed)
		}
		if err := sink.Spill(ctx); err != nil {
			return err
		}
	}
	return sink.Flush(ctx)
}
