package schema

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/orderly/orderly/loader/internal/table"
)

// Renames returns the renames that `renamed_from` has yet to make. It fails if a new name is taken.
func Renames(ctx context.Context, t table.Table) (table.Renames, error) {
	layout, err := recorded(ctx, t)
	if err != nil {
		return nil, err
	}
	renames := layout.Renames(t.Config)
	if len(renames) == 0 {
		return nil, nil
	}
	columns, err := table.Column[string](ctx, t, "columns", t.Table)
	for _, c := range t.Config.Fields() {
		old := c.RenamedFrom
		switch {
		case renames[old] == "":
		case layout.Has(c.Name):
			return nil, c.At.Errorf("cannot rename column %s to %s, as %s was loaded with both: choose another name, or use `from` in place of `renamed_from`",
				old, c.Name, t.Name)
		case slices.Contains(columns, old) && slices.Contains(columns, c.Name):
			return nil, c.At.Errorf("cannot rename column %s to %s, as %s has both: drop the %s that was added by hand, or choose another name",
				old, c.Name, t.Name, c.Name)
		}
	}
	return renames, err
}

// Outstanding returns those of the renames for which a relation still has the old
// name. The user may have made the others by hand.
func Outstanding(ctx context.Context, t table.Table, relation string, renames table.Renames) (table.Renames, error) {
	if len(renames) == 0 {
		return nil, nil
	}
	columns, err := table.Column[string](ctx, t, "columns", relation)
	outstanding := maps.Clone(renames)
	maps.DeleteFunc(outstanding, func(old, name string) bool { return !slices.Contains(columns, old) && slices.Contains(columns, name) })
	return outstanding, err
}

// Rename renames columns in the table and the private ones beside it, and records that.
func Rename(ctx context.Context, t table.Table, old table.Layout, renames table.Renames) error {
	if len(renames) == 0 {
		return nil
	}
	err := withoutBlocking(ctx, t, func() error {
		for _, relation := range []string{t.Table, t.Superseded, t.OutOfRange, t.Aside, t.History} {
			if err := renameIn(ctx, t, relation, old, renames); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("rename the table's columns: %w", err)
	}
	return t.Exec(ctx, "record layout", t.Name, old.Renamed(renames))
}

// renameIn makes those of the renames whose stored column the relation has.
func renameIn(ctx context.Context, t table.Table, relation string, layout table.Layout, renames table.Renames) error {
	if len(renames) == 0 {
		return nil
	}
	columns, err := table.Column[string](ctx, t, "columns", relation)
	if err != nil {
		return err
	}
	for _, old := range columns {
		name := renames[old]
		isStored := layout.Types[old] != ""
		if name == "" || !isStored || slices.Contains(columns, name) {
			continue
		}
		if err := renameColumn(ctx, t, relation, old, name); err != nil {
			return err
		}
	}
	return nil
}

func renameColumn(ctx context.Context, t table.Table, relation, old, name string) error {
	return t.With(table.Parts{Rows: relation, Name: table.Quote(old), NewName: table.Quote(name)}).Exec(ctx, "rename column")
}

// WarnOfRenames returns a warning for each publication and renamed column. A subscriber hears of no DDL, and waits
// until it has made the rename too.
func WarnOfRenames(ctx context.Context, t table.Table, old table.Layout, renames table.Renames) (warnings []string, err error) {
	if len(renames) == 0 {
		return nil, nil
	}
	publications, err := table.Structs[publication](ctx, t, "publications", t.Table)
	for _, p := range publications {
		for _, name := range slices.Sorted(maps.Keys(renames)) {
			if old.Types[name] != "" {
				warnings = append(warnings, fmt.Sprintf("a subscriber of publication %s waits until it renames column %s of %s to %s too", p.Name, name, t.Name, renames[name]))
			}
		}
	}
	return warnings, err
}
