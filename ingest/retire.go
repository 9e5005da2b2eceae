package ingest

import (
	"context"
	"maps"

	"github.com/jackc/pgx/v5"
	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/export/mirror"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/loader"
	"github.com/orderly/orderly/manifest"
	"github.com/orderly/orderly/manifest/erasure"
)

// retiredRule is the name under which the rows of retired months count among the dropped.
const retiredRule = "retired"

// confirmRetired has a batch start over if another worker has retired more months. The caller holds the lock.
func (r *run) confirmRetired(ctx context.Context, tx pgx.Tx, stage *loader.Stage) error {
	if r.cfg.Retain == 0 {
		return nil
	}
	state, err := r.book.Retirement(ctx, tx)
	if staged := stage.RetiredBefore(); err == nil && state.Before != nil && (staged == nil || *staged != *state.Before) {
		return loader.ErrStartOver
	}
	return err
}

// retire ends a run. It retires the months that are due, and takes out what the run has stored of those that were.
func retire(ctx context.Context, r *run) error {
	hasLeftovers := r.total.Dropped[retiredRule] > 0 && len(r.cfg.Key) > 0
	if r.cfg.Retain == 0 && !hasLeftovers {
		return nil
	}
	var isDue bool
	err := r.transact(ctx, func(tx pgx.Tx) error {
		was, next, _, err := planRetirement(ctx, r, tx)
		isDue = !isSameRetirement(was, next)
		return err
	})
	if err != nil || !isDue && !hasLeftovers {
		return err
	}
	if err := r.once(ctx, func(tx pgx.Tx) (*tally, error) { return retireIn(ctx, r, tx) }); err != nil {
		return err
	}
	return r.transact(ctx, func(tx pgx.Tx) error { return r.findHolds(ctx, tx) })
}

func isSameRetirement(a, b manifest.Retirement) bool {
	return equalAt(a.Before, b.Before) && equalAt(a.Retain, b.Retain) && a.Held == b.Held
}

func equalAt[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }

// planRetirement returns the state as it is and as it is to be, and the months that have rows and are to go.
func planRetirement(ctx context.Context, r *run, tx pgx.Tx) (was, next manifest.Retirement, months []string, err error) {
	if was, err = r.book.Retirement(ctx, tx); err != nil || r.cfg.Retain == 0 {
		return was, was, nil, err
	}
	next = was
	next.Held = ""
	isAgreed := was.Retain != nil && r.cfg.Retain >= *was.Retain
	if isAgreed {
		next.Retain = &r.cfg.Retain
	}
	before, err := firstDayToStay(ctx, r, tx, was)
	if err != nil || was.Before != nil && before <= *was.Before {
		return was, next, nil, err
	}
	days, err := r.table.Rows(ctx, tx)
	maps.DeleteFunc(days, func(day calendar.Day, _ int64) bool { return day >= before })
	var rows int64
	for month, ofMonth := range calendar.ByMonth(calendar.Days(days)) {
		months = append(months, month.MonthName())
		for _, day := range ofMonth {
			rows += days[day]
		}
	}
	isAllowed := r.options.AllowMassDelete && r.options.Trigger != "" // to another command than sync, it means something else
	switch {
	case isAgreed || isAllowed && rows > 0:
		next.Before, next.Retain = &before, &r.cfg.Retain
		return was, next, months, err
	case rows > 0:
		next.Held = hold.OfRetirement(r.cfg.Argument(), some(months), rows)
	}
	return was, next, nil, err
}

// firstDayToStay starts the first month that is not old enough, or that the mirror has not caught up with.
func firstDayToStay(ctx context.Context, r *run, tx pgx.Tx, state manifest.Retirement) (calendar.Day, error) {
	first := calendar.Of(state.Now.Add(-r.cfg.Retain), r.cfg.Timezone).Month()
	isRetired := state.Before != nil && first <= *state.Before
	if isRetired || r.cfg.Publish == "" || r.options.DryRun { // which would have published
		return first, nil
	}
	added, err := r.table.Added(ctx, tx)
	if err != nil {
		return first, err
	}
	lagging, err := r.mirror(added).FirstLagging(ctx, tx)
	if lagging != nil {
		first = min(first, lagging.Month())
	}
	return first, err
}

// retireIn does that under the lock.
func retireIn(ctx context.Context, r *run, tx pgx.Tx) (*tally, error) {
	sum := newTally()
	was, next, months, err := planRetirement(ctx, r, tx)
	if err != nil {
		return nil, err
	}
	if was.Before == nil { // the mirror has caught up with every erasure so far
		erasures, err := erasure.For(r.cfg).Version(ctx, tx)
		if next.Erased = erasures.Last; err != nil {
			return nil, err
		}
	}
	sum.Retired = months
	if err := r.book.RecordRetirement(ctx, tx, next); err != nil || next.Before == nil || r.options.DryRun {
		return sum, err
	}
	if !equalAt(was.Before, next.Before) {
		stage, err := r.table.Stage(ctx, tx)
		if err != nil {
			return nil, err
		}
		computer := func(path string) decode.Compute { return stage.Computer(ctx, path) }
		if err := r.book.RetireLetters(ctx, tx, r.cfg, *next.Before, computer); err != nil {
			return nil, err
		}
	}
	change, err := r.table.Retire(ctx, tx, *next.Before, r.newOrigin(tx))
	if err != nil {
		return nil, err
	}
	sum.count(change.Days)
	if len(months) > 0 {
		if err := r.book.NextGeneration(ctx, tx); err != nil {
			return nil, err
		}
	}
	return sum, r.book.CountOrigins(ctx, tx, change.Origins)
}

// erasureOfRetired returns what takes newly erased rows out of the mirror's retired days, or nil if there is no need.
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

// pruneHistory takes out of it what is too old.
func pruneHistory(ctx context.Context, r *run) error {
	if r.cfg.History == 0 || r.cfg.History == config.Forever {
		return nil
	}
	return r.underLock(ctx, func(tx pgx.Tx) error { return r.table.PruneHistory(ctx, tx) })
}
