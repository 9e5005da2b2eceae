package manifest

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/pg"
)

// Content is a stored or remembered content of a file, as an undo sees it.
type Content struct {
	ID             int64
	Path, Delivery string
	ETag           string
	Load           int64 // zero if it is not known
	ReplacedBy     int64 // the load that replaced it, if it is Remembered
	Remembered     bool
	IsPresent      bool // it is its path's present content
	InSource       bool // and the source had that when it was last looked at
	HasBadRows     bool
}

// AllContents returns the stored and the remembered contents, in the order of their ids.
func (b *Book) AllContents(ctx context.Context, tx pgx.Tx) ([]Content, error) {
	return b.contentsWhere(ctx, tx, `(etag is not null or replaced_by is not null)`)
}

// Remembered returns the remembered contents, in the order of their ids.
func (b *Book) Remembered(ctx context.Context, tx pgx.Tx) ([]Content, error) {
	return b.contentsWhere(ctx, tx, `replaced_by is not null`)
}

func (b *Book) contentsWhere(ctx context.Context, tx pgx.Tx, condition string) ([]Content, error) {
	return pg.Structs[Content](ctx, tx, `
		select id, path, delivery, coalesce(etag, read_etag), coalesce(load, 0), coalesce(replaced_by, 0), replaced_by is not null, former = 0,
		       former = 0 and not exists (select from orderly.manifest m where (m.table_name, m.path, m.status) = ($1, f.path, 'missing')), rows_bad > 0
		from orderly.files f where table_name = $1 and `+condition+` order by id`, b.table)
}

// Undo is what undoing some loads does to the contents.
type Undo struct {
	Loads     []int64
	Withdrawn []Content // that counted, and are no more
	Forgotten []Content // that were remembered, and are no more
	Restored  []Content // that were remembered, and count again
	Relinked  []Content // that now belong to another Load, or were ReplacedBy another
	Unwritten []string  // the deliveries whose last rewrite is undone
}

// RecordUndo writes an undo to the manifest. The caller holds the lock, and goes on to call CountOrigins.
func (b *Book) RecordUndo(ctx context.Context, tx pgx.Tx, u Undo) error {
	var removed []string
	var ended []int64
	inSource := map[string]bool{}
	for _, c := range slices.Concat(u.Withdrawn, u.Forgotten) {
		ended = append(ended, c.ID)
		if c.IsPresent {
			removed = append(removed, c.Path)
			inSource[c.Path] = c.InSource
		}
	}
	var restored []string
	for _, c := range u.Restored {
		restored = append(restored, c.Path)
	}
	repairs, err := b.Repairs(ctx, tx, restored)
	if err != nil {
		return err
	}
	var batch pgx.Batch
	batch.Queue(`delete from orderly.loads where id = any ($1)`, u.Loads)
	b.recordRemoved(&batch, slices.Concat(removed, restored)) // a path that has only been registered or rejected since gives way too
	batch.Queue(retireReadings+`id = any ($1)`, ended)
	for _, c := range u.Relinked {
		batch.Queue(`update orderly.files set load = nullif($2, 0), replaced_by = nullif($3, 0), revision = revision + 1 where id = $1`, c.ID, c.Load, c.ReplacedBy)
	}
	for _, c := range u.Restored {
		status := Missing
		if inSource[c.Path] {
			status = Loaded
		}
		batch.Queue(`
			with restored as (
				update orderly.files set former = 0, revision = revision + 1, etag = read_etag, replaced_by = null where id = $1 returning *)
			insert into orderly.manifest (table_name, path, etag, size, status, rows_loaded, shape, repairs)
			select table_name, path, etag, size, $2, rows, shape, $3 from restored`, c.ID, status, repairs[PathAndETag{Path: c.Path, ETag: c.ETag}].Digest)
	}
	// The unchanged parts of an undone rewrite must again look newer in the source than on record.
	// Otherwise, once it is accepted, it would not count as a rewrite, and the old parts would stay.
	batch.Queue(`
		update orderly.files set modified = modified - interval '1 microsecond', revision = revision + 1
		where table_name = $1 and delivery = any ($2) and etag is not null`, b.table, u.Unwritten)
	batch.Queue(`update orderly.deliveries set revision = revision + 1 where table_name = $1`, b.table)
	batch.Queue(nextGeneration, b.table)
	return tx.SendBatch(ctx, &batch).Close()
}
