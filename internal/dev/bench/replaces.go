package main

import (
	"context"
	"fmt"
	"time"
)

func replacing() []scenario {
	return []scenario{{
		name:     "snapshot",
		work:     "A nightly snapshot of 2M rows, 1% of them changed, with `replaces: table`",
		baseline: "`TRUNCATE` and `COPY`, with a primary key and a date index",
		target:   0.5,
		prepare:  prepareSnapshot,
	}, {
		name:     "customers",
		work:     "That snapshot in a table without a day",
		baseline: "`TRUNCATE` and `COPY`, with a primary key",
		target:   0.5,
		maxMiB:   256,
		prepare:  prepareUndatedSnapshot,
	}, {
		name:     "snapshot-30th",
		work:     "The 30th snapshot of 100,000 rows, in which every row has the export's date",
		baseline: "the 3rd",
		target:   1.3,
		prepare:  prepareThirtiethSnapshot,
	}, {
		name:     "window",
		work:     "The nightly export of 600,000 rows without a key, with `replaces: days`",
		baseline: "`DELETE` of those days and `COPY`, with a date index",
		target:   0.7,
		prepare:  prepareWindow,
	}}
}

func prepareSnapshot(ctx context.Context, b *bench) (contest, error) {
	return b.secondSnapshot(ctx, false)
}

func prepareUndatedSnapshot(ctx context.Context, b *bench) (contest, error) {
	return b.secondSnapshot(ctx, true)
}

func (b *bench) secondSnapshot(ctx context.Context, undated bool) (c contest, err error) {
	all := ledger{days: b.scaledSpan(400), rowsPerDay: b.scaled(5000)}
	first, second := all.snapshot(0), all.snapshot(1)
	source, err := b.ownBucket(ctx, first)
	if err != nil {
		return c, err
	}
	j := bucketJob(source, orderedKeys)
	j.undated = undated
	j.settings = []string{"replaces: table"}
	create := indexedTable(orderedKeys)
	if undated {
		create = createTable(orderedKeys) + "; alter table orders add primary key (order_id)"
	}
	ours, err := b.template(ctx, b.syncing(j, 1))
	if err != nil {
		return c, err
	}
	theirs, err := b.template(ctx, b.copying(source, script{before: create, into: "orders"}))
	if err != nil {
		return c, err
	}
	if err := b.upload(ctx, source, second, asCSV); err != nil {
		return c, err
	}
	secondAlone, err := b.bucket(ctx, second, asCSV)
	return contest{
		orderly:  b.loading(ours, measuringGrowth(b.syncing(j, 1))),
		baseline: b.loading(theirs, measuringGrowth(b.copying(secondAlone, script{before: "truncate orders", into: "orders"}))),
	}, err
}

// prepareWindow tells the baseline which days the export has, which spares it a temp table.
func prepareWindow(ctx context.Context, b *bench) (contest, error) {
	from := firstExportDay.AddDate(0, 0, 1).Format(time.DateOnly)
	replaceDays := script{before: fmt.Sprintf("delete from orders where order_date >= '%s'", from), into: "orders"}
	return againstSQL(rolling{key: orderedKeys, keyless: true}, replaceDays, "replaces: days")(ctx, b)
}

func prepareThirtiethSnapshot(ctx context.Context, b *bench) (c contest, err error) {
	all := snapshots{rows: b.scaled(100_000), days: b.scaledSpan(100)}
	loading := func(night int) (side, error) {
		source, err := b.minio.CreateBucket(ctx)
		if err != nil {
			return side{}, err
		}
		j := bucketJob(source, orderedKeys)
		j.columns = "\n      exported: {type: date, from_path: '-([0-9-]+)'}"
		j.settings = []string{"replaces: table"}
		loaded, err := b.nightByNight(ctx, source, j, all.nights(0, night-1))
		if err != nil {
			return side{}, err
		}
		return b.loading(loaded, b.syncing(j, 1)), b.upload(ctx, source, all.nights(night-1, night), asCSV)
	}
	if c.orderly, err = loading(max(b.scaledSpan(30), 3)); err != nil {
		return c, err
	}
	c.baseline, err = loading(3)
	return c, err
}
