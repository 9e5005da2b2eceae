package arrivals

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// List is one content of a file that names parts.
type List struct {
	Path, ETag string
	Content    []byte
}

// Lists visits the lists that were saved.
func (b Book) Lists(ctx context.Context, tx pgx.Tx, visit func(List)) error {
	var list List
	rows, _ := tx.Query(ctx, `select path, etag, content from orderly.lists where table_name = $1`, b)
	_, err := pgx.ForEachRow(rows, []any{&list.Path, &list.ETag, &list.Content}, func() error {
		visit(list)
		return nil
	})
	return err
}

// SaveLists saves the lists, and deletes those at the paths that are gone.
func (b Book) SaveLists(ctx context.Context, tx pgx.Tx, lists []List, gone []string) error {
	var batch pgx.Batch
	batch.Queue(`delete from orderly.lists where table_name = $1 and path = any ($2)`, b, gone)
	for _, list := range lists {
		batch.Queue(`
			insert into orderly.lists (table_name, path, etag, content) values ($1, $2, $3, $4)
			on conflict (table_name, path) do update set (etag, content) = (excluded.etag, excluded.content)`, b, list.Path, list.ETag, list.Content)
	}
	return tx.SendBatch(ctx, &batch).Close()
}
