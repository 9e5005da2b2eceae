package main

import (
	"archive/tar"
	"bytes"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"
)

const (
	parallelUploads = 4
	filesPerArchive = 1000
)

// bucket returns a bucket with the data, which it uploads only the first time. Scenarios share it.
func (b *bench) bucket(ctx context.Context, data dataset, as format) (string, error) {
	if name, ok := b.buckets[data.name+as.extension]; ok {
		return name, nil
	}
	name, err := b.minio.CreateBucket(ctx)
	if err != nil {
		return "", err
	}
	b.buckets[data.name+as.extension] = name
	return name, b.upload(ctx, name, data, as)
}

// ownBucket returns a new bucket with the data as CSV, for a scenario that goes on to change its files.
func (b *bench) ownBucket(ctx context.Context, data dataset) (string, error) {
	name, err := b.minio.CreateBucket(ctx)
	if err != nil {
		return "", err
	}
	return name, b.upload(ctx, name, data, asCSV)
}

func (b *bench) upload(ctx context.Context, bucket string, data dataset, as format) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelUploads)
	if len(data.files) >= filesPerArchive {
		for files := range slices.Chunk(data.files, filesPerArchive) {
			group.Go(func() error { return b.putArchive(ctx, bucket, data.key, files, as) })
		}
		return group.Wait()
	}
	for _, f := range data.files {
		group.Go(func() error { return b.put(ctx, bucket, data.key, f, as) })
	}
	return group.Wait()
}

func (b *bench) put(ctx context.Context, bucket string, key keyType, f file, as format) error {
	content, err := as.encode(key, f.orders)
	if err != nil {
		return err
	}
	_, err = b.minio.Client.PutObject(ctx, &s3.PutObjectInput{Bucket: &bucket, Key: new(f.stem + as.extension), Body: bytes.NewReader(content)})
	return err
}

// remove deletes the CSV files of the data.
func (b *bench) remove(ctx context.Context, bucket string, data dataset) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelUploads)
	for _, f := range data.files {
		group.Go(func() error {
			_, err := b.minio.Client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &bucket, Key: new(f.csvPath())})
			return err
		})
	}
	return group.Wait()
}

// putArchive saves a request for each file: MinIO unpacks a tar so marked into ordinary objects.
func (b *bench) putArchive(ctx context.Context, bucket string, key keyType, files []file, as format) error {
	content, err := archive(key, files, as)
	if err != nil {
		return err
	}
	_, err = b.minio.Client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &bucket, Key: new("files.tar"), Body: bytes.NewReader(content),
		Metadata: map[string]string{"snowball-auto-extract": "true"},
	})
	return err
}

func archive(key keyType, files []file, as format) ([]byte, error) {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, f := range files {
		content, err := as.encode(key, f.orders)
		if err != nil {
			return nil, err
		}
		if err := w.WriteHeader(&tar.Header{Name: f.stem + as.extension, Mode: 0o600, Size: int64(len(content))}); err != nil {
			return nil, err
		}
		if _, err := w.Write(content); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}
