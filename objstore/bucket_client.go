package objstore

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/orderly/orderly/internal/awsauth"
	"github.com/orderly/orderly/internal/stall"
)

// idleConnections is well above the number of parallel downloads, so that none
// pays for a new connection.
const idleConnections = 64

func newClient(ctx context.Context) (*s3.Client, error) {
	timeout, err := stall.Timeout()
	if err != nil {
		return nil, err
	}
	settings, err := awsauth.Load(ctx, timeout)
	if err != nil {
		return nil, err
	}
	settings.HTTPClient = settings.HTTP.WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConnsPerHost = idleConnections
		t.DisableCompression = true
	})
	client := s3.NewFromConfig(settings.Config, acceptEncoding("identity"), func(o *s3.Options) {
		o.Retryer = aws.NopRetryer{}
		o.RetryMaxAttempts = 0 // or AWS_MAX_ATTEMPTS would turn retries back on
		o.HTTPClient = stallGuard{client: o.HTTPClient, timeout: timeout}
		// Not every store knows the newer checksums. Uploads carry Content-MD5.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		if o.BaseEndpoint != nil {
			useCustomEndpoint(o)
		}
	})
	return client, checkEndpoint(client.Options())
}

func useCustomEndpoint(o *s3.Options) {
	o.UsePathStyle = true
	if o.Region == "" {
		o.Region = "us-east-1"
	}
	// These only choose among Amazon's hosts, and the SDK refuses them beside a named one.
	o.EndpointOptions.UseFIPSEndpoint = aws.FIPSEndpointStateDisabled
	o.EndpointOptions.UseDualStackEndpoint = aws.DualStackEndpointStateDisabled
}

func checkEndpoint(options s3.Options) error {
	if options.Region == "" {
		return errors.New("set AWS_REGION to the bucket's region, or AWS_ENDPOINT_URL for MinIO and other stores")
	}
	if options.BaseEndpoint == nil {
		return nil
	}
	if !isHTTPURL(*options.BaseEndpoint) {
		return errors.New("AWS_ENDPOINT_URL must be a URL such as http://localhost:9000")
	}
	return nil
}

func isHTTPURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return false
	}
	return u.Scheme == "http" || u.Scheme == "https"
}

// acceptEncoding replaces the SDK's step that sets the header Accept-Encoding
// with one that comes after signing. Google Cloud Storage rewrites that header
// before it checks the signature, so it must not be signed.
func acceptEncoding(value string) func(*s3.Options) {
	const id = "DisableAcceptEncodingGzip" // the SDK's step, which comes before signing
	set := middleware.FinalizeMiddlewareFunc(id,
		func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
			if request, ok := in.Request.(*smithyhttp.Request); ok {
				request.Header.Set("Accept-Encoding", value)
			}
			return next.HandleFinalize(ctx, in)
		})
	return s3.WithAPIOptions(func(stack *middleware.Stack) error {
		_, _ = stack.Finalize.Remove(id) // fails only if the operation has no such step
		return stack.Finalize.Add(set, middleware.After)
	})
}
