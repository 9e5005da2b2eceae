package loader

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/loader/internal/apply"
	"github.com/orderly/orderly/loader/internal/define"
	"github.com/orderly/orderly/loader/internal/offer"
	"github.com/orderly/orderly/loader/internal/rank"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// Compile tries the SQL in the table's settings, and returns an error that
// names the line of the first that does not compile. It needs no table, and
// the caller rolls tx back.
func (t *Table) Compile(ctx context.Context, tx pgx.Tx) error {
	return define.Compile(ctx, t.named(tx))
}

// Intact reports whether the table and its summaries still exist, and leave
// Define nothing to mend. It fails if loading would delete rows of the user's
// own tables, or if row security hides rows from this role.
func (t *Table) Intact(ctx context.Context, tx pgx.Tx) (bool, error) {
	return define.Intact(ctx, t.named(tx))
}

// Define creates the table and its summaries, or brings them in line with the
// settings. It reports whether the table is new, and so empty. The caller
// holds the table's lock, and has called Rename and Upgrade.
func (t *Table) Define(ctx context.Context, tx pgx.Tx) (created bool, warnings []string, err error) {
	named := t.named(tx)
	old, err := define.Existing(ctx, named)
	switch {
	case err != nil:
	case old == nil:
		err = define.Create(ctx, named)
	case old.Conflict(t.cfg) != "":
		err = t.needsRebuild(*old)
	case !t.rehearsal:
		warnings, err = t.update(ctx, tx, *old)
	}
	if err != nil || t.rehearsal {
		return old == nil, nil, err
	}
	more, err := define.Summaries(ctx, named, old == nil)
	return old == nil, append(warnings, more...), err
}

// needsRebuild is the error for a layout that has a Conflict with the settings.
func (t *Table) needsRebuild(old table.Layout) error {
	var hint string
	added, _ := define.Changed(t.cfg, old)
	if len(added) > 0 && len(t.cfg.Columns)-len(added) < len(old.Types) {
		hint = "; a column that only has a new name needs `renamed_from` instead"
	}
	return config.Errorf("%s: run `orderly reingest --rebuild` to build the table anew from its files%s", old.Conflict(t.cfg), hint)
}

func (t *Table) update(ctx context.Context, tx pgx.Tx, old table.Layout) (warnings []string, err error) {
	if err := define.Align(ctx, t.named(tx)); err != nil {
		return nil, err
	}
	if err := t.relabel(ctx, tx, old); err != nil {
		return nil, err
	}
	return define.Grow(ctx, t.named(tx), old)
}

// relabel gives each row a _file_id and _line of its own before a column becomes
// a wider numeric, after which its digest no longer tells it from another with the same.
func (t *Table) relabel(ctx context.Context, tx pgx.Tx, old table.Layout) error {
	_, widened := define.Changed(t.cfg, old)
	if !slices.ContainsFunc(widened, func(c config.Column) bool { return c.Type.Kind == config.Numeric }) {
		return nil
	}
	s, err := New(old.Settings(t.cfg), false).Stage(ctx, tx)
	if err == nil {
		err = stage.Confirm(ctx, s.output)
	}
	if err != nil {
		return err
	}
	offers, err := offer.Unchanged(ctx, s.output)
	if err != nil {
		return err
	}
	difference, err := rank.Work(ctx, offers, rank.DistinctLabels)
	if err != nil {
		return err
	}
	_, err = apply.Apply(ctx, difference, t.token)
	return err
}

// Rebuild builds the table anew under the present settings, whatever changed.
// While fill loads the files into a hidden table, readers go on using the old
// one; they wait only for the swap at the end. The caller holds the table's
// lock, and fill works inside tx.
func (t *Table) Rebuild(ctx context.Context, tx pgx.Tx, fill func() error) (warnings []string, err error) {
	return define.Rebuild(ctx, t.named(tx), fill)
}
