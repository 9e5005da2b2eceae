package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

func sweep() []scenario {
	return []scenario{{
		name:     "sweep",
		work:     "Sweep 100,000 unchanged objects, downloading none",
		baseline: "listing them with the SDK",
		target:   1.3,
		prepare:  prepareSweep,
	}}
}

// prepareSweep compares the manifest with the listing, since neither side loads rows.
func prepareSweep(ctx context.Context, b *bench) (c contest, err error) {
	data := manySmall("sweep", b.scaled(100_000), 1)
	source, err := b.bucket(ctx, data, asCSV)
	if err != nil {
		return c, err
	}
	j := bucketJob(source, data.key)
	db, err := b.template(ctx, func(ctx context.Context, db database) (usage, error) { return b.loadFromDisk(ctx, db, data, j) })
	if err != nil {
		return c, err
	}
	rows, err := b.reference(ctx, data)
	if err != nil {
		return c, err
	}
	c.orderly.run = func(ctx context.Context) (sample, error) { return b.sweepUnchanged(ctx, db, j, len(data.files), rows) }
	c.baseline.run = func(ctx context.Context) (sample, error) { return b.listing(ctx, source) }
	return c, b.refuseDownloads(ctx, db, j)
}

// loadFromDisk spares the set-up a download of every object. A local copy has
// the same paths and ETags, so the table can then move to the bucket as it is.
func (b *bench) loadFromDisk(ctx context.Context, db database, data dataset, j job) (usage, error) {
	dir := filepath.Join(b.dir, data.name)
	if err := data.writeCSV(dir); err != nil {
		return usage{}, err
	}
	used, err := b.syncing(job{source: dir, key: data.key}, len(data.files))(ctx, db)
	if err != nil {
		return used, err
	}
	// With one path given, the move needs no listing.
	j.flags = []string{"--accept-source", data.files[0].stem + asCSV.extension}
	_, err = b.syncing(j, 0)(ctx, db)
	return used, errors.Join(err, os.RemoveAll(dir))
}

// refuseDownloads watches the requests of one sweep. It is not a timed one, which the proxy would slow.
func (b *bench) refuseDownloads(ctx context.Context, db database, j job) error {
	store, err := url.Parse(b.minio.Endpoint)
	if err != nil {
		return err
	}
	var forObjects atomic.Int64
	forward := httputil.NewSingleHostReverseProxy(store)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(strings.Trim(r.URL.Path, "/"), "/") {
			forObjects.Add(1)
		}
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	j.env = []string{"AWS_ENDPOINT_URL=" + proxy.URL}
	if _, err := b.syncing(j, 0)(ctx, db); err != nil {
		return err
	}
	if n := forObjects.Load(); n > 0 {
		return fmt.Errorf("a sweep of unchanged files made %d requests for objects", n)
	}
	return nil
}

func (b *bench) sweepUnchanged(ctx context.Context, db database, j job, files int, want digest) (s sample, err error) {
	used, report, err := b.sync(ctx, db, j)
	if err != nil {
		return s, err
	}
	if report != (syncReport{FilesListed: files}) {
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
	entries := make([]string, len(objects))
	for i, object := range objects {
		entries[i] = *object.Key + " " + strings.Trim(*object.ETag, `"`)
	}
	return sample{used, digestEntries(entries)}, err
}

func digestEntries(entries []string) digest {
	return digest(fmt.Sprintf("%d files, hash %x", len(entries), sha256.Sum256([]byte(strings.Join(entries, "\n")))))
}
