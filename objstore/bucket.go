package objstore

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

var bucketName = regexp.MustCompile(`^[\w.-]+$`)

// bucket is a prefix in an S3-compatible bucket.
type bucket struct {
	client *s3.Client
	name   string
	prefix string // empty, or with a final slash

	partSize  int64 // anything larger is written in parts
	copyLimit int64 // S3 copies nothing larger in one request
}

func openBucket(ctx context.Context, location string) (*bucket, error) {
	name, prefix, _ := strings.Cut(strings.TrimPrefix(location, "s3://"), "/")
	if strings.HasPrefix(name, "arn:") {
		return nil, errors.New("an ARN is no location; give the bucket's name or the access point's alias, as in s3://alias/prefix/")
	}
	if !bucketName.MatchString(name) {
		return nil, errors.New("a bucket's location must be s3://bucket/prefix/")
	}
	if prefix != "" && !strings.HasSuffix(prefix, "/") {
		prefix += "/"
	}
	client, err := newClient(ctx)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", location, err)
	}
	return &bucket{client: client, name: name, prefix: prefix, partSize: 16 << 20, copyLimit: 5e9}, nil
}

func (b *bucket) key(path string) *string { return new(b.prefix + path) }

// unquote returns an ETag without its quotes, and without the W/ with which some proxies weaken it.
func unquote(etag *string) string {
	return strings.Trim(strings.TrimPrefix(aws.ToString(etag), "W/"), `"`)
}
