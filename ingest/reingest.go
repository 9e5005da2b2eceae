package ingest

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
)

// ReingestOptions choose the files to load again: by Globs, by days, or All.
type ReingestOptions struct {
	// Table names the only table to work on.
	Table string
	// Globs match paths relative to the source.
	Globs []string
	// From and To, spelled YYYY-MM-DD, choose the files that feed those days and
	// the ones between. Either may be left open.
	From, To string
	// Since stands for a From that long ago, in the table's time zone.
	Since time.Duration
	// All chooses every file, and sweeps.
	All bool
	// Rebuild builds the table anew from every file, in one transaction. It is
	// how to change the key, the day, the time zone or a column's type.
	Rebuild bool
	// KeepMissing lets Rebuild go ahead although files are missing or rejected. Their
	// stored rows are carried into the new settings; if one cannot be, nothing changes.
	KeepMissing bool
}

// Reingest clears manifest entries and loads those files again.
func (w *Worker) Reingest(ctx context.Context, options ReingestOptions) ([]Result, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	tables, err := w.cfg.Select(options.Table)
	if err != nil {
		return nil, err
	}
	for _, table := range tables {
		if options.byDay() && !table.HasDay() {
			return nil, config.Errorf("%s has no `day` to choose its files by: name them, or choose another table with --table", table.Name)
		}
	}
	return w.eachTable(ctx, options.Table, func(r *run) Result {
		return recordLoad(ctx, r, "reingest", func() error {
			work := reingest
			if options.Rebuild {
				work = rebuild
			}
			if err := work(ctx, r, options); err != nil {
				return err
			}
			return rejudgeHolds(ctx, r)
		})
	})
}

func (o ReingestOptions) byDay() bool { return o.From != "" || o.To != "" || o.Since != 0 }

func (o ReingestOptions) validate() error {
	if o.KeepMissing && !o.Rebuild {
		return config.Errorf("--keep-missing goes with --rebuild: any other re-ingest leaves the rows of missing files as they are")
	}
	ways := 0
	for _, isChosen := range []bool{len(o.Globs) > 0, o.byDay(), o.All || o.Rebuild} {
		if isChosen {
			ways++
		}
	}
	hasTwoStarts := o.Since != 0 && o.From != ""
	if ways != 1 || hasTwoStarts {
		return config.Errorf("say which files to load again, in one way: by globs, --from and --to, --since, --all or --rebuild")
	}
	_, _, err := o.window(time.UTC)
	return err
}

func (o ReingestOptions) window(zone *time.Location) (from, to calendar.Day, err error) {
	from, to = calendar.Date(1900, 1, 1), calendar.Date(2199, 12, 31)
	if o.Since != 0 {
		from = calendar.Of(time.Now().Add(-o.Since), zone)
	}
	if from, err = calendar.Parse(cmp.Or(o.From, from.String())); err != nil {
		return 0, 0, config.Errorf("%w", err)
	}
	if to, err = calendar.Parse(cmp.Or(o.To, to.String())); err != nil {
		return 0, 0, config.Errorf("%w", err)
	}
	if from > to {
		return 0, 0, config.Errorf("the window starts on %s, after it ends on %s: give --to a later day, or start earlier", from, to)
	}
	return from, to, nil
}

func reingest(ctx context.Context, r *run, options ReingestOptions) error {
	if err := prepareToLoad(ctx, r); err != nil {
		return err
	}
	var paths []string // nil for all
	err := r.transact(ctx, func(tx pgx.Tx) (err error) {
		if !options.All {
			if paths, err = choose(ctx, r, tx, options); err != nil || len(paths) == 0 {
				return err
			}
		}
		return r.book.Clear(ctx, tx, paths, nil)
	})
	switch {
	case err != nil:
		return err
	case options.All:
		return r.planner().sweep(ctx)
	}
	return syncPaths(ctx, r, paths)
}

// choose returns the paths that the options name by globs or by days.
func choose(ctx context.Context, r *run, tx pgx.Tx, options ReingestOptions) ([]string, error) {
	if !options.byDay() {
		return r.planner().glob(ctx, tx, options.Globs, nil)
	}
	from, to, err := options.window(r.cfg.Timezone)
	if err != nil {
		return nil, err
	}
	return r.book.PathsWithRowsOn(ctx, tx, from, to)
}
