package objstore

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
)

// idleConnections is well above the number of parallel downloads, so that none
// pays for a new connection.
const idleConnections = 64

var bucketName = regexp.MustCompile(`^[\w.-]+$`)

// bucket is a prefix in an S3-compatible bucket.
type bucket struct {
	client   *s3.Client
	name     string
	prefix   string // empty, or with a final slash
	partSize int64  // anything larger is written in parts
}

func openBucket(ctx context.Context, location string) (*bucket, error) {
	name, prefix, _ := strings.Cut(strings.TrimPrefix(location, "s3://"), "/")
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
	return &bucket{client: client, name: name, prefix: prefix, partSize: 64 << 20}, nil
}

func newClient(ctx context.Context) (*s3.Client, error) {
	patience, err := stallTimeout()
	if err != nil {
		return nil, err
	}
	pool := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConnsPerHost = idleConnections
		t.DisableCompression = true
	})
	settings, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(pool), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("read the AWS settings: %w", err)
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Retryer = aws.NopRetryer{}
		o.RetryMaxAttempts = 0 // or AWS_MAX_ATTEMPTS would turn retries back on
		o.HTTPClient = stallGuard{client: o.HTTPClient, patience: patience}
		o.Credentials = markedCredentials{o.Credentials}
		// Not every store knows the newer checksums. Uploads carry Content-MD5.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.UsePathStyle = o.BaseEndpoint != nil
		if o.Region == "" && o.BaseEndpoint != nil {
			o.Region = "us-east-1"
		}
	})
	return client, checkEndpoint(client.Options())
}

func checkEndpoint(options s3.Options) error {
	if options.Region == "" {
		return errors.New("set AWS_REGION to the bucket's region, or AWS_ENDPOINT_URL for MinIO and other stores")
	}
	if options.BaseEndpoint == nil {
		return nil
	}
	if u, err := url.Parse(*options.BaseEndpoint); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return errors.New("AWS_ENDPOINT_URL must be a URL such as http://localhost:9000")
	}
	return nil
}

func (b *bucket) key(path string) *string { return new(b.prefix + path) }

// unquote also drops the mark with which some proxies weaken an ETag.
func unquote(etag *string) string {
	return strings.Trim(strings.TrimPrefix(aws.ToString(etag), "W/"), `"`)
}
