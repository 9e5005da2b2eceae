package manifest

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/manifest/erasure"
)

// Retirement is how far a table's months are retired.
type Retirement struct {
	Before *calendar.Day  // the first day that is not retired; nil while no month is
	Retain *time.Duration // the shortest `retain` that the user has agreed to; nil before the first retirement
	Erased int64          // the last erasure that has reached those months of the mirror
	Held   string         // why some months are not retired, though they are due
	Now    time.Time      // by the database's clock
}

// Retirement returns how far the table's months are retired.
func (b *Book) Retirement(ctx context.Context, tx pgx.Tx) (r Retirement, err error) {
	err = tx.QueryRow(ctx, `
		select before, retain, coalesce(erased, 0), coalesce(held, ''), now() from (select) one left join orderly.retired on table_name = $1`,
		b.table).Scan(&r.Before, &r.Retain, &r.Erased, &r.Held, &r.Now)
	return r, err
}

// RecordRetirement records a retirement, and takes the retired days off every file's days. The caller holds
// the lock.
func (b *Book) RecordRetirement(ctx context.Context, tx pgx.Tx, r Retirement) error {
	_, err := tx.Exec(ctx, `
		with fed as (update orderly.files set days = array(select day from unnest(days) day where day >= $2) where table_name = $1 and days[1] < $2)
		insert into orderly.retired as was (table_name, before, retain, erased, held) values ($1, $2, $3, $4, nullif($5, ''))
		on conflict (table_name) do update set (before, retain, erased, held) = ($2, $3, greatest($4, was.erased), excluded.held)`,
		b.table, r.Before, r.Retain, r.Erased, r.Held)
	return err
}

// NoteErasedInMirror records that the erasures up to an id have reached the mirror's retired months.
func (b *Book) NoteErasedInMirror(ctx context.Context, tx pgx.Tx, erasure int64) error {
	_, err := tx.Exec(ctx, `update orderly.retired set erased = greatest(erased, $2) where table_name = $1`, b.table, erasure)
	return err
}

// RetireDeadLetters takes out the dead letters of the retired days. If only a fix puts a row on such a day,
// it keeps that much of the fix, or the row would be a bad one again when its file is next read. The caller
// holds the lock.
func (b *Book) RetireDeadLetters(ctx context.Context, tx pgx.Tx, cfg *config.Table, before calendar.Day, computer func(path string) decode.Compute) error {
	lines, err := erasure.For(cfg).DeadLettersBefore(ctx, tx, before, computer)
	if err != nil || len(lines) == 0 {
		return err
	}
	var paths []string
	for _, line := range lines {
		paths = append(paths, line.Path)
	}
	var givesDay []string
	for column, isNeeded := range cfg.Needed(cfg.Day) {
		if isNeeded {
			givesDay = append(givesDay, column)
		}
	}
	return b.keepingRepairs(ctx, tx, paths, func() error {
		_, err := tx.Exec(ctx, `
			with lines as (select * from jsonb_to_recordset($2) l ("Path" text, "ETag" text, "Line" bigint, "ByFix" boolean)),
			gone as (delete from orderly.bad_rows where table_name = $1 and (path, etag, line) in (select "Path", "ETag", "Line" from lines where not "ByFix"))
			update orderly.bad_rows set record = null, details = reasons, fix = (select jsonb_object_agg(key, value) from jsonb_each(fix) where key = any ($3))
			where table_name = $1 and (path, etag, line) in (select "Path", "ETag", "Line" from lines where "ByFix")`, b.table, lines, givesDay)
		return err
	})
}
