package ingest

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest/erasure"
	"github.com/orderly/orderly/sql"
)

// prepare brings the table in line with the settings. As a rule it already is,
// and no lock is needed.
func (r *run) prepare(ctx context.Context) error {
	var sum *tally
	err := r.transact(ctx, func(tx pgx.Tx) error {
		sum = newTally()
		intact, err := r.table.Intact(ctx, tx)
		if err != nil {
			return err
		}
		agrees, err := r.book.Agrees(ctx, tx)
		if err != nil {
			return err
		}
		if agrees && intact {
			return nil
		}
		if err := r.adopt(ctx, tx, sum); err != nil {
			return err
		}
		if len(sum.flows) == 0 || r.options.DryRun {
			return nil
		}
		return r.recordProgress(ctx, tx, sum)
	})
	if err != nil {
		return err
	}
	if len(sum.flows) > 0 { // it changed rows, and so counts as a batch
		r.total.add(sum)
	} else {
		r.total.warnings = append(r.total.warnings, sum.warnings...)
	}
	return nil
}

// adopt makes the run's settings and format the table's. It counts in sum the rows that this changes.
func (r *run) adopt(ctx context.Context, tx pgx.Tx, sum *tally) (err error) {
	if err := r.book.Lock(ctx, tx); err != nil {
		return err
	}
	if err := followName(ctx, r, tx); err != nil {
		return err
	}
	if r.options.DryRun {
		if r.total.Alterations, err = r.alterations(ctx, tx); err != nil {
			return err
		}
	}
	moved, err := adoptSettings(ctx, r, tx, false)
	if err != nil {
		return err
	}
	renamed, err := r.table.Rename(ctx, tx)
	if err != nil {
		return err
	}
	upgraded, err := upgrade(ctx, r, tx)
	if err != nil {
		return err
	}
	if err := r.table.CheckPathValues(ctx, tx, moved); err != nil {
		return err
	}
	if err := giveUpDropped(ctx, r, tx); err != nil {
		return err
	}
	created, warnings, err := r.table.Define(ctx, tx)
	r.total.adopted = true
	r.total.warnings.general(slices.Concat(renamed, warnings)...)
	if err != nil {
		return err
	}
	if created {
		if err := r.book.ForgetLoads(ctx, tx); err != nil {
			return err
		}
		return r.book.Reset(ctx, tx)
	}
	if err := rerank(ctx, r, tx, sum); err != nil || !upgraded {
		return err
	}
	if err := r.table.Excuse(ctx, tx); err != nil {
		return err
	}
	if err := respellKeys(ctx, r, tx, sum); err != nil {
		return err
	}
	return erasePadded(ctx, r, tx, sum)
}

// alterations says what adopt would change.
func (r *run) alterations(ctx context.Context, tx pgx.Tx) ([]string, error) {
	differs, err := r.book.Differs(ctx, tx)
	if err != nil {
		return nil, err
	}
	all, err := r.table.Alterations(ctx, tx)
	switch {
	case differs.Shape:
		all = append(all, "adopt changed settings, read every file again, and stop the workers that have the old settings")
	case differs.Settings:
		all = append(all, "adopt changed settings, and stop the workers that have the old ones")
	}
	return all, err
}

// followColumns carries the changes that tx is about to make to the columns into the repairs, erasures and
// dead letters. known has the sources that the table had before. The caller holds the lock.
func (r *run) followColumns(ctx context.Context, tx pgx.Tx, known []*config.Table) error {
	renames, err := r.table.Renames(ctx, tx) // the new names, by the old
	if err != nil {
		return err
	}
	if err := r.book.RenameInRepairs(ctx, tx, renames); err != nil {
		return err
	}
	return erasure.For(r.cfg).Follow(ctx, tx, known)
}

// requireFormat fails unless this release can read the table as it is, and reports whether the
// table exists. Commands that change nothing call it in place of prepare.
func (r *run) requireFormat(ctx context.Context, tx pgx.Tx) (exists bool, err error) {
	version, isCurrent, err := sql.Version(ctx, tx)
	switch {
	case err != nil:
		return false, err
	case !isCurrent && version > 0:
		return false, r.needsUpgrade()
	case !isCurrent: // orderly has never run on this database
		return false, nil
	}
	format, err := r.table.Format(ctx, tx)
	switch {
	case err != nil:
		return false, err
	case format == 0:
		return false, r.refuseRenamed(ctx, tx)
	case format < loader.Format:
		return true, r.needsUpgrade()
	}
	return true, nil
}

func (r *run) needsUpgrade() error {
	return config.Errorf("an earlier release wrote %s, and this command changes nothing: `%s` upgrades it", r.cfg.Name, hold.Command("sync", r.cfg.Argument()))
}

func (r *run) refuseRenamed(ctx context.Context, tx pgx.Tx) error {
	former, err := r.table.FormerName(ctx, tx)
	if err == nil && former != "" {
		err = config.Errorf("%s was renamed to %s, and this command changes nothing: `%s` has orderly's records follow", former, r.cfg.Name, hold.Command("sync", r.cfg.Argument()))
	}
	return err
}

// requirePrepared is requireFormat, and also fails if prepare would create the table or adopt the settings.
func (r *run) requirePrepared(ctx context.Context, tx pgx.Tx) error {
	exists, err := r.requireFormat(ctx, tx)
	if err != nil {
		return err
	}
	sync := hold.Command("sync", r.cfg.Argument())
	if !exists {
		return config.Errorf("orderly has no table %s in this database, and this command changes nothing: `%s` creates it", r.cfg.Name, sync)
	}
	agrees, err := r.book.Agrees(ctx, tx)
	if err == nil && !agrees {
		err = config.Errorf("the settings of %[1]s are not those that it was loaded under, and this command changes nothing: "+
			"`%[2]s --dry-run` says what they would alter, and `%[2]s` applies them", r.cfg.Name, sync)
	}
	return err
}
