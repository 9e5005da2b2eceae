package manifest

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/sql"
)

var repairsQuery = sql.Statement("repairs")

// Repairs are the fixes and discards that users set on one content of a file.
type Repairs struct {
	Digest string
	Lines  map[int64]decode.Repair
}

// PathAndETag identifies one content of a file.
type PathAndETag struct{ Path, ETag string }

// Repairs returns the repairs to each content of the paths.
func (b *Book) Repairs(ctx context.Context, tx pgx.Tx, paths []string) (map[PathAndETag]Repairs, error) {
	all := map[PathAndETag]Repairs{}
	var content PathAndETag
	var line int64
	var repair decode.Repair
	var digest string
	rows, _ := tx.Query(ctx, repairsQuery, b.table, paths)
	_, err := pgx.ForEachRow(rows, []any{&content.Path, &content.ETag, &line, &repair.Fix, &repair.Discard, &digest}, func() error {
		if all[content].Lines == nil {
			all[content] = Repairs{Digest: digest, Lines: map[int64]decode.Repair{}}
		}
		all[content].Lines[line] = repair
		return nil
	})
	return all, err
}

// RenameInRepairs has the fixes name columns by their new names, which are given
// by the old. That is no change to a file's repairs: those that were applied still
// count as applied. The caller holds the lock.
func (b *Book) RenameInRepairs(ctx context.Context, tx pgx.Tx, renames map[string]string) error {
	if len(renames) == 0 {
		return nil
	}
	paths, err := pg.Column[string](ctx, tx, `select distinct path from orderly.bad_rows where table_name = $1 and fix ?| $2`,
		b.table, slices.Collect(maps.Keys(renames)))
	if err != nil || len(paths) == 0 {
		return err
	}
	return b.keepingRepairs(ctx, tx, paths, func() error {
		for old, name := range renames {
			_, err := tx.Exec(ctx, `
				update orderly.bad_rows set fix = fix - $2::text || jsonb_build_object($3::text, fix -> $2::text)
				where table_name = $1 and fix ? $2::text`, b.table, old, name)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// keepingRepairs makes a change to the repairs of the paths, after which those that were applied still count as applied.
func (b *Book) keepingRepairs(ctx context.Context, tx pgx.Tx, paths []string, change func() error) error {
	before, err := b.Repairs(ctx, tx, paths)
	if err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	after, err := b.Repairs(ctx, tx, paths)
	if err != nil {
		return err
	}
	var batch pgx.Batch
	for content, repairs := range before {
		batch.Queue(`update orderly.manifest set repairs = $5 where (table_name, path, etag, repairs) = ($1, $2, $3, $4)`,
			b.table, content.Path, content.ETag, repairs.Digest, after[content].Digest)
	}
	return tx.SendBatch(ctx, &batch).Close()
}
