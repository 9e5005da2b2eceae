package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

func sweep() []scenario {
	const baseline = "listing them with the SDK"
	return []scenario{{
		name:     "sweep",
		work:     "Sweep 100,000 unchanged objects, downloading none",
		baseline: baseline,
		target:   1.3,
		prepare:  idleSweep(100, noMarker),
	}, {
		name:     "sweep-markers",
		work:     "The same as parts of 1,000 deliveries, with markers",
		baseline: baseline,
		target:   1.3,
		prepare:  idleSweep(1000, byMarker),
	}, {
		name:     "sweep-lists",
		work:     "The same with `listed_in`",
		baseline: baseline,
		target:   1.3,
		prepare:  idleSweep(1000, byList),
	}}
}

// idleSweep times a sync that finds nothing new. Neither side loads rows, so the manifest is compared with the listing instead.
func idleSweep(folders int, by marker) preparer {
	return func(ctx context.Context, b *bench) (c contest, err error) {
		data := manySmall(fmt.Sprintf("sweep of %d folders", folders), b.scaledSpan(folders), b.scaled(100_000), 1)
		source, err := b.delivered(ctx, data, by)
		if err != nil {
			return c, err
		}
		j := by.job(source)
		db, err := b.template(ctx, func(ctx context.Context, db database) (usage, error) { return b.loadFromDisk(ctx, db, data, by, j) })
		if err != nil {
			return c, err
		}
		rows, err := b.reference(ctx, data)
		if err != nil {
			return c, err
		}
		c.orderly.run = func(ctx context.Context) (sample, error) { return b.sweepUnchanged(ctx, db, j, len(data.files), rows) }
		c.baseline.run = func(ctx context.Context) (sample, error) { return b.listing(ctx, source) }
		return c, b.checkRequests(ctx, db, j)
	}
}

// loadFromDisk spares the set-up a download of every object. A local copy has
// the same paths and ETags, so the table can then move to the bucket as it is.
func (b *bench) loadFromDisk(ctx context.Context, db database, data dataset, by marker, j job) (usage, error) {
	local := j
	local.source = filepath.Join(b.dir, "local")
	if err := errors.Join(data.writeCSV(local.source), by.write(local.source, data)); err != nil {
		return usage{}, err
	}
	used, err := b.syncing(local, len(data.files))(ctx, db)
	if err != nil {
		return used, err
	}
	// With one path given, the move needs no listing. Deliveries need one, to note their parts' new times.
	j.flags = []string{"--accept-source"}
	if by == noMarker {
		j.flags = append(j.flags, data.files[0].csvPath())
	}
	_, err = b.syncing(j, 0)(ctx, db)
	return used, errors.Join(err, os.RemoveAll(local.source))
}

// sweepUnchanged times a sync that must list so many files and load none. Its sample has the digest of the manifest.
func (b *bench) sweepUnchanged(ctx context.Context, db database, j job, files int, want digest) (s sample, err error) {
	used, report, err := b.sync(ctx, db, j)
	if err != nil {
		return s, err
	}
	if report.syncCounts != (syncCounts{FilesListed: files}) {
		return s, fmt.Errorf("a sweep of %d unchanged files reported %+v", files, report)
	}
	rows, err := digestOrders(ctx, db)
	if err != nil {
		return s, err
	}
	entries, err := queryValue[[]string](ctx, db.url(),
		`select array_agg(path || ' ' || etag order by path collate "C") from orderly.manifest where status = 'loaded'`)
	return sample{used, digestEntries(entries)}, errors.Join(err, rows.mustBe(want, "the sweep"))
}

func (b *bench) listing(ctx context.Context, bucket string) (sample, error) {
	var objects []types.Object
	used, err := b.timed(ctx, func() (err error) {
		objects, err = list(ctx, b.minio.Client, bucket)
		return err
	})
	var entries []string
	for _, object := range objects {
		if strings.HasSuffix(*object.Key, asCSV.extension) {
			entries = append(entries, *object.Key+" "+strings.Trim(*object.ETag, `"`))
		}
	}
	return sample{used, digestEntries(entries)}, err
}

func digestEntries(entries []string) digest {
	return digest(fmt.Sprintf("%d files, hash %x", len(entries), sha256.Sum256([]byte(strings.Join(entries, "\n")))))
}
