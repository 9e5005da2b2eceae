package ingest

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/mirror"
	"github.com/orderly/orderly/internal/pg"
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

func catchUp(ctx context.Context, r *run) error {
	m := mirror.New(r.cfg, r.worker.mirrors[r.cfg], r.db, r.book.Agrees)
	var due []calendar.Day
	err := r.transact(ctx, func(tx pgx.Tx) (err error) {
		due, err = m.Due(ctx, tx)
		return err
	})
	// A run for an event that changed nothing does not contact the mirror.
	if err == nil && len(due) == 0 && len(r.options.Paths) == 0 {
		err = r.retry(ctx, func() error { return m.Tidy(ctx) })
	}
	if err != nil {
		return fmt.Errorf("publish: %w", err)
	}
	for _, day := range due {
		if err := r.retry(ctx, func() error { return m.Publish(ctx, day) }); err != nil {
			return fmt.Errorf("publish %s: %w", day, err)
		}
		r.log.DebugContext(ctx, "published", "day", day.String())
	}
	return nil
}
