package loader

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
)

// Rebuild builds the table anew under the present settings, whatever changed.
// While fill loads the files into a hidden table, readers go on using the old
// one; they wait only for the swap at the end. The caller holds the table's
// lock, and fill works inside tx.
func (t *Table) Rebuild(ctx context.Context, tx pgx.Tx, fill func() error) (warnings []string, err error) {
	old, err := t.existing(ctx, tx)
	if err != nil {
		return nil, err
	}
	if err := t.lockMonths(ctx, tx); err != nil {
		return nil, err
	}
	hidden := t.cfg.Name
	if old != nil {
		if err := t.refuseForeignColumns(ctx, tx, *old); err != nil {
			return nil, err
		}
		hidden = unique(t.cfg.Name, "new")
	}
	t.relation, t.rebuilding = hidden, true
	if err := t.create(ctx, tx); err != nil {
		return nil, err
	}
	if err := fill(); err != nil {
		return nil, err
	}
	t.rebuilding = false
	if warnings, err = t.defineSummaries(ctx, tx, true); err != nil || old == nil {
		return warnings, err
	}

	lost, err := replace(ctx, tx, t.cfg.Name, hidden)
	if err != nil {
		return nil, err
	}
	t.relation = t.cfg.Name
	months, err := t.months(ctx, tx)
	if err != nil {
		return nil, err
	}
	for _, m := range months {
		if err := t.nameMonth(ctx, tx, m.Start, m.Relation); err != nil {
			return nil, err
		}
	}
	return append(warnings, lost...), nil
}

func (t *Table) refuseForeignColumns(ctx context.Context, tx pgx.Tx, old layout) error {
	added, err := pg.Column[string](ctx, tx, `
		select attname::text from pg_attribute
		where attrelid = $1::text::regclass and attnum > 0 and not attisdropped and attname <> all ($2::name[] || '{_day, _file_id, _line}')
		order by attnum`, t.relation.Quoted(), slices.Collect(maps.Keys(old.Types)))
	if err == nil && len(added) > 0 {
		err = config.Errorf("a rebuild would lose the columns that were added to %s by hand (%s): drop them first", t.name, strings.Join(added, ", "))
	}
	return err
}
