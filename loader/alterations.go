package loader

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/loader/internal/schema"
)

// Alterations says, each as a verb with its object, what Upgrade, Rename and Define would do to the table.
func (t *Table) Alterations(ctx context.Context, tx pgx.Tx) ([]string, error) {
	format, layout, err := t.recorded(ctx, tx)
	if err != nil {
		return nil, err
	}
	all, err := schema.HistoryAlterations(ctx, t.named(tx))
	if err != nil {
		return nil, err
	}
	if format == 0 {
		return []string{"create the table"}, nil
	}
	if format < Format {
		all = append(all, fmt.Sprintf("upgrade the table from format %d to %d", format, Format))
	}
	renames := layout.Renames(t.declared)
	for _, old := range slices.Sorted(maps.Keys(renames)) {
		all = append(all, fmt.Sprintf("rename column %s to %s", old, renames[old]))
	}
	renamed := layout.Renamed(renames)
	added, widened := schema.Changed(t.declared, renamed)
	for _, c := range added {
		all = append(all, fmt.Sprintf("add column %s", c.Name))
	}
	for _, c := range widened {
		verb := "widen"
		if renamed.Converts(c) {
			verb = "convert"
		}
		all = append(all, fmt.Sprintf("%s column %s to %s", verb, c.Name, c.Type))
	}
	return all, nil
}
