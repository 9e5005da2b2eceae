package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const latencyTarget = time.Second

func init() {
	scenarios = append(scenarios, scenario{
		name:     "latency",
		work:     "p95 from upload to queryable, by `minio_listen`, of 100 files of 20 rows",
		baseline: "p95 of `orderly sync PATH` for each",
		rounds:   1,
		prepare:  prepareLatency,
	})
}

func prepareLatency(ctx context.Context, b *bench) (contest, error) {
	data := manySmall("latency", 100, b.scaled(100), 20)
	source, err := b.bucket(ctx, data, asCSV)
	listening := func(ctx context.Context, db database) (usage, error) {
		var times []time.Duration
		err := b.serving(ctx, db, true, func(s server) error {
			for _, f := range data.files {
				// Or uploads would fall into step with the server's polling.
				time.Sleep(rand.N(200 * time.Millisecond))
				took, err := b.uploadAndAwait(ctx, s, f)
				if err != nil {
					return err
				}
				times = append(times, took)
			}
			b.notes = append(b.notes, fmt.Sprintf("Upload to queryable: p50 %s, p95 %s, at most %s. The target, a p95 under %s, was %s.",
				seconds(percentile(times, 50)), seconds(percentile(times, 95)), seconds(slices.Max(times)),
				latencyTarget, metOrMissed(percentile(times, 95) < latencyTarget)))
			return nil
		})
		return usage{Wall: percentile(times, 95)}, err
	}
	syncing := func(ctx context.Context, db database) (usage, error) {
		var times []time.Duration
		for _, f := range data.files {
			one := bucketJob(source, data.key)
			one.flags = []string{f.stem + asCSV.extension}
			used, err := b.syncing(one, 1)(ctx, db)
			if err != nil {
				return used, err
			}
			times = append(times, used.Wall)
		}
		return usage{Wall: percentile(times, 95)}, nil
	}
	return contest{orderly: b.loading(b.empty, listening), baseline: b.loading(b.empty, syncing)}, err
}

// uploadAndAwait times a file from the start of its upload to its commit.
func (b *bench) uploadAndAwait(ctx context.Context, s server, f file) (time.Duration, error) {
	began := time.Now()
	if err := b.put(ctx, s.bucket, orderedKeys, f, asCSV); err != nil {
		return 0, err
	}
	err := await(ctx, s.conn, 10*time.Millisecond,
		`select exists (select from orderly.manifest where table_name = 'orders' and path = $1)`, f.stem+asCSV.extension)
	return time.Since(began), err
}

// percentile is by nearest rank, and zero of nothing.
func percentile[T figure](figures []T, p int) T {
	if len(figures) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(figures))[(len(figures)*p+99)/100-1]
}
