package main

import "context"

// readingAgain has the scenarios for the commands that read loaded files again.
func readingAgain() []scenario {
	const afterMany = " after 100 snapshots of 10,000 rows, of which the last 10 are still there"
	return []scenario{{
		name:     "again-reingest",
		work:     "`reingest --all` of 500,000 rows in 25 files",
		baseline: "`DELETE` and `COPY`, with a primary key and a date index",
		target:   1.2,
		prepare:  prepareReingest,
	}, {
		name:     "again-verify",
		work:     "`verify` of those",
		baseline: "`COPY`, with those indexes",
		target:   1.2,
		prepare:  prepareVerify,
	}, {
		name:      "again-verify-snapshots",
		work:      "`verify`" + afterMany,
		baseline:  "one `COPY` of all 100",
		maxGrowth: size{Database: 50 * mb},
		prepare:   afterSnapshots("verify"),
	}, {
		name:      "again-keep-missing",
		work:      "`reingest --rebuild --keep-missing`" + afterMany,
		baseline:  "the same",
		maxGrowth: size{Database: 50 * mb},
		prepare:   afterSnapshots("reingest", "--rebuild", "--keep-missing"),
	}}
}

// loadedDays returns a bucket of 25 daily files, and a database into which orderly has loaded them.
func (b *bench) loadedDays(ctx context.Context) (source string, loaded database, err error) {
	data := dailyFiles(orderedKeys, b.scaledSpan(25), b.scaled(20_000))
	if source, err = b.bucket(ctx, data, asCSV); err != nil {
		return "", loaded, err
	}
	loaded, err = b.template(ctx, b.syncing(bucketJob(source, orderedKeys), len(data.files)))
	return source, loaded, err
}

func prepareReingest(ctx context.Context, b *bench) (c contest, err error) {
	source, ours, err := b.loadedDays(ctx)
	if err != nil {
		return c, err
	}
	theirs, err := b.template(ctx, b.plainCopy(source, orderedKeys))
	return contest{
		orderly:  b.loading(ours, b.running(bucketJob(source, orderedKeys), "reingest", "--all")),
		baseline: b.loading(theirs, b.copying(source, script{before: "delete from orders", into: "orders"})),
	}, err
}

func prepareVerify(ctx context.Context, b *bench) (contest, error) {
	source, loaded, err := b.loadedDays(ctx)
	return contest{
		orderly:  b.loading(loaded, b.running(bucketJob(source, orderedKeys), "verify")),
		baseline: b.loading(b.empty, b.plainCopy(source, orderedKeys)),
	}, err
}

// afterSnapshots measures the most disk that a command takes, on a table that has loaded many snapshots of which few are left.
func afterSnapshots(command string, flags ...string) preparer {
	return func(ctx context.Context, b *bench) (c contest, err error) {
		nights := max(b.scaledSpan(100), 2)
		all := snapshots{rows: b.scaled(10_000), days: b.scaledSpan(100), changedEvery: 100}.nights(0, nights)
		source, err := b.minio.CreateBucket(ctx)
		if err != nil {
			return c, err
		}
		j := bucketJob(source, orderedKeys)
		j.settings = []string{"replaces: table"}
		loaded, err := b.nightByNight(ctx, source, j, all)
		if err != nil {
			return c, err
		}
		remaining := max(nights/10, 1)
		expired := dataset{key: orderedKeys, files: all.files[:nights-remaining]}
		if err := b.remove(ctx, source, expired); err != nil {
			return c, err
		}

		c.orderly = b.loading(loaded, b.measuringPeak(b.running(j, command, flags...)))
		last := dataset{"the last of " + all.name, orderedKeys, all.files[nights-1:]}
		if c.orderly.want, err = b.reference(ctx, last); err != nil {
			return c, err
		}
		whole, err := b.bucket(ctx, all, asCSV)
		if err != nil {
			return c, err
		}
		copyAll := b.copying(whole, script{before: createTable(orderedKeys), into: "orders"})
		c.baseline = b.loading(b.empty, b.measuringPeak(copyAll))
		c.baseline.want, err = b.reference(ctx, all)
		return c, err
	}
}
