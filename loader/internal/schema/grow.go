package schema

import (
	"context"
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/table"
)

// Changed returns the columns that the settings add to a layout, and those that they widen.
func Changed(cfg *config.Table, old table.Layout) (added, widened []config.Column) {
	for _, c := range cfg.Columns {
		if was := old.Types[c.Name]; was == "" {
			added = append(added, c)
		} else if was != c.Type.String() {
			widened = append(widened, c)
		}
	}
	return added, widened
}

// Grow adds and widens columns, and records the new layout.
func Grow(ctx context.Context, t table.Table, old table.Layout) (warnings []string, err error) {
	added, changed := Changed(t.Config, old)
	widened, err := Widenings(ctx, t, old, changed)
	if err != nil {
		return nil, err
	}
	if len(added)+len(widened) > 0 {
		err = withoutBlocking(ctx, t, func() (err error) {
			if len(widened) == 0 {
				return alter(ctx, t, added, nil)
			}
			warnings, err = withoutViews(ctx, t, t.Relation, func() error { return inTheWay(alter(ctx, t, added, widened)) })
			return err
		})
	}
	if err == nil && len(added) > 0 {
		err = t.Exec(ctx, "count added columns", t.Name, len(added))
	}
	if err != nil {
		return nil, fmt.Errorf("change the table's columns: %w", err)
	}
	return warnings, recordLayout(ctx, t)
}

func alter(ctx context.Context, t table.Table, added []config.Column, widened []table.Typed) error {
	if err := alterRelation(ctx, t, t.Table, added, widened); err != nil {
		return err
	}
	if err := alterRelation(ctx, t, t.Superseded, added, widened); err != nil || !t.Keyed {
		return err
	}
	keys := slices.DeleteFunc(slices.Clone(widened), func(c table.Typed) bool {
		return !slices.ContainsFunc(t.Config.Key, func(key string) bool { return table.Quote(key) == c.Name })
	})
	return alterRelation(ctx, t, t.OutOfRange, nil, keys)
}

func alterRelation(ctx context.Context, t table.Table, relation string, added []config.Column, widened []table.Typed) error {
	for _, c := range added {
		column := table.Parts{Rows: relation, Name: table.Quote(c.Name), Type: c.Type.SQL()}
		if relation == t.Superseded {
			column.Type += table.Collation(c)
		}
		if err := t.With(column).Exec(ctx, "add column"); err != nil {
			return err
		}
	}
	if len(widened) == 0 {
		return nil
	}
	return t.With(table.Parts{Rows: relation, Typed: widened}).Exec(ctx, "widen columns") // in one statement, as each would rewrite the relation
}

// Add adds columns under `on_new_column: add`. Where a name is a better spelling of an added column's, it renames
// that column instead.
func Add(ctx context.Context, t table.Table, names []string) (warnings []string, err error) {
	old, err := recorded(ctx, t)
	if err != nil {
		return nil, err
	}
	had := t.Config.Added()
	merged := decode.MergeNames(had, names)
	renames := table.Renames{}
	for i, name := range had {
		if merged[i] != name {
			renames[name] = merged[i]
			warnings = append(warnings, fmt.Sprintf("the added column %s is now named %s, as a file spells its header so", name, merged[i]))
		}
	}
	subscribers, err := WarnOfRenames(ctx, t, old, renames)
	if err != nil {
		return nil, err
	}
	if err := Rename(ctx, t, old, renames); err != nil {
		return nil, err
	}
	if _, err := Grow(ctx, table.New(t.Tx, t.Config.WithAdded(merged), t.Relation), old.Renamed(renames)); err != nil {
		return nil, err
	}
	lost, err := DefineHistory(ctx, table.New(t.Tx, t.Config.WithAdded(nil), t.Relation), false)
	if err != nil {
		return nil, err
	}
	warnings = append(warnings, lost...)
	publications, err := table.Structs[publication](ctx, t, "publications", t.Table)
	for _, name := range merged[len(had):] {
		warnings = append(warnings, "added column "+name+", as text")
		for _, p := range publications {
			subscribers = append(subscribers, fmt.Sprintf("a subscriber of publication %s waits until it adds column %s to %s too", p.Name, name, t.Name))
		}
	}
	return append(warnings, subscribers...), err
}
