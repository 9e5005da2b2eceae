package objstore

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/orderly/orderly/internal/awsauth"
)

func (b *bucket) list(ctx context.Context, prefix string, admit func(string) bool, visit func(Object) error) error {
	// Without URL encoding, one control character in a key spoils its whole page.
	input := &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: new(b.prefix + prefix), EncodingType: types.EncodingTypeUrl}
	for {
		page, err := b.client.ListObjectsV2(ctx, input)
		if err != nil {
			return b.explain(ctx, err)
		}
		// The SDK reads any web page as an empty listing, which would mean that every file is gone.
		if page.IsTruncated == nil {
			return errors.New("the answer is not a bucket listing; check AWS_ENDPOINT_URL")
		}
		if err := b.visitPage(page, admit, visit); err != nil {
			return err
		}
		if !*page.IsTruncated {
			return nil
		}
		next := aws.ToString(page.NextContinuationToken)
		if next == "" || next == aws.ToString(input.ContinuationToken) {
			return errors.New("the store cut the listing short and gave no way to continue it; check that it supports ListObjectsV2")
		}
		input.ContinuationToken = &next
	}
}

func (b *bucket) visitPage(page *s3.ListObjectsV2Output, admit func(string) bool, visit func(Object) error) error {
	for _, item := range page.Contents {
		key := aws.ToString(item.Key)
		if page.EncodingType == types.EncodingTypeUrl {
			var err error
			if key, err = url.QueryUnescape(key); err != nil {
				return fmt.Errorf("decode the key %q: %w", *item.Key, err)
			}
		}
		path, inside := strings.CutPrefix(key, b.prefix)
		if !inside || isFolder(path) || !admit(path) {
			continue
		}
		obj := Object{Path: path, ETag: unquote(item.ETag), Size: aws.ToInt64(item.Size), Modified: aws.ToTime(item.LastModified)}
		if err := visit(obj); err != nil {
			return err
		}
	}
	return nil
}

func isFolder(path string) bool { return path == "" || strings.HasSuffix(path, "/") }

func (b *bucket) exists(ctx context.Context, path string) error {
	_, err := b.stat(ctx, path)
	return err
}

func (b *bucket) stat(ctx context.Context, path string) (Object, error) {
	obj, _, err := b.head(ctx, path)
	return obj, err
}

// head looks an object up. version is the ID that a versioned bucket has given it.
func (b *bucket) head(ctx context.Context, path string) (obj Object, version string, err error) {
	if isFolder(path) {
		return obj, "", b.missing(ctx, path)
	}
	head, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: b.key(path)})
	switch status := awsauth.Status(err); {
	case status == http.StatusNotFound:
		return obj, "", b.missing(ctx, path)
	case status == http.StatusBadRequest:
		return obj, "", b.askWhy(ctx, path)
	case err != nil:
		return obj, "", b.explain(ctx, err)
	}
	obj = Object{Path: path, ETag: unquote(head.ETag), Size: aws.ToInt64(head.ContentLength), Modified: aws.ToTime(head.LastModified)}
	return obj, aws.ToString(head.VersionId), nil
}

// missing tells a missing object from a missing bucket, which HEAD does not.
func (b *bucket) missing(ctx context.Context, path string) error {
	_, err := b.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &b.name})
	switch status := awsauth.Status(err); {
	case err == nil, status == http.StatusForbidden: // a policy may allow only the prefix
		return ErrNotFound
	case status == http.StatusNotFound:
		return b.noSuchBucket()
	case status == http.StatusBadRequest && !isFolder(path):
		return b.askWhy(ctx, path)
	}
	return b.explain(ctx, err)
}

// askWhy follows a HEAD that got status 400 with a GET, whose refusal gives a
// reason. Only that tells expired credentials from a request that is at fault.
func (b *bucket) askWhy(ctx context.Context, path string) error {
	output, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: b.key(path)})
	if err != nil {
		return b.explain(ctx, err)
	}
	_ = output.Body.Close()
	return transientf("%s answered 400 to a look-up, though it serves the file", b.endpoint())
}
