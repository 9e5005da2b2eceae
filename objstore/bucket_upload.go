package objstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/orderly/orderly/internal/awsauth"
)

const (
	abortTimeout = 10 * time.Second
	partsAtOnce  = 2 // the uploader has two more parts than this in memory
)

func (b *bucket) upload(ctx context.Context, path string, content io.Reader, size int64) error {
	client := &uploadClient{Client: b.client}
	checksums := aws.RequestChecksumCalculationWhenSupported
	if !b.isDirectoryBucket() { // a directory bucket takes CRC32, and refuses Content-MD5
		checksums = aws.RequestChecksumCalculationWhenRequired
		client.forContent = []func(*s3.Options){s3.WithAPIOptions(smithyhttp.AddContentChecksumMiddleware)}
	}
	uploader := transfermanager.New(client, func(o *transfermanager.Options) {
		o.PartSizeBytes = b.partSize
		o.MultipartUploadThreshold = b.partSize
		o.Concurrency = partsAtOnce
		o.RequestChecksumCalculation = checksums
		// This has an upload aborted even after an interrupt. Abandoned parts are invisible but billed.
		o.FailTimeout = abortTimeout
	})
	input := &transfermanager.UploadObjectInput{Bucket: &b.name, Key: b.key(path), Body: content, ContentLength: &size}
	output, err := uploader.UploadObject(ctx, input)
	if err != nil {
		return errors.Join(b.explain(ctx, err), b.leftBehind(ctx, client.abortErr))
	}
	etag := unquote(output.ETag)
	if etag == "" {
		return errUnconfirmed
	}
	if wasInParts := output.UploadID != nil; wasInParts {
		return b.confirm(ctx, path, etag, size)
	}
	return nil
}

func (b *bucket) isDirectoryBucket() bool {
	return strings.HasSuffix(b.name, "--x-s3") || strings.HasSuffix(b.name, "--xa-s3") // the second is an access point of one
}

// leftBehind reports an upload that could not be aborted. It does not wrap
// abortErr, so that the upload's own error alone decides on a retry.
func (b *bucket) leftBehind(ctx context.Context, abortErr error) error {
	if abortErr == nil {
		return nil
	}
	return fmt.Errorf("the unfinished upload was left behind: %s", b.explain(ctx, abortErr).Error())
}

// uploadClient makes the requests of one upload for the SDK's uploader, which
// takes any answer with status 200 on trust.
type uploadClient struct {
	*s3.Client
	forContent []func(*s3.Options) // more options for the requests that carry content
	abortErr   error
}

func (c *uploadClient) PutObject(ctx context.Context, in *s3.PutObjectInput, options ...func(*s3.Options)) (*s3.PutObjectOutput, error) {
	return c.Client.PutObject(ctx, in, slices.Concat(options, c.forContent)...)
}

func (c *uploadClient) UploadPart(ctx context.Context, in *s3.UploadPartInput, options ...func(*s3.Options)) (*s3.UploadPartOutput, error) {
	return c.Client.UploadPart(ctx, in, slices.Concat(options, c.forContent)...)
}

func (c *uploadClient) CreateMultipartUpload(ctx context.Context, in *s3.CreateMultipartUploadInput, options ...func(*s3.Options)) (*s3.CreateMultipartUploadOutput, error) {
	output, err := c.Client.CreateMultipartUpload(ctx, in, options...)
	if err == nil && aws.ToString(output.UploadId) == "" {
		return nil, errUnconfirmed
	}
	return output, err
}

func (c *uploadClient) CompleteMultipartUpload(ctx context.Context, in *s3.CompleteMultipartUploadInput, options ...func(*s3.Options)) (*s3.CompleteMultipartUploadOutput, error) {
	output, err := c.Client.CompleteMultipartUpload(ctx, in, options...)
	if err == nil && aws.ToString(output.ETag) == "" {
		return nil, errUnconfirmed
	}
	return output, err
}

// AbortMultipartUpload sets its error aside in abortErr. The uploader would
// otherwise report it ahead of the error that made the upload fail.
func (c *uploadClient) AbortMultipartUpload(ctx context.Context, in *s3.AbortMultipartUploadInput, options ...func(*s3.Options)) (*s3.AbortMultipartUploadOutput, error) {
	if _, err := c.Client.AbortMultipartUpload(ctx, in, options...); awsauth.Status(err) != http.StatusNotFound {
		c.abortErr = err
	}
	return &s3.AbortMultipartUploadOutput{}, nil
}
