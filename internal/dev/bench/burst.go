package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const senders = 16

var burstScenario = scenario{
	name:     "burst",
	work:     "5,000 webhook events, 16 at a time, from the first request until the queue is empty",
	baseline: "one `sync` of those files",
	target:   1.5,
	prepare:  prepareBurst,
}

func prepareBurst(ctx context.Context, b *bench) (contest, error) {
	data := manySmall("burst", 100, b.scaled(5000), 20)
	source, err := b.bucket(ctx, data, asCSV)
	draining := func(ctx context.Context, db database) (used usage, err error) {
		err = b.serving(ctx, db, serveOptions{}, func(s server) error {
			if err := b.upload(ctx, s.bucket, data, asCSV); err != nil {
				return err
			}
			used, err = b.timed(ctx, func() error { return s.drain(ctx, data.files) })
			return err
		})
		return used, err
	}
	return contest{
		orderly:  b.loading(b.empty, draining),
		baseline: b.loading(b.empty, b.syncing(bucketJob(source, data.key), len(data.files))),
	}, err
}

// drain sends an event for each file, and waits until none is left in the queue.
func (s server) drain(ctx context.Context, files []file) error {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}}
	defer client.CloseIdleConnections()
	var sending errgroup.Group
	sending.SetLimit(senders)
	for _, f := range files {
		sending.Go(func() error { return s.notify(client, f.csvPath()) })
	}
	if err := sending.Wait(); err != nil {
		return err
	}
	return await(ctx, s.conn, 20*time.Millisecond,
		`select not exists (select from orderly.river_job where state in ('available', 'running', 'scheduled') and args ? 'paths')`)
}

func (s server) notify(client *http.Client, key string) error {
	event := fmt.Sprintf(`{"Records":[{"s3":{"bucket":{"name":%q},"object":{"key":%q}}}]}`, s.bucket, url.QueryEscape(key))
	response, err := client.Post(s.url+"/events", "application/json", strings.NewReader(event))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("POST /events: %s", response.Status)
	}
	return nil
}
