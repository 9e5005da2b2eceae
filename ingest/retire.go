package ingest

import (
	"context"
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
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
	if err != nil {
		return err
	}
	if state.Before != nil && !equalAt(stage.RetiredBefore(), state.Before) {
		return loader.ErrStartOver
	}
	return nil
}

// retire ends a run. It retires the months that are due, and takes out the rows that the run has stored for
// months that were retired before.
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
	if err != nil {
		return err
	}
	if !isDue && !hasLeftovers {
		return nil
	}
	if err := r.once(ctx, func(tx pgx.Tx) (*tally, error) { return retireIn(ctx, r, tx) }); err != nil {
		return err
	}
	return r.transact(ctx, func(tx pgx.Tx) error { return r.findHolds(ctx, tx) })
}

func isSameRetirement(a, b manifest.Retirement) bool {
	return equalAt(a.Before, b.Before) && equalAt(a.Retain, b.Retain) && a.Held == b.Held
}

// equalAt reports whether both pointers are nil, or point at equal values.
func equalAt[T comparable](a, b *T) bool {
	if a == nil || b == nil {
		return a == b
	}
	return *a == *b
}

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
	isRetired := was.Before != nil && before <= *was.Before
	if err != nil || isRetired {
		return was, next, nil, err
	}
	months, rows, err := monthsBefore(ctx, r, tx, before)
	// Only sync sets Trigger. To the other commands, --allow-mass-delete means something else.
	isAllowed := r.options.AllowMassDelete && r.options.Trigger != ""
	switch {
	case isAgreed, isAllowed && rows > 0:
		next.Before = &before
		next.Retain = &r.cfg.Retain
		return was, next, months, err
	case rows > 0:
		next.Held = hold.OfRetirement(r.cfg.Argument(), firstFew(months), rows)
	}
	return was, next, nil, err
}

// monthsBefore names the table's months before a day, and counts their rows.
func monthsBefore(ctx context.Context, r *run, tx pgx.Tx, before calendar.Day) (months []string, rows int64, err error) {
	days, err := r.table.Rows(ctx, tx)
	maps.DeleteFunc(days, func(day calendar.Day, _ int64) bool { return day >= before })
	for month, ofMonth := range calendar.ByMonth(calendar.Days(days)) {
		months = append(months, month.MonthName())
		for _, day := range ofMonth {
			rows += days[day]
		}
	}
	return months, rows, err
}

// firstDayToStay returns the first day of the first month that is not old enough to retire, or that the
// mirror has not caught up with.
func firstDayToStay(ctx context.Context, r *run, tx pgx.Tx, state manifest.Retirement) (calendar.Day, error) {
	first := calendar.Of(state.Now.Add(-r.cfg.Retain), r.cfg.Timezone).Month()
	isRetired := state.Before != nil && first <= *state.Before
	if isRetired || r.cfg.Publish == "" || r.options.DryRun { // a real run would have published by now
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

// retireIn plans the retirement again, and carries it out. The caller holds the lock.
func retireIn(ctx context.Context, r *run, tx pgx.Tx) (*tally, error) {
	sum := newTally()
	was, next, months, err := planRetirement(ctx, r, tx)
	if err != nil {
		return nil, err
	}
	if was.Before == nil { // the mirror has caught up with every erasure so far
		erasures, err := erasure.For(r.cfg).Version(ctx, tx)
		if err != nil {
			return nil, err
		}
		next.Erased = erasures.Last
	}
	sum.Retired = months
	if err := r.book.RecordRetirement(ctx, tx, next); err != nil || next.Before == nil || r.options.DryRun {
		return sum, err
	}
	if !equalAt(was.Before, next.Before) {
		computer, err := r.stagedComputer(ctx, tx)
		if err != nil {
			return nil, err
		}
		if err := r.book.RetireDeadLetters(ctx, tx, r.cfg, *next.Before, computer); err != nil {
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

// pruneHistory takes out of the table's history what is older than `history` says.
func pruneHistory(ctx context.Context, r *run) error {
	if r.cfg.History == 0 || r.cfg.History == config.Forever {
		return nil
	}
	return r.underLock(ctx, func(tx pgx.Tx) error { return r.table.PruneHistory(ctx, tx) })
}
