package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"
)

func backfills() []scenario {
	const intoOneCopy = "the CSV objects streamed into one `COPY`, with a primary key and a date index"
	return []scenario{{
		name:     "backfill-csv",
		work:     "Backfill: 2M rows, 100 daily CSV files",
		baseline: intoOneCopy,
		target:   0.6,
		prepare:  backfill(orderedKeys, asCSV),
	}, {
		name:     "backfill-folder",
		work:     "The same files from a folder",
		baseline: "the same `COPY`",
		target:   0.6,
		prepare:  prepareFolderBackfill,
	}, {
		name:     "backfill-parquet",
		work:     "The same rows as Parquet",
		baseline: "the same `COPY`",
		target:   0.9,
		prepare:  backfill(orderedKeys, asParquet),
	}, {
		name:     "backfill-gzip",
		work:     "The same rows as gzip CSV",
		baseline: "the same `COPY`",
		target:   0.9,
		prepare:  backfill(orderedKeys, asGzip),
	}, {
		name:     "backfill-uuid",
		work:     "The CSV backfill with random uuid keys",
		baseline: "those objects in one `COPY`",
		prepare:  backfill(randomKeys, asCSV),
	}, {
		name:     "backfill-later",
		work:     "The CSV backfill into a table that has its first day",
		baseline: "one `COPY` into such a table",
		target:   0.7,
		prepare:  prepareLaterBackfill,
	}}
}

func backfill(key keyType, as format) preparer {
	return func(ctx context.Context, b *bench) (contest, error) {
		data := b.backfillFiles(key)
		plain, err := b.bucket(ctx, data, asCSV)
		if err != nil {
			return contest{}, err
		}
		source, err := b.bucket(ctx, data, as)
		return contest{
			orderly:  b.loading(b.empty, b.syncing(bucketJob(source, key), len(data.files))),
			baseline: b.loading(b.empty, b.plainCopy(plain, key)),
		}, err
	}
}

func prepareFolderBackfill(ctx context.Context, b *bench) (c contest, err error) {
	data := b.backfillFiles(orderedKeys)
	folder := filepath.Join(b.dir, "backfill")
	if err := data.writeCSV(folder); err != nil {
		return c, err
	}
	plain, err := b.bucket(ctx, data, asCSV)
	return contest{
		orderly:  b.loading(b.empty, b.syncing(job{source: folder, key: orderedKeys}, len(data.files))),
		baseline: b.loading(b.empty, b.plainCopy(plain, orderedKeys)),
	}, err
}

// prepareLaterBackfill adds a day, so that both sides still load as many rows as in the other backfills.
func prepareLaterBackfill(ctx context.Context, b *bench) (c contest, err error) {
	files := dailyFiles(orderedKeys, 1+b.scaledSpan(100), b.scaled(20_000)).files
	first := dataset{"the first day", orderedKeys, files[:1]}
	later := dataset{"the later days", orderedKeys, files[1:]}
	source, err := b.ownBucket(ctx, first)
	if err != nil {
		return c, err
	}
	j := bucketJob(source, orderedKeys)
	ours, err := b.template(ctx, b.syncing(j, 1))
	if err != nil {
		return c, err
	}
	theirs, err := b.template(ctx, b.plainCopy(source, orderedKeys))
	if err != nil {
		return c, err
	}
	if err := b.upload(ctx, source, later, asCSV); err != nil {
		return c, err
	}
	laterAlone, err := b.bucket(ctx, later, asCSV)
	return contest{
		orderly:  b.loading(ours, b.syncing(j, len(later.files))),
		baseline: b.loading(theirs, b.copying(laterAlone, script{into: "orders"})),
	}, err
}

// backfillFiles has 2M rows in 100 daily files, at full scale.
func (b *bench) backfillFiles(key keyType) dataset {
	return dailyFiles(key, b.scaledSpan(100), b.scaled(20_000))
}

func dailyFiles(key keyType, days, rows int) dataset {
	data := dataset{name: fmt.Sprintf("%d days of %d %s keys", days, rows, key), key: key}
	for i := range days {
		placed := firstDay.AddDate(0, 0, i)
		data.files = append(data.files, file{"orders-" + placed.Format(time.DateOnly), newOrders(i*rows, rows, placed, 1)})
	}
	return data
}
