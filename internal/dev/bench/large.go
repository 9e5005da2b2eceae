package main

import (
	"context"
	"fmt"
)

func largeFiles() []scenario {
	const baseline = "one of 500,000"
	return []scenario{{
		name:     "large-csv",
		work:     "One CSV file of 5M rows",
		baseline: baseline,
		target:   12,
		maxMiB:   256,
		prepare:  largeFile(asCSV),
	}, {
		name:     "large-parquet",
		work:     "One Parquet file of 5M rows",
		baseline: baseline,
		target:   12,
		maxMiB:   256,
		prepare:  largeFile(asParquet),
	}, {
		name:     "large-day",
		work:     "3M rows on one day",
		baseline: "those rows over 100 days",
		maxMiB:   256,
		prepare:  prepareLargeDay,
	}, {
		name:     "large-day-more",
		work:     "One more row on that day",
		baseline: "one more beside those over 100 days",
		maxMiB:   256,
		prepare:  prepareOneMore,
	}}
}

func largeFile(as format) preparer {
	return func(ctx context.Context, b *bench) (c contest, err error) {
		rows := b.scaled(500_000)
		if c.orderly, err = b.loadingOneFile(ctx, 10*rows, 100, as); err != nil {
			return c, err
		}
		c.baseline, err = b.loadingOneFile(ctx, rows, 100, as)
		return c, err
	}
}

const largeDayRows = 3_000_000

func prepareLargeDay(ctx context.Context, b *bench) (c contest, err error) {
	if c.orderly, err = b.loadingOneFile(ctx, b.scaled(largeDayRows), 1, asCSV); err != nil {
		return c, err
	}
	c.baseline, err = b.loadingOneFile(ctx, b.scaled(largeDayRows), 100, asCSV)
	return c, err
}

func prepareOneMore(ctx context.Context, b *bench) (c contest, err error) {
	if c.orderly, err = b.addingOneRow(ctx, 1); err != nil {
		return c, err
	}
	c.baseline, err = b.addingOneRow(ctx, 100)
	return c, err
}

func (b *bench) addingOneRow(ctx context.Context, days int) (s side, err error) {
	rows := b.scaled(largeDayRows)
	data := oneFile(rows, days)
	more := file{"orders-more", newOrders(rows, 1, firstDay, 1)}
	source, err := b.minio.CreateBucket(ctx)
	if err != nil {
		return s, err
	}
	j := bucketJob(source, orderedKeys)
	loaded, err := b.nightByNight(ctx, source, j, data)
	if err != nil {
		return s, err
	}
	s = b.loading(loaded, b.syncing(j, 1))
	if s.want, err = b.reference(ctx, dataset{data.name + " and one more", orderedKeys, append(data.files, more)}); err != nil {
		return s, err
	}
	return s, b.put(ctx, source, orderedKeys, more, asCSV)
}

func oneFile(rows, days int) dataset {
	return dataset{fmt.Sprintf("one file of %d on %d days", rows, days), orderedKeys, []file{{"orders", newOrders(0, rows, firstDay, days)}}}
}

func (b *bench) loadingOneFile(ctx context.Context, rows, days int, as format) (s side, err error) {
	data := oneFile(rows, days)
	source, err := b.bucket(ctx, data, as)
	if err != nil {
		return s, err
	}
	s = b.loading(b.empty, b.syncing(bucketJob(source, data.key), 1))
	s.want, err = b.reference(ctx, data)
	return s, err
}
