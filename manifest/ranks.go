package manifest

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/pg"
)

// Ranking is the rank of a stored content, and what that depends on.
type Ranking struct {
	ID             int64
	Path, Delivery string
	ETag           string
	Written        time.Time
	Guessed        bool // Written is only when it loaded
	Rank           []byte
}

// Rankings returns one for each stored content, former ones too.
func (b *Book) Rankings(ctx context.Context, tx pgx.Tx) ([]Ranking, error) {
	return pg.Structs[Ranking](ctx, tx, `
		select id, path, delivery, etag, `+written+`, written is null, rank from orderly.files where table_name = $1 and etag is not null`, b.table)
}

// RecordRanks records the Rank of stored contents, and Written unless it is Guessed. The caller holds the
// lock.
func (b *Book) RecordRanks(ctx context.Context, tx pgx.Tx, rankings []Ranking) error {
	if len(rankings) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		update orderly.files f set (rank, written) = (decode(p."Rank", 'base64'), case when "Guessed" then f.written else "Written" end)
		from jsonb_to_recordset($1) p ("ID" bigint, "Rank" text, "Written" timestamptz, "Guessed" boolean) where f.id = "ID"`, rankings)
	return err
}

// Reread has the next sweep take the files up again, as after a change of settings. The caller holds the lock.
func (b *Book) Reread(ctx context.Context, tx pgx.Tx, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `update orderly.manifest set shape = '' where table_name = $1 and path = any ($2) and status <> 'missing'`, b.table, paths)
	return err
}
