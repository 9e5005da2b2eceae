package schema

import (
	"context"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader/internal/access"
	"github.com/orderly/orderly/loader/internal/table"
)

// Align follows what has changed about the table since its months were made: its owner, its row security, its
// publications. If a reader is in the way, it leaves the repairs to a later run, unless a load depends on one.
func Align(ctx context.Context, t table.Table) error {
	repairs, err := access.Repairs(ctx, t, false)
	if err != nil || len(repairs) == 0 {
		return err
	}
	mend := func() error { return access.Mend(ctx, t, repairs) }
	if slices.ContainsFunc(repairs, func(r access.Repair) bool { return r.Vital }) {
		return withoutBlocking(ctx, t, mend)
	}
	if err := forAMoment(ctx, t, mend); pg.Code(err) != pgerrcode.LockNotAvailable {
		return err
	}
	return nil
}

// createPrivate creates the table and the private ones beside it. A private table keeps the owner and grants of
// the one that it replaces. If it replaces none, it is for the table's owner alone.
func createPrivate(ctx context.Context, t table.Table) error {
	private := []string{t.Superseded}
	if t.Keyed {
		private = append(private, t.OutOfRange)
	}
	before := make([][]attachment, len(private))
	for i, relation := range private {
		var err error
		if before[i], err = table.Structs[attachment](ctx, t, "owner and grants", relation); err != nil {
			return err
		}
	}
	indexes := table.Parts{
		Name:    table.Quote(table.Unique(t.Config.Name, "orderly_keys").Table),
		NewName: table.Quote(table.Unique(t.Config.Name, "orderly_files").Table),
	}
	if err := t.With(indexes).Exec(ctx, "create table"); err != nil {
		return err
	}
	if err := t.On(t.Table).Exec(ctx, "watch"); err != nil {
		return err
	}
	for i, relation := range private {
		if len(before[i]) == 0 {
			if err := access.Private(ctx, t, relation); err != nil {
				return err
			}
			continue
		}
		if err := t.On(relation).Exec(ctx, "empty for subscribers"); err != nil {
			return err
		}
		if _, err := reattach(ctx, t, relation, before[i]); err != nil {
			return err
		}
	}
	return access.CloseSchema(ctx, t)
}
