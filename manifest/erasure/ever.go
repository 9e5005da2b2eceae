package erasure

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Ever reports whether the table may have stored rows that were erased. Those outlast a rule that is deleted.
func (b Book) Ever(ctx context.Context, tx pgx.Tx) (ever bool, err error) {
	err = tx.QueryRow(ctx, `
		select exists (select from orderly.erasures where table_name = $1)
		    or exists (select from orderly.runs where table_name = $1 and trigger = 'erase')`, b.name).Scan(&ever)
	return ever, err
}
