package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/export/mirror"
	"github.com/orderly/orderly/internal/export/pgparquet"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/pg/sqltext"
	"github.com/orderly/orderly/internal/words"
)

// publish catches the mirror up with all that is committed, by this run or any
// other. ended is what cut the run short, if anything did. A fault of the
// mirror fails the run, and leaves the load as it is.
func publish(ctx context.Context, r *run, ended error) {
	if r.cfg.Publish == "" || ctx.Err() != nil || !worthPublishingAfter(ended) {
		return
	}
	switch err := catchUp(ctx, r); {
	case err == nil:
	case ended != nil || errors.Is(err, mirror.ErrOutdated):
		r.total.warnings.general("the mirror is behind: " + err.Error())
	default:
		r.total.fail(err)
	}
}

// worthPublishingAfter is false if the settings were refused, or if the
// database has already had all its attempts.
func worthPublishingAfter(err error) bool {
	_, refused := errors.AsType[*config.Error](err)
	return !refused && (pg.IsFromStore(err) || !errors.Is(err, ErrTemporary))
}

// mirror returns the mirror of the table with these added columns. It sorts them by name, so that the
// published files do not depend on the order in which they were added.
func (r *run) mirror(added []string) *mirror.Mirror {
	agrees := func(ctx context.Context, tx pgx.Tx) (bool, error) {
		if now, err := r.table.Added(ctx, tx); err != nil || !slices.Equal(now, added) {
			return false, err
		}
		return r.book.Agrees(ctx, tx)
	}
	return mirror.New(r.cfg.WithAdded(slices.Sorted(slices.Values(added))), r.worker.mirrors[r.cfg], r.db, agrees)
}

// presentMirror returns the mirror of the table with the added columns that it has now.
func (r *run) presentMirror(ctx context.Context) (*mirror.Mirror, error) {
	var added []string
	if r.cfg.OnNewColumn != config.AddNewColumn {
		return r.mirror(nil), nil
	}
	err := r.transact(ctx, func(tx pgx.Tx) (err error) {
		added, err = r.table.Added(ctx, tx)
		return err
	})
	return r.mirror(added), err
}

// catchUp publishes the days that are due, and takes newly erased rows out of the mirror's retired days.
func catchUp(ctx context.Context, r *run) error {
	m, err := r.presentMirror(ctx)
	if err != nil {
		return err
	}
	erase, err := erasureOfRetired(ctx, r, m)
	if err != nil {
		return err
	}
	due, err := claimMirror(ctx, r, m, erase != nil)
	if err != nil {
		return fmt.Errorf("publish: %w", err)
	}
	for _, day := range due {
		err := r.retry(ctx, func() error { return m.Publish(ctx, day) })
		switch {
		case errors.Is(err, pgparquet.ErrNoFit): // this stops no other day
			r.total.fail(fmt.Errorf("publish %s: %w: declare the column as numeric(p,s), with `round` if need be, and run `orderly reingest --rebuild`", dayName(day), err))
		case err != nil:
			return fmt.Errorf("publish %s: %w", dayName(day), err)
		default:
			r.log.DebugContext(ctx, "published", "day", day.String())
		}
	}
	if erase != nil {
		return r.retry(ctx, erase)
	}
	return nil
}

// claimMirror returns the days that are due, once the mirror is known to be the table's.
func claimMirror(ctx context.Context, r *run, m *mirror.Mirror, hasOtherWork bool) (due []calendar.Day, err error) {
	var kept []mirror.KeptDay
	defer func() { r.total.warnings.general(keptWarnings(r.cfg, kept)...) }()
	findDue := func(tx pgx.Tx) (err error) {
		if err := m.ForgetReturned(ctx, tx); err != nil {
			return err
		}
		if kept, err = mirror.KeptDays(ctx, tx, r.cfg); err != nil {
			return err
		}
		due, err = m.Due(ctx, tx)
		return err
	}
	// A run for an event does not contact the mirror unless it has something to publish.
	isForEvent := len(r.options.Paths) > 0 && !r.options.AcceptMirror
	if isForEvent && !hasOtherWork {
		if err := r.transact(ctx, findDue); err != nil || len(due) == 0 {
			return nil, err
		}
	}
	err = r.retry(ctx, func() error {
		warnings, err := m.Claim(ctx, r.options.AcceptMirror)
		r.total.warnings.general(warnings...)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := r.transact(ctx, findDue); err != nil || len(due) > 0 {
		return due, err
	}
	return nil, r.retry(ctx, func() error { return m.Tidy(ctx) })
}

// keptWarnings tells of the days that are not published again, as the mirror has rows of them that the table
// lacks.
func keptWarnings(table *config.Table, kept []mirror.KeptDay) (warnings []string) {
	var ofDropped, ofAnother, paths []string
	for _, day := range kept {
		paths = append(paths, day.Paths...)
		if len(day.Paths) > 0 {
			ofDropped = append(ofDropped, dayName(day.Day))
		} else {
			ofAnother = append(ofAnother, dayName(day.Day))
		}
	}
	slices.Sort(paths)
	giveUp := fmt.Sprintf("give the rows up with `delete from orderly.kept_days where table_name = %s`", sqltext.Literal(table.Name.String()))
	if len(ofDropped) > 0 {
		warnings = append(warnings, fmt.Sprintf("the mirror keeps %s (%s) as before the table was dropped, since it may have the last copy of the rows of %s: put those files back, or %s",
			words.Count(len(ofDropped), "day"), firstFew(ofDropped), firstFew(slices.Compact(paths)), giveUp))
	}
	if len(ofAnother) > 0 {
		warnings = append(warnings, fmt.Sprintf("the mirror keeps %s (%s) as another database wrote them, since it has rows that the table lacks: copy those objects elsewhere, and %s",
			words.Count(len(ofAnother), "day"), firstFew(ofAnother), giveUp))
	}
	return warnings
}

// auditMirror compares the mirror with the table. It leaves out the days on which the table itself differs
// from its files, as the mirror only follows the table.
func auditMirror(ctx context.Context, r *run, differing []calendar.Day) (differences []mirror.Difference, err error) {
	if r.cfg.Publish == "" {
		return nil, nil
	}
	m, err := r.presentMirror(ctx)
	if err != nil {
		return nil, err
	}
	err = r.retry(ctx, func() (err error) {
		differences, err = m.Audit(ctx)
		return err
	})
	return slices.DeleteFunc(differences, func(d mirror.Difference) bool { return slices.Contains(differing, d.Day) }), err
}

// erasureOfRetired returns a function that takes newly erased rows out of the mirror's retired days, or nil
// if there is no need.
func erasureOfRetired(ctx context.Context, r *run, m *mirror.Mirror) (erase func() error, err error) {
	err = r.transact(ctx, func(tx pgx.Tx) error {
		state, err := r.book.Retirement(ctx, tx)
		if err != nil || state.Before == nil {
			return err
		}
		if err := r.readErasures(ctx, tx); err != nil || r.erasures.Version.Last <= state.Erased {
			return err
		}
		formerly, err := r.table.FormerNames(ctx, tx)
		erase = func() error {
			if err := m.EraseRetired(ctx, *state.Before, r.erasures.Erasures, formerly); err != nil {
				return err
			}
			return pgx.BeginFunc(ctx, r.db, func(tx pgx.Tx) error { return r.book.NoteErasedInMirror(ctx, tx, r.erasures.Version.Last) })
		}
		return err
	})
	return erase, err
}
