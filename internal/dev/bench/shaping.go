package main

import (
	"context"
	"fmt"
)

const twoComputed = `
      cents: {type: bigint, sql: amount * 100}
      buyer: {type: text, sql: "md5(customer_id::text)"}`

func shaping() []scenario {
	return []scenario{{
		name:     "computed-backfill",
		work:     "The CSV backfill with two computed columns",
		baseline: "plain `COPY`, without them",
		target:   1.2,
		prepare:  prepareComputedBackfill,
	}, {
		name:     "computed-failing",
		work:     "One file of 1M rows, for one of which an expression fails",
		baseline: "that file without the row",
		target:   2,
		prepare:  prepareFailingRow,
	}, {
		name:     "computed-night",
		work:     "A night with two computed columns",
		baseline: "the upsert of new or newer rows, without them",
		target:   0.65,
		prepare:  againstSQL(rolling{key: orderedKeys, columns: twoComputed}, upsertNewer),
	}, {
		name:     "erasures-night",
		work:     "A night with 10,000 erasures, which match 2% of the rows",
		baseline: "the same night without them",
		target:   1.3,
		prepare:  prepareErasuresNight,
	}, {
		name:     "each",
		work:     "One JSON file of 5M line items, with `each`",
		baseline: "one of 500,000",
		target:   12,
		maxMiB:   256,
		prepare:  prepareEach,
	}}
}

func prepareComputedBackfill(ctx context.Context, b *bench) (contest, error) {
	data := b.backfillFiles(orderedKeys)
	source, err := b.bucket(ctx, data, asCSV)
	j := bucketJob(source, data.key)
	j.columns = twoComputed
	return contest{
		orderly:  b.loading(b.empty, b.syncing(j, len(data.files))),
		baseline: b.loading(b.empty, b.plainCopy(source, data.key)),
	}, err
}

// prepareFailingRow puts the failing row last, so that all of the file is read again for its dead letter.
func prepareFailingRow(ctx context.Context, b *bench) (c contest, err error) {
	rows := b.scaled(1_000_000)
	loading := func(more int) (side, error) {
		orders := edited(newOrders(0, rows+more, firstDay, 1), func(o order) order {
			// The day follows from the number alone, so that both sides have the same good rows.
			o = newOrder(o.number, firstDay.AddDate(0, 0, int(o.number)*100/rows))
			if o.number > int64(rows) {
				o.customer = 0 // which the expression divides by
			}
			return o
		})
		data := dataset{fmt.Sprintf("%d and %d failing", rows, more), orderedKeys, []file{{"orders", orders}}}
		source, err := b.bucket(ctx, data, asCSV)
		j := bucketJob(source, data.key)
		j.columns = "\n      share: {type: bigint, sql: 1000000 / customer_id}"
		j.settings = []string{"max_bad_rows: 1"}
		return b.loading(b.empty, b.syncing(j, 1)), err
	}
	if c.orderly, err = loading(1); err != nil {
		return c, err
	}
	c.baseline, err = loading(0)
	return c, err
}

func prepareErasuresNight(ctx context.Context, b *bench) (c contest, err error) {
	erasing := b.usualExport()
	erasing.erasures = 10_000
	if c.orderly, err = b.syncingNight(ctx, erasing, 1, nil); err != nil {
		return c, err
	}
	c.baseline, err = b.syncingNight(ctx, b.usualExport(), 1, nil)
	return c, err
}
