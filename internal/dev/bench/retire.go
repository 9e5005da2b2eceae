package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const allowMassDelete = "--allow-mass-delete"

func retiring() []scenario {
	const smallMonth = "one of 10,000"
	return []scenario{{
		name:     "retire",
		work:     "Retiring a month of 1M rows",
		baseline: smallMonth,
		target:   2,
		rounds:   closeRounds,
		prepare:  retirement(),
	}, {
		name:     "retire-history",
		work:     "Retiring a month of 1M rows from a table with `history`",
		baseline: smallMonth,
		target:   2,
		rounds:   closeRounds,
		prepare:  retirement(withHistory),
	}, {
		name:     "year",
		work:     "A night at the end of a year of exports of 30,000 rows, with `retain` of 90 days",
		baseline: "one in the middle of that year",
		rounds:   1,
		prepare:  prepareYear,
	}}
}

// retainFrom returns the setting under which a day is the oldest to be retained, whatever the date is today.
// It aims at noon of that day, so that the time which passes until it is used does not matter.
func retainFrom(oldest time.Time) string {
	return "retain: " + time.Since(oldest.Add(day/2)).Round(time.Second).String()
}

func retirement(settings ...string) preparer {
	return func(ctx context.Context, b *bench) (c contest, err error) {
		if c.orderly, err = b.retiringMonth(ctx, b.scaled(1_000_000), settings); err != nil {
			return c, err
		}
		c.baseline, err = b.retiringMonth(ctx, b.scaled(10_000), settings)
		return c, err
	}
}

// retiringMonth loads a month of so many rows and a later one that stays. It times a sync that only retires the first.
func (b *bench) retiringMonth(ctx context.Context, rows int, settings []string) (s side, err error) {
	const days = 28
	nextMonth := firstDay.AddDate(0, 1, 0)
	stayingRows := b.scaled(100_000)
	staying := file{"staying", newOrders(0, stayingRows, nextMonth, days)}
	old := file{"old", newOrders(-rows, rows, firstDay, days)}
	both := dataset{fmt.Sprintf("a month of %d rows and the next", rows), orderedKeys, []file{old, staying}}
	source, err := b.bucket(ctx, both, asCSV)
	if err != nil {
		return s, err
	}
	j := bucketJob(source, orderedKeys)
	j.settings = settings
	loaded, err := b.template(ctx, b.syncing(j, len(both.files)))
	if err != nil {
		return s, err
	}
	j.settings = append(slices.Clone(settings), retainFrom(nextMonth))
	j.flags = []string{allowMassDelete}
	s = b.loading(loaded, b.syncing(j, 0))
	s.want, err = b.reference(ctx, dataset{"the month that stays", orderedKeys, []file{staying}})
	return s, err
}
