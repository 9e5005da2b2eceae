package manifest

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/pg"
)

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
			b.table, content[0], content[1], repairs.Digest, after[content].Digest)
	}
	return tx.SendBatch(ctx, &batch).Close()
}
