package manifest

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Readings is what a run has found out about whether the source can be read.
type Readings struct {
	Failed map[string]string // the errors, by path; the mount of a source stands for its listing
	Read   []string          // the other paths that it has looked at
	Swept  []string          // the mounts under which it has looked at them all
}

// RecordReadings keeps what could not be read on record until it has been.
func (b *Book) RecordReadings(ctx context.Context, tx pgx.Tx, readings Readings) error {
	if len(readings.Failed)+len(readings.Read)+len(readings.Swept) == 0 {
		return nil
	}
	paths, errors := []string{}, []string{}
	for path, text := range readings.Failed {
		paths = append(paths, path)
		errors = append(errors, text)
	}
	_, err := tx.Exec(ctx, `
		with read as (delete from orderly.unread where table_name = $1 and (path ^@ any ($5) or path = any ($4)) and path <> all ($2))
		insert into orderly.unread (table_name, path, error) select $1, * from unnest($2::text[], $3::text[]) order by 2
		on conflict (table_name, path) do update set error = excluded.error, since = excluded.since`, b.table, paths, errors, readings.Read, readings.Swept)
	return err
}
