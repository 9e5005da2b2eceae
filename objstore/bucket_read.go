package objstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

func (b *bucket) list(ctx context.Context, admit func(string) bool, visit func(Object) error) error {
	// Without URL encoding, one control character in a key spoils its whole page.
	input := &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &b.prefix, EncodingType: types.EncodingTypeUrl}
	for {
		page, err := b.client.ListObjectsV2(ctx, input)
		if err != nil {
			return b.explain(ctx, err)
		}
		// The SDK reads any web page as an empty listing, which would mean that every file is gone.
		if page.IsTruncated == nil {
			return errors.New("the answer is not a bucket listing; check AWS_ENDPOINT_URL")
		}
		if err := b.visitPage(page, admit, visit); err != nil || !*page.IsTruncated {
			return err
		}
		next := aws.ToString(page.NextContinuationToken)
		if next == "" || next == aws.ToString(input.ContinuationToken) {
			return errors.New("the store cut the listing short and gave no way to continue it")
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

func (b *bucket) stat(ctx context.Context, path string) (Object, error) {
	if isFolder(path) {
		return Object{}, b.missing(ctx)
	}
	head, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: b.key(path)})
	if statusOf(err) == http.StatusNotFound {
		return Object{}, b.missing(ctx)
	}
	if err != nil {
		return Object{}, b.explain(ctx, err)
	}
	return Object{Path: path, ETag: unquote(head.ETag), Size: aws.ToInt64(head.ContentLength), Modified: aws.ToTime(head.LastModified)}, nil
}

// missing tells a missing object from a missing bucket, which HEAD does not.
func (b *bucket) missing(ctx context.Context) error {
	_, err := b.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &b.name})
	switch status := statusOf(err); {
	case err == nil, status == http.StatusForbidden: // a policy may allow only the prefix
		return ErrNotFound
	case status == http.StatusNotFound:
		return b.noSuchBucket()
	}
	return b.explain(ctx, err)
}

func (b *bucket) read(ctx context.Context, obj Object, offset, length int64) (io.ReadCloser, error) {
	input := &s3.GetObjectInput{Bucket: &b.name, Key: b.key(obj.Path), IfMatch: new(`"` + obj.ETag + `"`)}
	if length < obj.Size {
		input.Range = byteRange(offset, length)
	}
	output, err := b.client.GetObject(ctx, input)
	if err != nil {
		return nil, b.explain(ctx, err)
	}
	if err := checkAnswer(input, output, length); err != nil {
		_ = output.Body.Close()
		return nil, err
	}
	return output.Body, nil
}

// checkAnswer guards against stores that ignore If-Match or Range.
func checkAnswer(input *s3.GetObjectInput, output *s3.GetObjectOutput, length int64) error {
	switch {
	case output.ETag != nil && unquote(output.ETag) != unquote(input.IfMatch):
		return ErrChanged
	case input.Range != nil && output.ContentRange == nil:
		return errors.New("the store does not support ranged reads")
	case output.ContentLength != nil && *output.ContentLength > length:
		return fmt.Errorf("the store sent %d bytes where %d were expected", *output.ContentLength, length)
	}
	return nil
}

func byteRange(offset, length int64) *string {
	return new(fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
}
