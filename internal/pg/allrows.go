package pg

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// AllRows runs read so that its queries fail where row-level security would
// silently hide rows from them. That lasts until tx ends.
func AllRows[T any](ctx context.Context, tx pgx.Tx, read func() (T, error)) (result T, err error) {
	var role string
	if err := tx.QueryRow(ctx, `select quote_ident(current_user), set_config('row_security', 'off', true)`).Scan(&role, nil); err != nil {
		return result, err
	}
	result, err = read()
	// Only the routine tells this error apart: a missing right has the same code, and the message may be translated.
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Routine == "check_enable_rls" {
		err = fmt.Errorf("%w; rows could be left out, so run `alter role %s bypassrls` (for a view, on its owner), "+
			"or connect as the table's owner without `force row level security`", err, role)
	}
	return result, err
}
