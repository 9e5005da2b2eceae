package loader

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/pg"
)

// Scrub deletes the rows on the days that belong to no stored file. The caller
// holds the table's lock, and calls Recount afterwards.
func (t *Table) Scrub(ctx context.Context, tx pgx.Tx, days []calendar.Day) error {
	_, err := tx.Exec(ctx, t.sql(`
		delete from {table} o where {day} = any ($2)
		and not exists (select from orderly.files f where f.id = o._file_id and f.table_name = $1 and f.etag is not null)`), t.name, days)
	return err
}

// Recount makes orderly.days and the summaries agree with the table on the
// days. The caller holds the table's lock.
func (t *Table) Recount(ctx context.Context, tx pgx.Tx, days []calendar.Day) error {
	if err := t.inZone(ctx, tx); err != nil {
		return err
	}
	gaps, err := pg.Structs[dayCount](ctx, tx, t.sql(`
		select day, sum(rows)::bigint from (
			select unnest($2::date[]), 0
			union all select {day}, count(*) from {table} where {day} = any ($2) group by 1
			union all select day, -rows from orderly.days where table_name = $1 and day = any ($2)
		) counts (day, rows) group by day`), t.name, days)
	if err != nil {
		return err
	}
	flows := map[calendar.Day]*Flow{}
	for _, gap := range gaps {
		flows[gap.Day] = &Flow{In: gap.Rows}
	}
	if _, err := t.recordDays(ctx, tx, flows); err != nil {
		return err
	}
	return t.rewriteSummaries(ctx, tx, days)
}
