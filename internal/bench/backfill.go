package main

import (
	"context"
	"time"
)

func backfills() []scenario {
	const intoOneCopy = "the CSV objects streamed into one `COPY`, with a primary key and a date index"
	return []scenario{
		{name: "backfill-csv", work: "Backfill: 2M rows, 100 daily CSV files", baseline: intoOneCopy, target: 0.8, prepare: backfill(orderedKeys, asCSV)},
		{name: "backfill-parquet", work: "The same rows as Parquet", baseline: "the same `COPY`", target: 0.9, prepare: backfill(orderedKeys, asParquet)},
		{name: "backfill-gzip", work: "The same rows as gzip CSV", baseline: "the same `COPY`", target: 0.9, prepare: backfill(orderedKeys, asGzip)},
		{name: "backfill-uuid", work: "The CSV backfill with random uuid keys", baseline: "those objects in one `COPY`", prepare: backfill(randomKeys, asCSV)},
	}
}

func backfill(key keyType, as format) func(context.Context, *bench) (contest, error) {
	return func(ctx context.Context, b *bench) (contest, error) {
		data := dailyFiles(key, b.scaledSpan(100), b.scaled(20_000))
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

func dailyFiles(key keyType, days, rows int) dataset {
	data := dataset{name: "daily " + string(key), key: key}
	for i := range days {
		placed := firstDay.AddDate(0, 0, i)
		data.files = append(data.files, file{"orders-" + placed.Format(time.DateOnly), span(i*rows, rows, placed, 1)})
	}
	return data
}
