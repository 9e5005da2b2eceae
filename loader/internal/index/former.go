package index

import (
	"bytes"
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/table"
)

// A content that another has replaced is remembered for a while, so that an undo can offer it again. It keeps its
// memberships, apart from those that count. A row that only such contents have stays among the superseded rows, as Remembered.

// FormerMemberships returns the memberships that former contents have on a day.
func FormerMemberships(ctx context.Context, t table.Table, day calendar.Day) (all []Membership, err error) {
	err = t.Query(ctx, "read former memberships", func(f table.Fields) {
		file := fileOf(t, f)
		file.Former = true
		all = append(all, Membership{file, bytes.Clone(f[5])})
	}, t.Name, day)
	return all, err
}

// DaysOfFormers returns the days on which the given former contents have memberships.
func DaysOfFormers(ctx context.Context, t table.Table, ids []int64) ([]calendar.Day, error) {
	return table.Column[calendar.Day](ctx, t, "days of formers", ids)
}

// WithdrawFormers deletes the memberships of former contents on the given days, or on all if that is nil. It
// returns the days on which it found any.
func WithdrawFormers(ctx context.Context, t table.Table, ids []int64, days []calendar.Day) ([]calendar.Day, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return table.Column[calendar.Day](ctx, t, "withdraw former memberships", ids, days)
}

// WriteFormers stores the memberships as those of former contents.
func (all ByDay) WriteFormers(ctx context.Context, t table.Table) error {
	sink := t.Sink("copy former memberships")
	for day, memberships := range calendar.InOrder(all) {
		for _, m := range memberships {
			packed := append([]byte{}, m.Packed...) // nil would be sent as null
			sink.Tuples = sink.Row(4).Text(t.Name).Day(day).Int8(m.ID).Bytes(packed)
		}
		if err := sink.Spill(ctx); err != nil {
			return err
		}
	}
	return sink.Flush(ctx)
}
