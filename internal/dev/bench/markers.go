package main

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"
)

// marker is the file in each folder that says that its delivery is complete. A list of the parts is one kind.
type marker struct {
	name    string
	setting string
	lists   bool // it names the parts
}

var (
	noMarker = marker{} // the files are in no delivery
	byMarker = marker{name: "_SUCCESS", setting: "delivery: {marker: _SUCCESS}"}
	byList   = marker{name: "manifest", setting: "delivery: {listed_in: '*/manifest'}", lists: true}
)

func (m marker) job(source string, settings ...string) job {
	j := bucketJob(source, orderedKeys)
	j.settings = append([]string{m.setting}, settings...)
	return j
}

// files returns the content of each folder's marker, by its path.
func (m marker) files(data dataset) map[string]string {
	if m == noMarker {
		return nil
	}
	files := map[string]string{}
	for _, f := range data.files {
		folder, part := path.Split(f.csvPath())
		if m.lists {
			files[folder+m.name] += part + "\n"
		} else {
			files[folder+m.name] = ""
		}
	}
	return files
}

func (m marker) write(dir string, data dataset) error {
	for name, content := range m.files(data) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// deliver uploads the parts, and then their markers.
func (b *bench) deliver(ctx context.Context, bucket string, data dataset, by marker) error {
	if err := b.upload(ctx, bucket, data, asCSV); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelUploads)
	for name, content := range by.files(data) {
		group.Go(func() error {
			_, err := b.minio.Client.PutObject(ctx, &s3.PutObjectInput{Bucket: &bucket, Key: &name, Body: strings.NewReader(content)})
			return err
		})
	}
	return group.Wait()
}

// delivered returns a new bucket with the data and its markers.
func (b *bench) delivered(ctx context.Context, data dataset, by marker) (string, error) {
	source, err := b.minio.CreateBucket(ctx)
	if err != nil {
		return "", err
	}
	return source, b.deliver(ctx, source, data, by)
}
