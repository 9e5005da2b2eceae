package main

import "context"

func smallFiles() []scenario {
	return []scenario{{
		name:     "small-files",
		work:     "10,000 files of 20 rows",
		baseline: "listing and downloading them, 16 at a time",
		target:   2,
		prepare:  prepareSmallFiles,
	}}
}

func prepareSmallFiles(ctx context.Context, b *bench) (contest, error) {
	data := manySmall("small files", 100, b.scaled(10_000), 20)
	source, err := b.bucket(ctx, data, asCSV)
	return contest{
		orderly:  b.loading(b.empty, b.syncing(bucketJob(source, data.key), len(data.files))),
		baseline: side{run: func(ctx context.Context) (sample, error) { return b.downloading(ctx, source, data.key) }},
	}, err
}

// downloading times the download of all of a bucket's objects. It digests their rows after the clock has stopped.
func (b *bench) downloading(ctx context.Context, bucket string, key keyType) (s sample, err error) {
	var files [][]byte
	s.usage, err = b.timed(ctx, func() (err error) {
		files, err = downloadAll(ctx, b.pooledClient(), bucket)
		return err
	})
	if err != nil {
		return s, err
	}
	s.rows, err = b.digestCSV(ctx, key, func(yield func([]byte, error) bool) {
		for _, content := range files {
			if !yield(content, nil) {
				return
			}
		}
	})
	return s, err
}
