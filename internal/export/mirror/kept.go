package mirror

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

// When a table is dropped by hand, the mirror has the only copy of the rows whose
// files have expired. Which files those are shows only as the others load again. So
// at first every day is kept: its object is neither written nor deleted. A day
// follows the table again once the last of its files is back.

const (
	// isBack is the SQL condition that the file of row k of orderly.kept_days has loaded again.
	isBack = `exists (select from orderly.files f
		where (f.table_name, f.path) = (k.table_name, k.path) and f.etag is not null and k.etag in ('', f.etag))`

	// isKept is the SQL condition that row d of orderly.days still waits for a file.
	isKept = `exists (select from orderly.kept_days k where (k.table_name, k.day) = (d.table_name, d.day) and not ` + isBack + `)`
)

// Keep has the mirror leave the days of a dropped table as they are, until their
// files have loaded again. files has the ids of the files that each day waits for.
// A day that is not in it waits for every file that had rows on it. The caller
// holds the table's lock, and has yet to reset its records.
func Keep(ctx context.Context, tx pgx.Tx, table *config.Table, files map[calendar.Day][]int64) error {
	days, ids := []calendar.Day{}, []int64{}
	for day, some := range files {
		for _, id := range some {
			days = append(days, day)
			ids = append(ids, id)
		}
	}
	accumulating := []string{}
	for _, source := range table.AllSources() {
		if source.Accumulates {
			accumulating = append(accumulating, source.Mount)
		}
	}
	_, err := tx.Exec(ctx, `
		with needed (day, id) as (
			select * from unnest($2::date[], $3::bigint[])
			union all
			select day, id from orderly.files, unnest(days) day where table_name = $1 and day not in (select distinct unnest($2::date[])))
		insert into orderly.kept_days (table_name, day, path, etag)
		select $1, d.day, f.path, case when f.path ^@ any ($4) or f.former <> 0 then f.etag else '' end
		from needed join orderly.files f using (id) join orderly.days d using (table_name, day)
		where d.rows > 0 and f.etag is not null
		  and ($5 or exists (select from orderly.published_days p where (p.table_name, p.day) = (d.table_name, d.day)))
		on conflict do nothing`, table.Name.String(), days, ids, accumulating, table.Publish != "")
	return err
}

// KeptDay is a day whose object is neither written nor deleted, whatever rows the table has.
type KeptDay struct {
	Day   calendar.Day
	Paths []string // of the files that it waits for; none if it is from another database
}

// KeptDays returns the kept days of a table, in order.
func KeptDays(ctx context.Context, tx pgx.Tx, table *config.Table) ([]KeptDay, error) {
	return pg.Structs[KeptDay](ctx, tx, `
		select day, array_remove(array_agg(distinct path), '') from orderly.kept_days k where table_name = $1 and not `+isBack+`
		group by day order by day`, table.Name.String())
}

// ForgetReturned stops waiting for the files that are back, so that purging one later is no loss.
func (m *Mirror) ForgetReturned(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `
		delete from orderly.kept_days where ctid = any (array(
			select ctid from orderly.kept_days k where table_name = $1 and `+isBack+` for update skip locked))`, m.name)
	return err
}

// isProtected reports whether a day's object must be left as it is, because it may have
// rows that the table lacks: the day is kept or retired, or its month was edited by hand.
func (m *Mirror) isProtected(ctx context.Context, tx pgx.Tx, day calendar.Day) (protected bool, err error) {
	err = tx.QueryRow(ctx, `
		select `+inEditedMonth+` or `+isKept+` or `+isRetired+`
		from (select $1::text, $2::date) d (table_name, day)`, m.name, day).Scan(&protected)
	return protected, err
}
