package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const latencyTarget = time.Second

var latencyScenario = scenario{
	name:     "latency",
	work:     "p95 from upload to queryable, by `minio_listen`, of 100 files of 20 rows",
	baseline: "p95 of `orderly sync PATH` for each",
	rounds:   1,
	prepare:  prepareLatency,
}

func prepareLatency(ctx context.Context, b *bench) (contest, error) {
	data := manySmall("latency", 100, b.scaled(100), 20)
	source, err := b.bucket(ctx, data, asCSV)
	return contest{
		orderly:  b.loading(b.empty, b.listeningFor(data)),
		baseline: b.loading(b.empty, b.syncingEach(source, data)),
	}, err
}

// listeningFor uploads the files one by one to a server that listens to MinIO. Its time is the p95 until one is loaded.
func (b *bench) listeningFor(data dataset) task {
	return func(ctx context.Context, db database) (usage, error) {
		var times []time.Duration
		err := b.serving(ctx, db, serveOptions{listen: true}, func(s server) error {
			for _, f := range data.files {
				// Without a random pause, uploads would fall into step with the server's polling.
				time.Sleep(rand.N(200 * time.Millisecond))
				took, err := b.uploadAndAwait(ctx, s, f)
				if err != nil {
					return err
				}
				times = append(times, took)
			}
			b.notes = append(b.notes, latencyNote(times))
			return nil
		})
		return usage{Wall: percentile(times, 95)}, err
	}
}

func latencyNote(times []time.Duration) string {
	p95 := percentile(times, 95)
	return fmt.Sprintf("Upload to queryable: p50 %s, p95 %s, at most %s. The target, a p95 under %s, was %s.",
		seconds(percentile(times, 50)), seconds(p95), seconds(slices.Max(times)), latencyTarget, metOrMissed(p95 < latencyTarget))
}

// syncingEach runs one sync for each file of a bucket. Its time is their p95.
func (b *bench) syncingEach(bucket string, data dataset) task {
	return func(ctx context.Context, db database) (usage, error) {
		var times []time.Duration
		for _, f := range data.files {
			j := bucketJob(bucket, data.key)
			j.flags = []string{f.csvPath()}
			used, err := b.syncing(j, 1)(ctx, db)
			if err != nil {
				return used, err
			}
			times = append(times, used.Wall)
		}
		return usage{Wall: percentile(times, 95)}, nil
	}
}

// uploadAndAwait times a file from the start of its upload to its commit.
func (b *bench) uploadAndAwait(ctx context.Context, s server, f file) (time.Duration, error) {
	began := time.Now()
	if err := b.put(ctx, s.bucket, orderedKeys, f, asCSV); err != nil {
		return 0, err
	}
	err := await(ctx, s.conn, 10*time.Millisecond,
		`select exists (select from orderly.manifest where table_name = 'orders' and path = $1)`, f.csvPath())
	return time.Since(began), err
}
