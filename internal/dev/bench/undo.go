package main

import (
	"context"
	"strconv"
)

const (
	// closeRounds is for a target so close to 1 that the noise between rounds would decide a median of three.
	closeRounds = 7
	// exitHeld is the status of an undo, since it leaves the undone content held.
	exitHeld = 3
)

func undoing() []scenario {
	const forgetful = "that night with `undo_within: 0s`"
	return []scenario{{
		name:     "remember",
		work:     "The nightly export as one overwritten path, with the default `undo_within`",
		baseline: forgetful,
		target:   1.05,
		rounds:   closeRounds,
		prepare:  remembering(1),
	}, {
		name:     "remember-10th",
		work:     "The 10th such night, which also forgets a content that is a week old",
		baseline: forgetful,
		target:   1.05,
		rounds:   closeRounds,
		prepare:  remembering(9),
	}, {
		name:     "undo-night",
		work:     "`undo` of a nightly export under a name of its own",
		baseline: "its load",
		target:   2,
		prepare:  undoingNight(rolling{key: orderedKeys}),
	}, {
		name:     "undo-overwrite",
		work:     "`undo` of a nightly export that overwrote the one before",
		baseline: "its load",
		target:   2,
		prepare:  undoingNight(rolling{key: orderedKeys, onePath: true}, replaceByPath),
	}}
}

// remembering measures what it costs to remember a previous content on that night. It overwrites
// a path, since a file under a new name leaves nothing to remember.
func remembering(night int) preparer {
	return func(ctx context.Context, b *bench) (c contest, err error) {
		r := rolling{key: orderedKeys, rowsPerDay: b.scaled(usualRowsPerDay), onePath: true, ages: true}
		night := b.scaledSpan(night)
		if c.orderly, err = b.syncingNight(ctx, r, night, []string{replaceByPath}); err != nil {
			return c, err
		}
		c.baseline, err = b.syncingNight(ctx, r, night, []string{replaceByPath, "undo_within: 0s"})
		return c, err
	}
}

// undoingNight compares the undo of the second night, which must leave the table of the first, with its load.
func undoingNight(r rolling, settings ...string) preparer {
	return func(ctx context.Context, b *bench) (c contest, err error) {
		r.rowsPerDay = b.scaled(usualRowsPerDay)
		before, j, err := b.beforeNight(ctx, r, 1, settings)
		if err != nil {
			return c, err
		}
		after, err := b.clone(ctx, before)
		if err != nil {
			return c, err
		}
		_, load, err := b.sync(ctx, after, j)
		if err != nil {
			return c, err
		}
		if err := after.vacuum(ctx); err != nil {
			return c, err
		}

		undo := j
		undo.exit = exitHeld
		c.orderly = b.loading(after, b.running(undo, "undo", strconv.FormatInt(load.Run, 10)))
		if c.orderly.want, err = b.reference(ctx, r.tableAfter(0)); err != nil {
			return c, err
		}
		c.baseline = b.loading(before, b.syncing(j, 1))
		c.baseline.want, err = b.reference(ctx, r.tableAfter(1))
		return c, err
	}
}
