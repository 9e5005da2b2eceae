package manifest

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/fileorder"
)

// written is the SQL for when a stored content was written, as well as that is known. Earlier formats did not
// record it.
const written = `coalesce(written, modified, loaded_at)`

// Export is the file or delivery that a stored content belongs to.
type Export struct {
	fileorder.Export
	Rows    int64
	InParts bool
	Missing bool           // that content's file is gone
	Rank    fileorder.Rank // the rank of that content
}

// Exports returns the export of each stored content among the ids.
func (b *Book) Exports(ctx context.Context, tx pgx.Tx, ids []int64) (map[int64]Export, error) {
	exports := make(map[int64]Export, len(ids))
	if len(ids) == 0 {
		return exports, nil
	}
	var id int64
	var e Export
	var rank []byte
	var lastDay *calendar.Day
	rows, _ := tx.Query(ctx, `
		with chosen as (select * from orderly.files where id = any ($2) and etag is not null),
		deliveries as (
			select delivery, max(`+written+`) as newest, max(days[cardinality(days)]) as last_day, sum(rows)::bigint as all_rows
			from orderly.files where table_name = $1 and etag is not null and delivery in (select delivery from chosen where delivery <> '')
			group by delivery)
		select id, coalesce(nullif(delivery, ''), path), coalesce(newest, `+written+`), coalesce(last_day, days[cardinality(days)]),
		       coalesce(all_rows, rows), delivery <> '', rank,
		       exists (select from orderly.manifest m where (m.table_name, m.path, m.status) = ($1, c.path, 'missing'))
		from chosen c left join deliveries using (delivery)`, b.table, ids)
	_, err := pgx.ForEachRow(rows, []any{&id, &e.Name, &e.Written, &lastDay, &e.Rows, &e.InParts, &rank, &e.Missing}, func() error {
		e.Rank = fileorder.Rank(rank)
		e.LastDay = calendar.Date(1900, time.January, 1)
		if lastDay != nil {
			e.LastDay = *lastDay
		}
		exports[id] = e
		return nil
	})
	return exports, err
}
