package main

import (
	"context"
	"fmt"
)

func largeFiles() []scenario {
	const baseline = "one of 500,000"
	return []scenario{
		{name: "large-csv", work: "One CSV file of 5M rows", baseline: baseline, target: 12, maxMiB: 256, prepare: largeFile(asCSV)},
		{name: "large-parquet", work: "One Parquet file of 5M rows", baseline: baseline, target: 12, maxMiB: 256, prepare: largeFile(asParquet)},
	}
}

func largeFile(as format) func(context.Context, *bench) (contest, error) {
	return func(ctx context.Context, b *bench) (c contest, err error) {
		rows := b.scaled(500_000)
		if c.orderly, err = b.loadingOneFile(ctx, 10*rows, as); err != nil {
			return c, err
		}
		c.baseline, err = b.loadingOneFile(ctx, rows, as)
		return c, err
	}
}

// loadingOneFile spreads any number of rows over the same 100 days.
func (b *bench) loadingOneFile(ctx context.Context, rows int, as format) (s side, err error) {
	data := dataset{fmt.Sprintf("one file of %d", rows), orderedKeys, []file{{"orders", span(0, rows, firstDay, 100)}}}
	source, err := b.bucket(ctx, data, as)
	if err != nil {
		return s, err
	}
	s = b.loading(b.empty, b.syncing(bucketJob(source, data.key), 1))
	s.want, err = b.reference(ctx, data)
	return s, err
}
