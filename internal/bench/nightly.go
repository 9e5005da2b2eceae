package main

import (
	"context"
	"time"
)

const (
	exportDays   = 30
	changedEvery = 50 // one order in so many has changed since the export before

	stagingTable = "create temp table staging (like orders) on commit drop"
	upsertAll    = `
		insert into orders select * from staging
		on conflict (order_id) do update set
			customer_id = excluded.customer_id, status = excluded.status, amount = excluded.amount,
			currency = excluded.currency, quantity = excluded.quantity,
			order_date = excluded.order_date, updated_at = excluded.updated_at`
)

func nightly() []scenario {
	return []scenario{{
		name:     "nightly",
		work:     "A nightly export of 600,000 rows, 29/30 of them already loaded",
		baseline: "a staging table, then `INSERT … ON CONFLICT DO UPDATE` of every row",
		target:   2,
		prepare:  prepareNightly,
	}}
}

func prepareNightly(ctx context.Context, b *bench) (c contest, err error) {
	previous, latest := export(0, b.scaled(20_000)), export(1, b.scaled(20_000))
	latest.files[0].orders = edited(latest.files[0].orders, amendSome)
	source, err := b.bucket(ctx, previous, asCSV)
	if err != nil {
		return c, err
	}
	syncOne := b.syncing(bucketJob(source, orderedKeys), 1)
	ours, err := b.template(ctx, syncOne)
	if err != nil {
		return c, err
	}
	theirs, err := b.template(ctx, b.plainCopy(source, orderedKeys))
	if err != nil {
		return c, err
	}
	if err := b.upload(ctx, source, latest, asCSV); err != nil {
		return c, err
	}
	latestAlone, err := b.bucket(ctx, latest, asCSV)
	return contest{
		orderly:  b.loading(ours, b.notingDiskCost(syncOne)),
		baseline: b.loading(theirs, b.upsert(latestAlone)),
	}, err
}

// export is one file with 30 days of orders. They span two months, as those of most nights do.
func export(night, rowsPerDay int) dataset {
	from := firstDay.AddDate(0, 0, 15+night)
	stem := "export-" + from.AddDate(0, 0, exportDays).Format(time.DateOnly)
	return dataset{stem, orderedKeys, []file{{stem, span(night*rowsPerDay, exportDays*rowsPerDay, from, exportDays)}}}
}

func amendSome(o order) order {
	if o.number%changedEvery == 0 {
		return o.amended()
	}
	return o
}

func (b *bench) upsert(bucket string) func(context.Context, database) (usage, error) {
	return func(ctx context.Context, db database) (usage, error) {
		return b.timed(ctx, func() error { return copyInto(ctx, db, stagingTable, "staging", b.stream(ctx, bucket), upsertAll) })
	}
}
