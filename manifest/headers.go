package manifest

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/pg"
)

// NoteHeaders remembers headers of a source that no column reads, and returns those that
// were not known before. The caller holds the lock.
func (b *Book) NoteHeaders(ctx context.Context, tx pgx.Tx, mount string, headers []string) (news []string, err error) {
	if len(headers) == 0 {
		return nil, nil
	}
	noted, err := pg.Column[string](ctx, tx, `select unnest(headers) from orderly.settings where table_name = $1`, b.table)
	if err != nil {
		return nil, err
	}
	isKnown := map[string]bool{}
	for _, header := range noted { // each has its mount in front, unless that was before the table had sources
		isKnown[decode.HeaderKey(strings.TrimPrefix(header, mount))] = true
	}
	var mounted []string
	for _, header := range headers {
		if key := decode.HeaderKey(header); !isKnown[key] {
			isKnown[key] = true
			news = append(news, header)
			mounted = append(mounted, mount+header)
		}
	}
	if len(news) == 0 {
		return nil, nil
	}
	_, err = tx.Exec(ctx, `update orderly.settings set headers = headers || $2::text[] where table_name = $1`, b.table, mounted)
	return slices.Sorted(slices.Values(news)), err
}

// NoteNewHeaders records the unread headers that came after the source's first load. They count against the
// table's health.
func (b *Book) NoteNewHeaders(ctx context.Context, tx pgx.Tx, mount string, headers []string) error {
	if len(headers) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		update orderly.settings set new_headers = jsonb_set(new_headers, array[$2::text], coalesce(new_headers -> $2::text, '[]') || to_jsonb($3::text[]))
		where table_name = $1`, b.table, mount, headers)
	return err
}
