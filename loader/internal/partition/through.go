package partition

import (
	"context"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/table"
)

// An attached month is read and written through the table, whose grants and
// statement triggers do not reach a statement that names the partition. Its
// bounds stand in the statement as literals, so that PostgreSQL plans for, and
// locks, that one month.

// Through readies a statement that writes to the month.
func (m *Month) Through(t table.Table, parts table.Parts) table.Table {
	parts.Rows, parts.From, parts.To = t.Table, Bound(t.Config, m.Start), Bound(t.Config, m.Start.NextMonth())
	return t.With(parts)
}

// Rows spells the month's rows, with their ctid, for a FROM clause.
func (m *Month) Rows(t table.Table) string {
	return m.Through(t, table.Parts{}).SQL("rows of a month")
}

// RequireReady fails if a month has yet to be attached or indexed, and this
// role is a guest, which can do neither.
func RequireReady(ctx context.Context, t table.Table, needed []calendar.Day) error {
	if !t.Guest {
		return nil
	}
	attached, err := Attached(ctx, t)
	if err != nil {
		return err
	}
	for _, start := range needed {
		if m := attached[start]; m == nil || !m.Indexed {
			return config.Errorf("%s needs a partition for %s, which only its owner can add: run this sync as a member of the role that owns the table",
				t.Name, start.MonthName())
		}
	}
	return nil
}
