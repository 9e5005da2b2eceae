package loader

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/loader/internal/schema"
)

// Renames returns the new names, by the old, of the columns that `renamed_from` has
// yet to rename. It fails if one is taken. The caller holds the table's lock, and
// goes on to Rename or Rebuild in tx.
func (t *Table) Renames(ctx context.Context, tx pgx.Tx) (map[string]string, error) {
	return schema.Renames(ctx, t.named(tx))
}

// Rename renames in place the columns that Renames returns. A rehearsal leaves the table as it is, and from here
// on loads it under the old names.
func (t *Table) Rename(ctx context.Context, tx pgx.Tx) (warnings []string, err error) {
	named := t.named(tx)
	old, err := schema.Existing(ctx, named)
	if err != nil || old == nil {
		return nil, err
	}
	renames := old.Renames(t.cfg)
	if len(renames) == 0 {
		return nil, nil
	}
	if renamed := old.Renamed(renames); renamed.Conflict(t.cfg) != "" { // before any reader has to wait
		return nil, t.needsRebuild(renamed)
	}
	if warnings, err = schema.WarnOfRenames(ctx, named, *old, renames); err != nil {
		return nil, err
	}
	if t.rehearsal {
		outstanding, err := schema.Outstanding(ctx, named, named.Table, renames)
		if err != nil {
			return nil, err
		}
		t.cfg = outstanding.Undo(t.cfg)
		renames = renames.Without(outstanding)
	}
	return warnings, schema.Rename(ctx, named, *old, renames)
}

// FormerName returns the name under which the table is recorded, or "" unless it has been renamed in both
// the database and the settings. It fails if it has been renamed in the database alone.
func (t *Table) FormerName(ctx context.Context, tx pgx.Tx) (string, error) {
	former, err := schema.FormerName(ctx, t.named(tx))
	if err == nil && former == "" {
		_, err = schema.Existing(ctx, t.named(tx))
	}
	return former, err
}

// FollowName renames the private tables of a renamed table, once its records have the new name. The caller holds
// the locks of both names.
func (t *Table) FollowName(ctx context.Context, tx pgx.Tx, former string) error {
	return schema.FollowName(ctx, t.named(tx), former)
}

// FormerNames returns the names that each renamed column has had.
func (t *Table) FormerNames(ctx context.Context, tx pgx.Tx) (map[string][]string, error) {
	_, layout, err := t.recorded(ctx, tx)
	return layout.Formerly, err
}
