package manifest

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// A stored row names, in its _file_id, the reading of a file at which it was written. When the
// content of that reading is replaced or removed, the reading is retired: it keeps its row in
// orderly.files, as a former one without content, for as long as any stored row names it.

// retireReadings is a statement that has to be completed with a condition on orderly.files.
const retireReadings = `
	update orderly.files
	set former = id, revision = revision + 1, read_etag = coalesce(etag, read_etag), held_back = false, load = null, replaced_by = null,
	    etag = null, size = null, rows = null, days = '{}', shape = null, loaded_at = null, reset_etag = null,
	    delivery = '', modified = null, rank = '', written = null, rows_digest = '', filled = null, unread = null
	where `

// CountOrigins notes how many more stored rows name each file, or fewer. The caller holds the lock.
func (b *Book) CountOrigins(ctx context.Context, tx pgx.Tx, gains map[int64]int64) error {
	var batch pgx.Batch
	b.countOrigins(&batch, gains)
	return tx.SendBatch(ctx, &batch).Close()
}

func (b *Book) countOrigins(batch *pgx.Batch, gains map[int64]int64) {
	var ids, rows []int64
	for id, gain := range gains {
		ids, rows = append(ids, id), append(rows, gain)
	}
	if len(ids) > 0 {
		batch.Queue(`
			update orderly.files f set named_by = named_by + gain from unnest($1::bigint[], $2::bigint[]) g (id, gain)
			where f.id = g.id and f.id = any ($1)`, ids, rows)
	}
	batch.Queue(`delete from orderly.files where table_name = $1 and former <> 0 and etag is null and named_by = 0 and replaced_by is null`, b.table)
}

// NewOrigin adds a retired reading of a path, as the origin of rows that are written without reading the
// file. CountOrigins deletes it again unless some row names it.
func (b *Book) NewOrigin(ctx context.Context, tx pgx.Tx, path string, rehearsal bool) (id int64, err error) {
	err = tx.QueryRow(ctx, `
		insert into orderly.files (id, table_name, path, former)
		select id, $2, $3, id from (select `+newID+` from (values (1)) one (n) offset 0) new (id)
		returning id`, rehearsal, b.table, path).Scan(&id)
	return id, err
}

// Storage is a cheap look at whether a table stores rows that it has no use for.
type Storage struct {
	MayHaveUnused bool // some files are gone, and over twice as many rows are stored as are visible
	VisibleRows   int64
	UnusedIsNoted bool // an earlier run has recorded some unused rows
}

// Storage reads it from the counts that are on record.
func (b *Book) Storage(ctx context.Context, tx pgx.Tx) (s Storage, err error) {
	err = tx.QueryRow(ctx, `
		select case when exists (select from orderly.manifest where table_name = $1 and status = 'missing')
		              or exists (select from orderly.files where table_name = $1 and former <> 0 and etag is not null)
		       then (select sum(named_by) from orderly.files where table_name = $1) > 2 * visible else false end,
		       visible, exists (select from orderly.tables where table_name = $1 and unused_rows > 0)
		from (select coalesce(sum(rows), 0)::bigint from orderly.days where table_name = $1) days (visible)`,
		b.table).Scan(&s.MayHaveUnused, &s.VisibleRows, &s.UnusedIsNoted)
	return s, err
}
