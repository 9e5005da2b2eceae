package main

import (
	"context"
	"io"
	"net/http"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"
)

const (
	parallelDownloads = 16
	readAhead         = 4 // files
)

// pooledClient keeps a connection for each parallel download. The SDK's default would keep reopening some.
func (b *bench) pooledClient() *s3.Client {
	return s3.New(b.minio.Client.Options(), func(o *s3.Options) {
		o.HTTPClient = awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
			t.MaxIdleConnsPerHost = parallelDownloads
		})
	})
}

func list(ctx context.Context, client *s3.Client, bucket string) (objects []types.Object, err error) {
	for pages := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: &bucket}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		objects = append(objects, page.Contents...)
	}
	return objects, nil
}

func download(ctx context.Context, client *s3.Client, bucket, key string) ([]byte, error) {
	object, err := client.GetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: &key})
	if err != nil {
		return nil, err
	}
	defer object.Body.Close()
	content := make([]byte, *object.ContentLength)
	_, err = io.ReadFull(object.Body, content)
	return content, err
}

func downloadAll(ctx context.Context, client *s3.Client, bucket string) ([][]byte, error) {
	objects, err := list(ctx, client, bucket)
	if err != nil {
		return nil, err
	}
	files := make([][]byte, len(objects))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for i, object := range objects {
		group.Go(func() (err error) {
			files[i], err = download(ctx, client, bucket, *object.Key)
			return err
		})
	}
	return files, group.Wait()
}

// stream yields a bucket's objects in order. It reads ahead, so that a COPY does not wait between them.
func (b *bench) stream(ctx context.Context, bucket string) contents {
	return func(yield func([]byte, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		ready := make(chan []byte, readAhead)
		var err error
		go func() {
			defer close(ready)
			err = downloadInOrder(ctx, b.minio.Client, bucket, ready)
		}()
		for content := range ready {
			if !yield(content, nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func downloadInOrder(ctx context.Context, client *s3.Client, bucket string, ready chan<- []byte) error {
	objects, err := list(ctx, client, bucket)
	if err != nil {
		return err
	}
	for _, object := range objects {
		content, err := download(ctx, client, bucket, *object.Key)
		if err != nil {
			return err
		}
		select {
		case ready <- content:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
