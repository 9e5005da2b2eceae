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

// sign is the file in each folder that says that its delivery is complete. The zero value is for single files.
type sign struct {
	name    string
	setting string
	lists   bool // it names the parts
}

var (
	byMarker = sign{name: "_SUCCESS", setting: "delivery: {marker: _SUCCESS}"}
	byList   = sign{name: "manifest", setting: "delivery: {listed_in: '*/manifest'}", lists: true}
)

func (s sign) job(source string, settings ...string) job {
	j := bucketJob(source, orderedKeys)
	j.settings = append([]string{s.setting}, settings...)
	return j
}

// files returns the content of each, by path.
func (s sign) files(data dataset) map[string]string {
	if s.name == "" {
		return nil
	}
	files := map[string]string{}
	for _, f := range data.files {
		folder, part := path.Split(f.stem + asCSV.extension)
		if s.lists {
			files[folder+s.name] += part + "\n"
		} else {
			files[folder+s.name] = ""
		}
	}
	return files
}

func (s sign) write(dir string, data dataset) error {
	for name, content := range s.files(data) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// deliver uploads the parts, and then their signs.
func (b *bench) deliver(ctx context.Context, bucket string, data dataset, by sign) error {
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
