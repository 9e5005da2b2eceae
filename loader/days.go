package loader

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
)

// Flow counts the rows inserted into and deleted from one day.
type Flow struct{ In, Out int64 }

type dayCount struct {
	Day  calendar.Day
	Rows int64
}

func (s *Stage) flow(day calendar.Day) *Flow {
	if s.flows[day] == nil {
		s.flows[day] = &Flow{}
	}
	return s.flows[day]
}

// recordDays applies the flows to orderly.days, and returns the days that they
// leave empty. The table's lock is held until commit, so change_seq rises in
// commit order.
func (t *Table) recordDays(ctx context.Context, tx pgx.Tx, flows map[calendar.Day]*Flow) ([]calendar.Day, error) {
	var days []calendar.Day
	var gains []int64
	for day, flow := range sorted(flows) {
		days, gains = append(days, day), append(gains, flow.In-flow.Out)
	}
	return pg.Column[calendar.Day](ctx, tx, `
		with promotion as (
			update orderly.tables set change_seq = change_seq + 1, promoted_by = $4 where table_name = $1 returning change_seq
		), written as (
			insert into orderly.days as d (table_name, day, rows, change_seq)
			select $1, day, gain, (select change_seq from promotion) from unnest($2::date[], $3::bigint[]) flows (day, gain)
			on conflict (table_name, day) do update
			set rows = d.rows + excluded.rows, change_seq = excluded.change_seq, updated_at = excluded.updated_at
			returning day, rows)
		select day from written where rows = 0 order by day`, t.name, days, gains, t.token)
}
