package manifest

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/fileorder"
	"github.com/orderly/orderly/internal/pg"
)

// written is the best that is known of when a stored content was. Earlier formats did not record it.
const written = `coalesce(written, modified, loaded_at)`

// Export is the file or delivery that a stored content belongs to.
type Export struct {
	fileorder.Export
	Rows    int64
	InParts bool
	Missing bool           // that content's file is gone
	Rank    fileorder.Rank // likewise its own
}

// Exports returns those of the stored contents among the ids.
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
		e.Rank, e.LastDay = fileorder.Rank(rank), calendar.Date(1900, time.January, 1)
		if lastDay != nil {
			e.LastDay = *lastDay
		}
		exports[id] = e
		return nil
	})
	return exports, err
}

// Placing is what a stored content ranks by.
type Placing struct {
	ID             int64
	Path, Delivery string
	ETag           string
	Written        time.Time
	Guessed        bool // Written is only when it loaded
	Rank           []byte
}

// Placings returns those of all stored contents, former ones too.
func (b *Book) Placings(ctx context.Context, tx pgx.Tx) ([]Placing, error) {
	return pg.Structs[Placing](ctx, tx, `
		select id, path, delivery, etag, `+written+`, written is null, rank from orderly.files where table_name = $1 and etag is not null`, b.table)
}

// Place records the Rank of stored contents, and Written unless it is Guessed. The caller holds the lock.
func (b *Book) Place(ctx context.Context, tx pgx.Tx, placings []Placing) error {
	if len(placings) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		update orderly.files f set (rank, written) = (decode(p."Rank", 'base64'), case when "Guessed" then f.written else "Written" end)
		from jsonb_to_recordset($1) p ("ID" bigint, "Rank" text, "Written" timestamptz, "Guessed" boolean) where f.id = "ID"`, placings)
	return err
}

// Reread has the next sweep take the files up again, as after a change of settings. The caller holds the lock.
func (b *Book) Reread(ctx context.Context, tx pgx.Tx, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `update orderly.manifest set shape = '' where table_name = $1 and path = any ($2) and status <> 'missing'`, b.table, paths)
	return err
}
