package manifest

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/fileorder"
)

// ResetBut is Reset, except for the stored contents that have the ids. Those keep their entries, but lose
// their shape, so that each file is read again whenever it can be. The caller must call RecordCarried for
// each that is still stored at the end of tx.
func (b *Book) ResetBut(ctx context.Context, tx pgx.Tx, ids []int64) error {
	ids = append([]int64{}, ids...) // not null
	var batch pgx.Batch
	batch.Queue(`
		delete from orderly.manifest m where table_name = $1
		and not exists (select from orderly.files f where f.table_name = $1 and f.path = m.path and former = 0 and id = any ($2))`, b.table, ids)
	batch.Queue(`update orderly.manifest set shape = '' where table_name = $1`, b.table)
	batch.Queue(`update orderly.files set revision = revision + 1, days = '{}', shape = '', named_by = 0 where id = any ($1)`, ids)
	batch.Queue(`delete from orderly.files where table_name = $1 and former <> 0 and id <> all ($2)`, b.table, ids)
	batch.Queue(`
		update orderly.files
		set revision = revision + 1, reset_etag = coalesce(etag, reset_etag), rows_read = 0, rows_bad = 0, named_by = 0,
		    etag = null, size = null, rows = null, days = '{}', shape = null, loaded_at = null
		where table_name = $1 and id <> all ($2)`, b.table, ids)
	batch.Queue(nextGeneration, b.table)
	return tx.SendBatch(ctx, &batch).Close()
}

// Contents returns the stored contents among the ids, former ones too, and the size of each.
// They have only their ID, Path, Revision, ETags, Delivery, Rank, Former and Remembered.
func (b *Book) Contents(ctx context.Context, tx pgx.Tx, ids []int64) (contents []File, sizes []int64, err error) {
	var f File
	var size int64
	var rank []byte
	rows, _ := tx.Query(ctx, `
		select id, path, revision, coalesce(etag, read_etag), delivery, former <> 0, replaced_by is not null, size, rank from orderly.files
		where table_name = $1 and id = any ($2) and (etag is not null or replaced_by is not null) order by path, id`, b.table, ids)
	_, err = pgx.ForEachRow(rows, []any{&f.ID, &f.Path, &f.Revision, &f.StoredETag, &f.Delivery, &f.Former, &f.Remembered, &size, &rank}, func() error {
		f.LoadedETag = f.StoredETag
		f.Rank = fileorder.Rank(rank)
		contents, sizes = append(contents, f), append(sizes, size)
		return nil
	})
	return contents, sizes, err
}

// RecordCarried writes the Rows, Days and RowsDigest that claimed contents have under the new settings, and leaves all else.
func (b *Book) RecordCarried(ctx context.Context, tx pgx.Tx, entries []Entry) error {
	_, err := tx.Exec(ctx, `
		with carried as (
			update orderly.files f set (revision, rows, days, rows_digest) = (revision + 1, e.rows, coalesce(e.days, '{}'), e.rows_digest)
			from jsonb_to_recordset($2) e (id bigint, rows bigint, days date[], rows_digest text) where f.id = e.id
			returning f.path, f.etag, f.rows, f.former)
		update orderly.manifest m set rows_loaded = c.rows from carried c
		where (m.table_name, m.path, m.etag) = ($1, c.path, c.etag) and c.former = 0 and m.status <> 'rejected'`, b.table, entries)
	return err
}
