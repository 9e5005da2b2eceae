package main

import (
	"context"
	"fmt"
	"time"
)

// readingAgain has the commands that go over files which have loaded.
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

// running is a timed command that must succeed.
func (b *bench) running(j job, name string, flags ...string) func(context.Context, database) (usage, error) {
	j.flags = flags
	return func(ctx context.Context, db database) (usage, error) {
		used, _, err := b.command(ctx, db, j, name)
		return used, err
	}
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

// afterSnapshots measures the most disk that a command takes while it runs.
func afterSnapshots(command string, flags ...string) func(context.Context, *bench) (contest, error) {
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
		expired := dataset{key: orderedKeys, files: all.files[:nights-max(nights/10, 1)]}
		if err := b.remove(ctx, source, expired, asCSV); err != nil {
			return c, err
		}

		c.orderly = b.loading(loaded, b.measuringPeak(b.running(j, command, flags...)))
		if c.orderly.want, err = b.reference(ctx, dataset{"the last of " + all.name, orderedKeys, all.files[nights-1:]}); err != nil {
			return c, err
		}
		whole, err := b.bucket(ctx, all, asCSV)
		if err != nil {
			return c, err
		}
		c.baseline = b.loading(b.empty, b.measuringPeak(b.copying(whole, script{before: "create table orders " + orderedKeys.columns(), into: "orders"})))
		c.baseline.want, err = b.reference(ctx, all)
		return c, err
	}
}

// snapshots is all the orders of some days, exported each night.
type snapshots struct {
	rows, days   int
	changedEvery int // each night, one order in so many changes; zero for none
}

// nights has the files from one night up to another. Each has its date in its name.
func (s snapshots) nights(from, to int) dataset {
	data := dataset{name: fmt.Sprintf("nights %d to %d of %+v", from, to, s), key: orderedKeys}
	for night := from; night < to; night++ {
		orders := edited(span(0, s.rows, firstDay, s.days), func(o order) order {
			for earlier := 0; earlier < night && s.changedEvery > 0; earlier++ {
				if (int(o.number)+earlier)%s.changedEvery == 0 {
					o = o.amended()
				}
			}
			return o
		})
		data.files = append(data.files, file{"snapshot-" + firstDay.AddDate(1, 0, night).Format(time.DateOnly), orders})
	}
	return data
}

// nightByNight uploads and loads each file in turn, and returns the database.
func (b *bench) nightByNight(ctx context.Context, source string, j job, data dataset) (database, error) {
	return b.template(ctx, func(ctx context.Context, db database) (used usage, err error) {
		for night, f := range data.files {
			if err := b.put(ctx, source, data.key, f, asCSV); err != nil {
				return used, err
			}
			if used, err = b.syncing(j, 1)(ctx, db); err != nil {
				return used, err
			}
			if (night+1)%vacuumEvery == 0 {
				if err := db.vacuum(ctx); err != nil {
					return used, err
				}
			}
		}
		return used, nil
	})
}
