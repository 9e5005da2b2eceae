package ingest

import (
	"context"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/hold"
)

// AcceptOptions say which held content to let in.
type AcceptOptions struct {
	// Table may be left empty unless several have something held.
	Table string
	// Paths are relative to the source. Each is a file, a delivery or one of its parts, or a glob of held names.
	Paths []string
	// DryRun reports what would happen, and leaves no trace.
	DryRun bool
}

// Accept lets held content in for good, and loads it.
func (w *Worker) Accept(ctx context.Context, options AcceptOptions) ([]Result, error) {
	if len(options.Paths) == 0 {
		return nil, config.Errorf("name the files or deliveries to accept")
	}
	table, err := w.tableWithHolds(ctx, options.Table)
	switch {
	case err != nil:
		return nil, err
	case table == "":
		return nil, config.Errorf("no table has anything held: `orderly sync` judges new content, and `orderly status` names what is held")
	}
	return w.eachTable(ctx, table, func(r *run) Result {
		r.options.DryRun = options.DryRun
		return loadOrDryRun(ctx, r, "accept", func(r *run) error { return accept(ctx, r, options.Paths) })
	})
}

func accept(ctx context.Context, r *run, paths []string) error {
	if err := prepareToLoad(ctx, r); err != nil {
		return err
	}
	holds, err := r.allHolds(ctx)
	if err != nil {
		return err
	}
	holds = slices.DeleteFunc(holds, func(h hold.Hold) bool { return h.Gone })
	var chosen []hold.Hold
	for _, path := range paths {
		named, err := holdsAt(ctx, r, holds, r.planner().relative(path))
		if err != nil {
			return err
		}
		chosen = append(chosen, named...)
	}
	slices.SortFunc(chosen, func(a, b hold.Hold) int { return strings.Compare(a.Name, b.Name) })
	chosen = slices.Compact(chosen)
	if err := r.underLock(ctx, func(tx pgx.Tx) error { return r.holds.Accept(ctx, tx, chosen) }); err != nil {
		return err
	}
	// Only the content that was held is accepted. Any that has come since is judged as usual.
	if err := syncPaths(ctx, r, heldParts(chosen)); err != nil {
		return err
	}
	return rejudgeHolds(ctx, r)
}

// holdsAt returns the holds that a path names, and fails if there are none. It tries the path as a name, then
// as a glob, and then as a part of a delivery.
func holdsAt(ctx context.Context, r *run, holds []hold.Hold, path string) ([]hold.Hold, error) {
	having := func(name func(hold.Hold) bool) []hold.Hold {
		return slices.DeleteFunc(slices.Clone(holds), func(h hold.Hold) bool { return !name(h) })
	}
	found := having(func(h hold.Hold) bool { return h.Name == strings.TrimSuffix(path, "/") })
	if len(found) == 0 && doublestar.ValidatePattern(path) {
		found = having(func(h hold.Hold) bool { return doublestar.MatchUnvalidated(path, h.Name) })
	}
	if len(found) == 0 && r.cfg.SourceOf(path).Delivery != nil {
		parts, err := r.planner().named(ctx, []string{path}, false)
		if err != nil {
			return nil, err
		}
		found = having(func(h hold.Hold) bool {
			return slices.ContainsFunc(parts, func(f *file) bool { return f.Content() == h.Content })
		})
	}
	if len(found) == 0 {
		return nil, config.Errorf("nothing is held at %s: `orderly sync` judges new content, and `orderly status` names what is held", path)
	}
	return found, nil
}

// tableWithHolds returns the table that is named or is the only one, or else the only table that has
// something held, or else "". An answer to a hold that is meant for one table must not reach another.
func (w *Worker) tableWithHolds(ctx context.Context, name string) (string, error) {
	tables, err := w.cfg.Select(name)
	if err != nil {
		return "", err
	}
	if len(tables) == 1 {
		return tables[0].Name.String(), nil
	}
	var results []Result
	for _, table := range tables {
		result := w.inTurn(ctx, table, func(r *run) Result { return rehearse(ctx, r, nil) })
		if result.Err != nil {
			return "", result.Err
		}
		results = append(results, result)
	}
	return onlyTableWithHolds(results)
}

// tableToShrink is tableWithHolds for --allow-mass-delete, which also reaches content that no run has seen yet.
func (w *Worker) tableToShrink(ctx context.Context, options SyncOptions) (string, error) {
	if name, err := w.tableWithHolds(ctx, options.Table); err != nil || name != "" {
		return name, err
	}
	options.AllowMassDelete, options.DryRun = false, true
	results, err := w.Sync(ctx, options)
	if ctx.Err() != nil {
		return "", err
	}
	return onlyTableWithHolds(results) // a table that failed will say so in the real run
}

func onlyTableWithHolds(results []Result) (string, error) {
	var names []string
	for _, result := range results {
		if len(result.Held) > 0 {
			names = append(names, result.Table)
		}
	}
	if len(names) > 1 {
		return "", config.Errorf("several tables have something held (%s): say with --table which one is meant", firstFew(names))
	}
	if len(names) == 0 {
		return "", nil
	}
	return names[0], nil
}
