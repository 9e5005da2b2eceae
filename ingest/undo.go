package ingest

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/ingest/internal/plan"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/sql"
)

// UndoOptions say what to undo: a Run, or the last load of a Path.
type UndoOptions struct {
	// Table may be left empty for a Run, or if there is only one.
	Table string
	// Run is as in Result.
	Run int64
	// Path names a file, a delivery or one of its parts.
	Path string
	// DryRun reports what would happen, and leaves no trace.
	DryRun bool
}

// Undo takes out the content that a run loaded, and puts back what that replaced, in one transaction and
// without the source. The content is then held until it changes or is accepted.
func (w *Worker) Undo(ctx context.Context, options UndoOptions) ([]Result, error) {
	table, err := w.tableToUndo(ctx, options)
	if err != nil {
		return nil, err
	}
	return w.eachTable(ctx, table, func(r *run) Result {
		r.options.DryRun = options.DryRun
		return loadOrDryRun(ctx, r, "undo", func(r *run) error { return undo(ctx, r, options) })
	})
}

func (w *Worker) tableToUndo(ctx context.Context, options UndoOptions) (name string, err error) {
	tables, err := w.cfg.Select(options.Table)
	switch {
	case err != nil:
		return "", err
	case (options.Run == 0) == (options.Path == ""):
		return "", config.Errorf("say what to undo, in one way: by the number of a run, or with --path")
	case options.Path != "" && len(tables) > 1:
		return "", config.Errorf("there are several tables: say with --table whose file that is")
	case options.Path != "":
		return tables[0].Name.String(), nil
	}
	err = w.inspect(ctx, tables[0].Name.String(), func(r *run) error {
		return pg.WithRollback(ctx, r.db, func(tx pgx.Tx) (err error) {
			if err = sql.Migrate(ctx, tx); err == nil {
				name, err = manifest.Run(options.Run).TableOf(ctx, tx)
			}
			return err
		})
	})
	switch {
	case err != nil:
		return "", err
	case name == "":
		return "", config.Errorf("there is no run %d: `orderly status` and orderly.runs have their numbers", options.Run)
	case !slices.ContainsFunc(tables, func(table *config.Table) bool { return table.Name.String() == name }):
		return "", config.Errorf("run %d was of another table, %s: name that one with --table, under the settings that have it", options.Run, name)
	}
	return name, nil
}

func undo(ctx context.Context, r *run, options UndoOptions) error {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	return r.once(ctx, func(tx pgx.Tx) (*tally, error) {
		loads, err := r.book.Loads(ctx, tx, r.cfg.UndoWithin)
		if err != nil {
			return nil, err
		}
		contents, err := r.book.AllContents(ctx, tx)
		if err != nil {
			return nil, err
		}
		chosen := chooseLoads(options.Run, r.planner().relative(options.Path), loads, contents)
		if len(chosen) == 0 {
			return nil, nothingToUndo(ctx, r, tx, options)
		}
		u := plan.Undo(chosen, loads, contents)
		sum, err := putBack(ctx, r, tx, u)
		if err != nil {
			return nil, err
		}
		if r.cfg.ManyRowsPerKey {
			warnOfSplitOrders(sum, u, contents)
		}
		first := slices.IndexFunc(loads, func(load manifest.Load) bool { return chosen[load.ID] })
		return sum, holdWithdrawn(ctx, r, tx, u, loads[first].Run, contents)
	})
}

// chooseLoads returns the ids of a run's loads or, given a path, the id of the last load that the path has
// had.
func chooseLoads(run int64, path string, loads []manifest.Load, contents []manifest.Content) map[int64]bool {
	name := strings.TrimSuffix(path, "/")
	var own int64 // the load that brought the present content of a part
	for _, c := range contents {
		if c.Path == path && c.IsPresent {
			own = c.Load
			name = ""
		}
	}
	chosen := map[int64]bool{}
	for _, load := range slices.Backward(loads) {
		isLastOfPath := path != "" && len(chosen) == 0 && (load.ID == own || load.Name == name)
		if load.Run == manifest.Run(run) || isLastOfPath {
			chosen[load.ID] = true
		}
	}
	return chosen
}

