package ingest

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader"
)

// mend rewrites the days that an audit found to differ. It takes out the rows that belong to no
// file, and loads again the files whose rows are wrong. It gives up what is still wrong after that, and returns it.
func mend(ctx context.Context, r *run, found findings) (givenUp loader.Edits, err error) {
	if err := prepareToLoad(ctx, r); err != nil {
		return nil, err
	}
	if r.cfg.Publish != "" {
		if err := r.underLock(ctx, func(tx pgx.Tx) error { return r.mirror(nil).MakeDue(ctx, tx, found.allDays()) }); err != nil {
			return nil, err
		}
	}
	days := found.days()
	if len(days) == 0 {
		return nil, nil
	}
	paths := found.suspects(len(r.cfg.Key) > 0)

	err = r.underLock(ctx, func(tx pgx.Tx) error {
		if err := r.table.Scrub(ctx, tx, days); err != nil {
			return err
		}
		return r.book.Clear(ctx, tx, paths, days)
	})
	if err != nil {
		return nil, err
	}
	if err := syncPaths(ctx, r, paths); err != nil {
		return nil, err
	}
	if err := restoreFromOthers(ctx, r, days); err != nil {
		return nil, err
	}
	return giveUpEdits(ctx, r, days)
}

// giveUpEdits ends the mending of the days. It takes the rows that still differ as they are, and returns them.
func giveUpEdits(ctx context.Context, r *run, days []calendar.Day) (givenUp loader.Edits, err error) {
	err = r.underLock(ctx, func(tx pgx.Tx) error {
		// A row that was moved to another day by hand has a new copy by now, so the moved one can go.
		if err := r.table.Scrub(ctx, tx, days); err != nil {
			return err
		}
		// If a file could not be read, nothing is given up, since that file may have the rows.
		if err := r.table.Recount(ctx, tx, days); err != nil || r.total.failure() != nil {
			return err
		}
		left, err := r.table.Edits(ctx, tx, r.locker(ctx, tx), nil)
		if err != nil || len(left) == 0 {
			return err
		}
		givenUp, err = r.table.GiveUp(ctx, tx, r.locker(ctx, tx))
		return err
	})
	for day, count := range calendar.InOrder(givenUp) {
		r.total.warnings.general(fmt.Sprintf("%s is given up: it %s, and is now taken as it is", dayName(day), describeEdits(count)))
	}
	return givenUp, err
}

// suspects returns the paths of the files that have, or had, the rows that differ. With a key, an extra row
// may be one that should lose to a row of a retired month, which is not stored. So the files that have
// retired rows are suspects too.
func (f findings) suspects(isKeyed bool) []string {
	named := map[int64]bool{}
	hasExtra := false
	for _, d := range f.differences {
		hasExtra = hasExtra || d.Extra > 0
		for _, id := range d.Files {
			named[id] = true
		}
	}
	isSuspect := func(read *file) bool {
		mayKeepOut := isKeyed && hasExtra && read.tally.Dropped[retiredRule] > 0
		return named[read.id()] || named[read.File.ID] || mayKeepOut
	}
	return collect(filter(f.read, isSuspect), (*file).path)
}

// restoreFromOthers loads again all files of the days that still differ. A row whose best source is gone may
// be in any of them.
func restoreFromOthers(ctx context.Context, r *run, days []calendar.Day) error {
	var paths []string
	err := r.transact(ctx, func(tx pgx.Tx) error {
		left, err := r.table.Edits(ctx, tx, r.locker(ctx, tx), days)
		if err != nil {
			return err
		}
		paths, err = clearFilesOfDays(ctx, r, tx, calendar.Days(left))
		return err
	})
	if err != nil || len(paths) == 0 {
		return err
	}
	return syncPaths(ctx, r, paths)
}
