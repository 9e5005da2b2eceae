package manifest

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
)

// AddRows records that a stored content has so many more good rows, or fewer, and feeds the days too.
func (b *Book) AddRows(ctx context.Context, tx pgx.Tx, id, rows int64, days []calendar.Day) error {
	_, err := tx.Exec(ctx, `
		with changed as (
			update orderly.files
			set revision = revision + 1, rows = rows + $3, days = array(select distinct unnest(days || $4::date[]) order by 1)
			where id = $2 returning path, etag, rows, former)
		update orderly.manifest m set rows_loaded = c.rows from changed c
		where (m.table_name, m.path, m.etag) = ($1, c.path, c.etag) and c.former = 0 and m.status <> 'rejected'`, b.table, id, rows, days)
	return err
}
