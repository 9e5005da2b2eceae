package extract

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

// state is a row of orderly.watermarks. The zero value has every row read.
type state struct {
	LastValue *time.Time // the watermark: the greatest cursor value that was exported
	OpenSince *time.Time // no transaction that was open at the time began before this
	Overlap   string     // a digest of the exported rows that the next extract will read again
	Settings  string     // as in shape
	LastFile  string     // the name of the latest extract
}

func loadState(ctx context.Context, tx pgx.Tx, table *config.Table) (state, error) {
	found, err := pg.Structs[state](ctx, tx, `
		select last_value, open_since, overlap, settings, last_file from orderly.watermarks where table_name = $1`, table.Name.String())
	if err != nil || len(found) == 0 {
		return state{}, err
	}
	return found[0], nil
}

func (s state) save(ctx context.Context, tx pgx.Tx, table *config.Table) error {
	_, err := tx.Exec(ctx, `
		insert into orderly.watermarks (table_name, last_value, open_since, overlap, settings, last_file)
		values ($1, $2, $3, $4, $5, $6)
		on conflict (table_name) do update set last_value = $2, open_since = $3, overlap = $4, settings = $5, last_file = $6`,
		table.Name.String(), s.LastValue, s.OpenSince, s.Overlap, s.Settings, s.LastFile)
	return err
}
