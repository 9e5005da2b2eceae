package arrivals

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// RhythmDays is how many days with exports are remembered.
const RhythmDays = 30

// Arrival is a new or changed file.
type Arrival struct {
	Succeeds int64     `json:"succeeds"`           // the id of the content that it overwrites, if any
	LastDay  string    `json:"last_day,omitempty"` // on which it has rows
	Written  time.Time `json:"written,omitzero"`
	Rows     int64     `json:"rows"`
}

// Note records the files of one source that are about to load, before the manifest has them. Each counts as a
// new export, unless it only corrects an old file. That is so if it overwrites a file, brings no later day
// than that file had, and the table has later days. The caller holds the table's lock.
func (b Book) Note(ctx context.Context, tx pgx.Tx, mount string, arrivals []Arrival, zone *time.Location) error {
	if len(arrivals) == 0 {
		return nil
	}
	var batch pgx.Batch
	batch.Queue(`
		with files as (select * from jsonb_to_recordset($2) f (succeeds bigint, last_day date, written timestamptz, rows bigint)),
		exports as (
			select least(written, clock_timestamp()) as written from files
			where succeeds = 0
			   or last_day > (select max(day) from orderly.files, unnest(days) day where id = succeeds)
			   or (last_day < (select max(day) from orderly.days where table_name = $1 and rows > 0 and day <= current_date + 1)) is not true),
		outdated as (delete from orderly.arrivals where table_name = $1 and loaded_at < now() - interval '1 day'),
		arrived as (insert into orderly.arrivals (table_name, files, rows) select $1, count(*), sum(rows) from files),
		days as (insert into orderly.export_days (table_name, mount, written) select $1, $4, max(written) from exports group by (written at time zone $3)::date)
		insert into orderly.last_files (table_name, mount, loaded_at) select $1, $4, clock_timestamp() where exists (select from exports)
		on conflict (table_name, mount) do update set loaded_at = excluded.loaded_at`, b, arrivals, zone.String(), mount)
	batch.Queue(`
		delete from orderly.export_days where table_name = $1 and mount = $4 and id not in (
			select distinct on ((written at time zone $2)::date) id from orderly.export_days where table_name = $1 and mount = $4
			order by (written at time zone $2)::date desc, written desc limit $3)`, b, zone.String(), RhythmDays, mount)
	return tx.SendBatch(ctx, &batch).Close()
}
