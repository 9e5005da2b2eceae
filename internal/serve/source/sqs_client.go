package source

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/orderly/orderly/internal/awsauth"
)

var (
	// usualHost is a region's plain host, by its present name or a legacy one.
	usualHost = regexp.MustCompile(`^(?:sqs\.([a-z0-9-]+)|([a-z0-9-]+)\.queue|queue)\.amazonaws\.com(?:\.cn)?$`)
	// chosenHost is a host for FIPS, IPv6 or a VPC.
	chosenHost = regexp.MustCompile(`(?:^|\.)sqs(?:-fips)?\.([a-z0-9-]+)\.(?:vpce\.)?(?:amazonaws\.com|api\.aws)`)
)

// newSQSClient goes where the queue's URL says, since AWS_ENDPOINT_URL and
// AWS_REGION are likely meant for the bucket.
func newSQSClient(ctx context.Context, queueURL string) (*sqs.Client, error) {
	address, err := url.Parse(queueURL)
	if err != nil {
		return nil, err
	}
	settings, err := awsauth.Load(ctx, credentialsTimeout)
	if err != nil {
		return nil, err
	}
	return sqs.NewFromConfig(settings.Config, func(o *sqs.Options) {
		o.Retryer = aws.NopRetryer{}
		o.Region = cmp.Or(o.Region, "us-east-1")
		host := strings.ToLower(address.Host)
		endpoint := new(address.Scheme + "://" + address.Host)
		if found := usualHost.FindStringSubmatch(host); found != nil {
			o.Region = cmp.Or(found[1], found[2], "us-east-1")
			// Without an endpoint the SDK finds the region's host, and heeds the FIPS and dual-stack settings.
			endpoint = nil
		} else if found := chosenHost.FindStringSubmatch(host); found != nil {
			o.Region = found[1]
		}
		if os.Getenv("AWS_ENDPOINT_URL_SQS") == "" {
			o.BaseEndpoint = endpoint
		}
		if o.BaseEndpoint != nil { // the SDK refuses these two settings beside a named host
			o.EndpointOptions.UseFIPSEndpoint = aws.FIPSEndpointStateDisabled
			o.EndpointOptions.UseDualStackEndpoint = aws.DualStackEndpointStateDisabled
		}
	}), nil
}
