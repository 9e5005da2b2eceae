package schema

import (
	"context"
	"fmt"
	"maps"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/partition"
	"github.com/orderly/orderly/loader/internal/table"
)

// RemoveMonths takes the months before a day out of the table. It drops them, or only empties them if a subscriber
// has to hear of each row or this role may not drop them.
func RemoveMonths(ctx context.Context, t table.Table, before calendar.Day) error {
	months, err := partition.Attached(ctx, t)
	if err != nil {
		return err
	}
	maps.DeleteFunc(months, func(start calendar.Day, _ *partition.Month) bool { return start >= before })
	if len(months) == 0 {
		return nil
	}
	publications, err := table.Structs[publication](ctx, t, "publications", t.Table)
	if err != nil {
		return err
	}
	remove := func(m *partition.Month) error {
		if t.Guest || len(publications) > 0 {
			return m.Through(t, table.Parts{}).Exec(ctx, "empty month")
		}
		if err := withoutBlocking(ctx, t, func() error { return t.On(m.Relation).Exec(ctx, "drop month") }); err != nil {
			return inTheWay(err)
		}
		return t.Exec(ctx, "forget month", t.Name, m.Start)
	}
	for _, m := range calendar.InOrder(months) {
		if err := remove(m); err != nil {
			return fmt.Errorf("retire %s: %w", m.Start.MonthName(), err)
		}
	}
	return nil
}
