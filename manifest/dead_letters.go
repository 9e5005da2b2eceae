package manifest

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/quality"
)

// DraftDeadLetters puts the dead letters of one file in a temp table, until Record knows whether the file was
// claimed.
func (b *Book) DraftDeadLetters(ctx context.Context, tx pgx.Tx, file int64, deadLetters []quality.DeadLetter) error {
	_, err := tx.Exec(ctx, `
		create temp table if not exists orderly_drafts (file_id bigint, line bigint, record jsonb, reasons text[], details text[])
		on commit drop`)
	if err != nil {
		return err
	}
	_, err = tx.CopyFrom(ctx, pgx.Identifier{"pg_temp", "orderly_drafts"}, []string{"file_id", "line", "record", "reasons", "details"},
		pgx.CopyFromSlice(len(deadLetters), func(i int) ([]any, error) {
			deadLetter := deadLetters[i]
			return []any{file, deadLetter.Line, deadLetter.Record, deadLetter.Reasons, deadLetter.Details}, nil
		}))
	return err
}

// recordDeadLetters replaces the dead letters of files that were read. It never
// touches a repair, which a user may have set a moment ago.
func (b *Book) recordDeadLetters(batch *pgx.Batch, entries []Entry) {
	if len(entries) == 0 {
		return
	}
	var paths []string
	var drafted []Entry
	for _, entry := range entries {
		paths = append(paths, entry.Path)
		if entry.HasDeadLetters {
			drafted = append(drafted, Entry{ID: entry.ID, Path: entry.Path, ETag: entry.ETag})
		}
	}
	b.withdrawDeadLetters(batch, `select unnest($2::text[])`, paths)
	batch.Queue(`
		update orderly.bad_rows r set present = true, passed = true
		where table_name = $1 and path = any ($2)
		  and etag = (select read_etag from orderly.files f where f.table_name = $1 and f.path = r.path and former = 0)`, b.table, paths)
	if len(drafted) > 0 {
		batch.Queue(`
			insert into orderly.bad_rows (table_name, path, etag, line, record, reasons, details)
			select distinct on (e.id, d.line) $1, e.path, e.etag, d.line, d.record, d.reasons, d.details
			from pg_temp.orderly_drafts d join jsonb_to_recordset($2) e (id bigint, path text, etag text) on e.id = d.file_id
			on conflict (table_name, path, etag, line) do update set reasons = excluded.reasons, details = excluded.details, passed = false`, b.table, drafted)
	}
}

// withdrawDeadLetters deletes the dead letters of the paths that the query selects. Those with a repair are
// only hidden, in case their content comes back.
func (b *Book) withdrawDeadLetters(batch *pgx.Batch, query string, paths []string) {
	const repaired = `(fix is not null or discard)`
	those := `table_name = $1 and path = any (array(` + query + `))`
	batch.Queue(`delete from orderly.bad_rows where not `+repaired+` and `+those, b.table, paths)
	batch.Queue(`update orderly.bad_rows set present = false where `+those, b.table, paths)
}
