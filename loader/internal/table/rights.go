package table

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
)

// Beside names the other relations from which a load deletes the table's data.
func (t Table) Beside() []string {
	names := []string{t.Superseded, t.History}
	for _, s := range t.Config.Summaries {
		names = append(names, s.Name.Quoted())
	}
	return names
}

// RequireAllRows fails if row security keeps any row from this role. PostgreSQL
// would leave such rows out of every read and delete without a word.
func (t Table) RequireAllRows(ctx context.Context) error {
	var relation, role string
	switch err := t.Row(ctx, "hidden by row security", append(t.Beside(), t.Table)).Scan(&relation, &role); {
	case errors.Is(err, pgx.ErrNoRows):
		return nil
	case err != nil:
		return err
	}
	return config.Errorf("row-level security restricts role %[1]s on %[2]s, and orderly must see every row: connect as a role that it does not apply to, "+
		"or `create policy orderly on %[2]s to %[1]s using (true)` and keep restrictive policies off that role", role, relation)
}
