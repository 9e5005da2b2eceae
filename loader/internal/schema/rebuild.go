package schema

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/access"
	"github.com/orderly/orderly/loader/internal/partition"
	"github.com/orderly/orderly/loader/internal/table"
)

// Rebuild creates a hidden table under the present settings, has fill load it, and swaps it for the old one.
// Until it returns, orderly.tables points this transaction's batches at the hidden table.
func Rebuild(ctx context.Context, t table.Table, fill func() error) (warnings []string, err error) {
	old, err := readyToRebuild(ctx, t)
	if err != nil {
		return nil, err
	}
	renames := old.Renames(t.Config)
	outstanding, err := Outstanding(ctx, t, t.Table, renames)
	if err != nil {
		return nil, err
	}
	// Readers go on using the old names until the swap, but for those changed by hand.
	standing := old.Renamed(renames.Without(outstanding))
	if err := refuseForeignColumns(ctx, t, standing); err != nil {
		return nil, err
	}
	subscribers, err := WarnOfRenames(ctx, t, *old, renames)
	if err != nil {
		return nil, err
	}
	ofSwap, err := buildAndSwap(ctx, t, standing, fill)
	if err != nil {
		return nil, err
	}
	afterwards, err := followSwap(ctx, t, *old)
	if err != nil {
		return nil, err
	}
	return slices.Concat(ofSwap, afterwards, subscribers), recordLayout(ctx, t)
}

// readyToRebuild locks the months, and returns the layout of the old table. If that is missing, it creates an empty one to swap out.
func readyToRebuild(ctx context.Context, t table.Table) (*table.Layout, error) {
	old, err := Existing(ctx, t)
	if err != nil {
		return nil, err
	}
	if err := partition.Lock(ctx, t); err != nil {
		return nil, err
	}
	if old == nil {
		if err := Create(ctx, t); err != nil {
			return nil, err
		}
		old = new(table.Layout{}.Next(t.Config))
	}
	if err := t.RequireAllRows(ctx); err != nil {
		return nil, err
	}
	_, err = findHistory(ctx, t) // if its names are taken, fail now and not after all the work
	return old, err
}

// buildAndSwap fills a hidden table and its summaries, and puts them in the place of the old table, which has the standing layout.
func buildAndSwap(ctx context.Context, t table.Table, standing table.Layout, fill func() error) (warnings []string, err error) {
	hidden := table.New(t.Tx, t.Config, table.Unique(t.Config.Name, "new"))
	if err := Create(ctx, hidden); err != nil {
		return nil, err
	}
	next, err := beginReplacement(ctx, t, t.Relation, hidden.Relation, standing)
	if err != nil {
		return nil, err
	}
	if next.wasPublished && t.Plain { // a partitioned table's months are created unlogged
		if err := t.On(hidden.Table).Exec(ctx, "stop logging"); err != nil {
			return nil, err
		}
	}
	if _, err := next.survey(ctx, standing); err != nil { // fail now and not after all the work
		return nil, err
	}
	if err := fill(); err != nil {
		return nil, err
	}
	if warnings, err = Summaries(ctx, hidden, true); err != nil {
		return nil, err
	}
	lost, err := next.finish(ctx, func() error { return nameMonths(ctx, t) })
	if err != nil {
		return nil, err
	}
	return append(warnings, lost...), t.Exec(ctx, "end building", t.Name)
}

// followSwap brings the history, and the months' owners and replica identities, in line with the new table.
func followSwap(ctx context.Context, t table.Table, old table.Layout) (warnings []string, err error) {
	if err := renameIn(ctx, t, t.History, old, old.RenamesByHeader(t.Config)); err != nil {
		return nil, err
	}
	if warnings, err = DefineHistory(ctx, t, true); err != nil {
		return nil, err
	}
	repairs, err := access.Repairs(ctx, t, true)
	if err != nil {
		return nil, err
	}
	if err := access.Mend(ctx, t, repairs); err != nil {
		return nil, err
	}
	stalls, err := warnOfInterimNames(ctx, t)
	return append(warnings, stalls...), err
}

// warnOfInterimNames is for subscribers to orderly's own tables. They look up the
// name in a regclass column, and have no relation named like the hidden ones.
func warnOfInterimNames(ctx context.Context, t table.Table) (warnings []string, err error) {
	publications, err := table.Structs[publication](ctx, t, "publications", "orderly.months")
	for _, p := range publications {
		warnings = append(warnings, "a subscriber of publication "+p.Name+" waits at this rebuild unless it has column relation as text in orderly.tables and orderly.months")
	}
	return warnings, err
}

func nameMonths(ctx context.Context, t table.Table) error {
	attached, err := partition.Attached(ctx, t)
	if err != nil || t.Plain {
		return err
	}
	for _, m := range attached {
		if err := m.TakePlainName(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

func refuseForeignColumns(ctx context.Context, t table.Table, old table.Layout) error {
	added, err := table.Column[string](ctx, t, "columns added by hand", t.Table, slices.Collect(maps.Keys(old.Types)))
	if err == nil && len(added) > 0 {
		err = config.Errorf("a rebuild would lose the columns that were added to %s by hand (%s): drop them first", t.Name, strings.Join(added, ", "))
	}
	return err
}
