package testrig

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// Bucket is a test's own bucket. Its methods fail that test on any error.
type Bucket struct {
	Name   string
	Client *s3.Client // bypasses Downloads and Intercept, as the methods do

	t   testing.TB
	tap *tap
}

var buckets atomic.Int64

// NewBucket makes an empty bucket on the shared server, which the standard AWS settings lead to.
func NewBucket(t testing.TB) *Bucket {
	t.Helper()
	b := newBucket(t, newClient(use(t, sharedStore).endpoint))
	b.tap = &tap{}
	shared.proxy.taps.Store(b.Name, b.tap)
	t.Cleanup(func() { shared.proxy.taps.Delete(b.Name) })
	return b
}

// NewBucket makes an empty bucket on this server. It has no Downloads or Intercept.
func (m *MinIO) NewBucket(t testing.TB) *Bucket {
	t.Helper()
	return newBucket(t, m.Client)
}

// CreateBucket makes an empty bucket for a caller that is no test, and returns its name.
func (m *MinIO) CreateBucket(ctx context.Context) (string, error) { return createBucket(ctx, m.Client) }

func createBucket(ctx context.Context, client *s3.Client) (string, error) {
	name := fmt.Sprintf("bucket-%d", buckets.Add(1))
	_, err := client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &name})
	return name, err
}

func newBucket(t testing.TB, client *s3.Client) *Bucket {
	t.Helper()
	name, err := createBucket(context.Background(), client)
	if err != nil {
		t.Fatalf("create a bucket: %v", err)
	}
	return &Bucket{Name: name, Client: client, t: t}
}

// URL is s3://name/prefix.
func (b *Bucket) URL(prefix string) string { return "s3://" + b.Name + "/" + prefix }

// Put creates or overwrites an object. If that gets a time of a whole second, it puts it again: orderly would take
// such a time for a rounded one, and a file that is put next would not count as later.
func (b *Bucket) Put(key string, body []byte) {
	b.t.Helper()
	began := time.Now()
	b.put(key, body)
	crossedSecond := began.Add(-time.Millisecond).Unix() != time.Now().Unix()
	if crossedSecond && b.hasWholeSecond(key) {
		time.Sleep(time.Millisecond)
		b.put(key, body)
	}
}

func (b *Bucket) put(key string, body []byte) {
	b.t.Helper()
	_, err := b.Client.PutObject(context.Background(), &s3.PutObjectInput{Bucket: &b.Name, Key: &key, Body: bytes.NewReader(body)})
	b.check("put", key, err)
}

func (b *Bucket) hasWholeSecond(key string) bool {
	listing := &s3.ListObjectsV2Input{Bucket: &b.Name, Prefix: &key, MaxKeys: aws.Int32(1), EncodingType: types.EncodingTypeUrl}
	page, err := b.Client.ListObjectsV2(context.Background(), listing)
	return err == nil && len(page.Contents) > 0 && page.Contents[0].LastModified.Nanosecond() == 0
}

// Get returns an object's content.
func (b *Bucket) Get(key string) []byte {
	b.t.Helper()
	object, err := b.Client.GetObject(context.Background(), &s3.GetObjectInput{Bucket: &b.Name, Key: &key})
	b.check("get", key, err)
	defer object.Body.Close()
	body, err := io.ReadAll(object.Body)
	b.check("read", key, err)
	return body
}

// Delete removes an object.
func (b *Bucket) Delete(key string) {
	b.t.Helper()
	_, err := b.Client.DeleteObject(context.Background(), &s3.DeleteObjectInput{Bucket: &b.Name, Key: &key})
	b.check("delete", key, err)
}

// Keys lists the keys that start with prefix, in order.
func (b *Bucket) Keys(prefix string) []string {
	b.t.Helper()
	var keys []string
	pages := s3.NewListObjectsV2Paginator(b.Client, &s3.ListObjectsV2Input{Bucket: &b.Name, Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(context.Background())
		b.check("list", prefix, err)
		for _, object := range page.Contents {
			keys = append(keys, *object.Key)
		}
	}
	return keys
}

func (b *Bucket) check(action, key string, err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatalf("%s %s: %v", action, b.URL(key), err)
	}
}
