package main

import (
	"context"
	"fmt"
)

const withHistory = "history: 90d"

func keepingHistory() []scenario {
	return []scenario{{
		name:     "history",
		work:     "The nightly export with `history`",
		baseline: "that night without it",
		target:   1.25,
		rounds:   closeRounds,
		prepare:  prepareHistory,
	}}
}

func prepareHistory(ctx context.Context, b *bench) (c contest, err error) {
	r := b.usualExport()
	first, err := b.reference(ctx, r.tableAfter(0))
	if err != nil {
		return c, err
	}
	second, err := b.reference(ctx, r.tableAfter(1))
	if err != nil {
		return c, err
	}
	loaded, j, err := b.beforeNight(ctx, r, 1, []string{withHistory})
	if err != nil {
		return c, err
	}
	c.orderly = b.loading(loaded, checkingHistory(measuringGrowth(b.syncing(j, 1)), first, second))
	c.baseline, err = b.syncingNight(ctx, r, 1, nil)
	return c, err
}

// checkingHistory runs load, and fails unless orders_at then gives the table as it stood before and after.
func checkingHistory(load task, before, after digest) task {
	return func(ctx context.Context, db database) (usage, error) {
		began, err := queryValue[string](ctx, db.url(), "select now()::text")
		if err != nil {
			return usage{}, err
		}
		used, err := load(ctx, db)
		if err != nil {
			return used, err
		}
		if err := db.checkTableAt(ctx, began, before); err != nil {
			return used, err
		}
		return used, db.checkTableAt(ctx, "now", after)
	}
}

func (d database) checkTableAt(ctx context.Context, moment string, want digest) error {
	table := fmt.Sprintf("orders_at('%s')", moment)
	rows, err := digestRows(ctx, d, table)
	if err != nil {
		return err
	}
	return rows.mustBe(want, table)
}
