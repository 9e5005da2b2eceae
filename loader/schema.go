package loader

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/schema"
	"github.com/orderly/orderly/loader/internal/table"
)

// Compile tries the SQL in the table's settings, and returns an error that
// names the line of the first that does not compile. It needs no table, and
// the caller rolls tx back.
func (t *Table) Compile(ctx context.Context, tx pgx.Tx) error {
	return schema.Compile(ctx, t.named(tx))
}

// Intact reports whether the table and its summaries still exist, and leave
// Define nothing to mend. It fails if loading would delete rows of the user's
// own tables, if row security hides rows from this role, or if a column was retyped by hand.
func (t *Table) Intact(ctx context.Context, tx pgx.Tx) (bool, error) {
	return schema.Intact(ctx, t.named(tx))
}

// Define creates the table and its summaries, or brings them in line with the
// settings. It reports whether the table is new, and so empty. The caller
// holds the table's lock, and has called Rename and Upgrade.
func (t *Table) Define(ctx context.Context, tx pgx.Tx) (created bool, warnings []string, err error) {
	named := t.named(tx)
	old, err := schema.Existing(ctx, named)
	if err != nil {
		return false, nil, err
	}
	created = old == nil
	switch {
	case created:
		err = schema.Create(ctx, named)
	case old.Conflict(t.cfg) != "":
		err = t.needsRebuild(*old)
	default:
		warnings, err = t.update(ctx, tx, *old)
	}
	if err != nil || t.rehearsal {
		return created, nil, err
	}
	ofHistory, err := schema.DefineHistory(ctx, named, created)
	if err != nil {
		return false, nil, err
	}
	ofSummaries, err := schema.Summaries(ctx, named, created)
	warnings = slices.Concat(warnings, ofHistory, ofSummaries)
	if err != nil {
		return created, warnings, err
	}
	if err := schema.Align(ctx, named); err != nil { // for a summary that is new
		return created, warnings, err
	}
	if !created && changesDigests(t.cfg, *old) {
		err = t.Excuse(ctx, tx)
	}
	return created, warnings, err
}

// changesDigests reports whether stored rows print otherwise once their columns are widened.
func changesDigests(cfg *config.Table, old table.Layout) bool {
	_, widened := schema.Changed(cfg, old)
	return slices.ContainsFunc(widened, func(c config.Column) bool { return c.Type.Kind == config.Numeric || old.Converts(c) })
}

// needsRebuild is the error for a layout that has a Conflict with the settings.
func (t *Table) needsRebuild(old table.Layout) error {
	var hint string
	added, _ := schema.Changed(t.cfg, old)
	losesColumns := len(t.cfg.Columns)-len(added) < len(old.Types)
	if len(added) > 0 && losesColumns {
		hint = "; a column that only has a new name needs `renamed_from` instead"
	}
	return config.Errorf("%s: run `orderly reingest --rebuild` to build the table anew from its files%s", old.Conflict(t.cfg), hint)
}

func (t *Table) update(ctx context.Context, tx pgx.Tx, old table.Layout) (warnings []string, err error) {
	named := t.named(tx)
	if t.rehearsal {
		_, changed := schema.Changed(t.cfg, old)
		_, err := schema.Widenings(ctx, named, old, changed)
		return nil, err
	}
	if err := schema.Align(ctx, named); err != nil {
		return nil, err
	}
	return schema.Grow(ctx, named, old)
}

// Rebuild builds the table anew under the present settings, whatever changed.
// While fill loads the files into a hidden table, readers go on using the old
// one; they wait only for the swap at the end. The caller holds the table's
// lock, and fill works inside tx.
func (t *Table) Rebuild(ctx context.Context, tx pgx.Tx, fill func() error) (warnings []string, err error) {
	return schema.Rebuild(ctx, t.named(tx), fill)
}
