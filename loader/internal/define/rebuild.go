package define

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/months"
	"github.com/orderly/orderly/loader/internal/table"
)

// Rebuild is loader.Table.Rebuild. Until it returns, orderly.tables points this
// transaction's batches at the hidden table.
func Rebuild(ctx context.Context, t table.Table, fill func() error) (warnings []string, err error) {
	old, err := Existing(ctx, t)
	if err != nil {
		return nil, err
	}
	if err := months.Lock(ctx, t); err != nil {
		return nil, err
	}
	if old != nil {
		if err := refuseForeignColumns(ctx, t, *old); err != nil {
			return nil, err
		}
	}
	hidden := table.New(t.Tx, t.Config, table.Unique(t.Config.Name, "new"))
	if err := Create(ctx, hidden); err != nil {
		return nil, err
	}
	if err := fill(); err != nil {
		return nil, err
	}
	if warnings, err = Summaries(ctx, hidden, true); err != nil {
		return nil, err
	}

	var lost []string
	if old == nil {
		err = rename(ctx, t, hidden.Relation, t.Relation)
	} else {
		lost, err = replace(ctx, t, t.Relation, hidden.Relation)
	}
	if err != nil {
		return nil, err
	}
	attached, err := months.Attached(ctx, t)
	if err != nil {
		return nil, err
	}
	for _, m := range attached {
		if err := m.TakePlainName(ctx, t); err != nil {
			return nil, err
		}
	}
	return append(warnings, lost...), recordLayout(ctx, t)
}

func refuseForeignColumns(ctx context.Context, t table.Table, old table.Layout) error {
	added, err := table.Column[string](ctx, t, "columns added by hand", t.Table, slices.Collect(maps.Keys(old.Types)))
	if err == nil && len(added) > 0 {
		err = config.Errorf("a rebuild would lose the columns that were added to %s by hand (%s): drop them first", t.Name, strings.Join(added, ", "))
	}
	return err
}