func nothingToUndo(ctx context.Context, r *run, tx pgx.Tx, options UndoOptions) error {
	within := config.SpellDuration(r.cfg.UndoWithin)
	if options.Path != "" {
		return config.Errorf("nothing was undone: %s has had no load in the last %s, which is `undo_within`, or that is too old or undone already", options.Path, within)
	}
	age, err := manifest.Run(options.Run).Age(ctx, tx)
	switch {
	case err != nil:
		return err
	case age >= r.cfg.UndoWithin:
		return config.Errorf("nothing was undone: run %d is too old, as `undo_within` is %s", options.Run, within)
	}
	return config.Errorf("nothing was undone: run %d loaded no new content, has been undone already, or is too old for what was remembered then", options.Run)
}

// putBack applies an undo to the manifest and the table.
func putBack(ctx context.Context, r *run, tx pgx.Tx, u manifest.Undo) (*tally, error) {
	if err := r.book.RecordUndo(ctx, tx, u); err != nil {
		return nil, err
	}
	ranks, err := rankStored(ctx, r, tx) // `file_order` may have changed, and by time the other parts of a delivery move too
	if err != nil {
		return nil, err
	}
	restored, _, err := r.book.Contents(ctx, tx, idsOf(u.Restored))
	if err != nil {
		return nil, err
	}
	undoing := loader.Undoing{Withdrawn: idsOf(u.Withdrawn), Forgotten: idsOf(u.Forgotten), Restored: map[int64]loader.Position{}}
	for _, c := range restored {
		undoing.Restored[c.ID] = loader.Position{Delivery: c.Delivery, Rank: c.Rank}
		delete(ranks, c.ID)
	}
	change, days, err := r.table.Undo(ctx, tx, undoing, r.newOrigin(tx))
	if err != nil {
		return nil, err
	}
	reranked, err := r.table.Rerank(ctx, tx, ranks)
	if err != nil {
		return nil, err
	}
	change.Add(reranked)
	if err := r.book.CountOrigins(ctx, tx, change.Origins); err != nil {
		return nil, err
	}
	return tallyOfUndo(u, change.Days), r.table.ReviewReturned(ctx, tx, days)
}

func tallyOfUndo(u manifest.Undo, flows loader.Flows) *tally {
	sum := newTally()
	sum.count(flows)
	for _, c := range u.Withdrawn {
		sum.Undone = append(sum.Undone, c.Path)
		if !c.InSource {
			sum.warnings.about(c.Path, "that content is no longer in the source, so it cannot be loaded again")
		}
	}
	for _, c := range u.Restored {
		sum.Restored = append(sum.Restored, c.Path)
	}
	if len(sum.Undone)+len(sum.Restored) == 0 {
		sum.warnings.general("later content has replaced all that was undone, so no row changes")
	}
	return sum
}

// warnOfSplitOrders warns of the parts that an undo leaves as they are, while it adds or removes a bad row in
// another part of their delivery. A bad row keeps its order out of every part, and an undo reads none of them
// again.
func warnOfSplitOrders(sum *tally, u manifest.Undo, contents []manifest.Content) {
	changes, hasBadRows := map[int64]bool{}, map[string]bool{}
	for _, c := range slices.Concat(u.Withdrawn, u.Restored) {
		changes[c.ID] = true
		if c.Delivery != "" && c.HasBadRows {
			hasBadRows[c.Delivery] = true
		}
	}
	for _, c := range contents {
		if hasBadRows[c.Delivery] && !c.Remembered && !changes[c.ID] {
			sum.warnings.about(c.Path, "an order that it shares with a bad row of another part may be incomplete or missing until its delivery loads again")
		}
	}
}
