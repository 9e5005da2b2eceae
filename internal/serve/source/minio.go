package source

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/orderly/orderly/internal/awsauth"
	"github.com/orderly/orderly/internal/config"
)

// MinIO returns a function that follows MinIO's notifications for the tables'
// sources until its context ends.
func (r Receiver) MinIO(ctx context.Context, tables []*config.Table) (func(context.Context), error) {
	server, err := findMinIO(ctx)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) {
		var following sync.WaitGroup
		for _, source := range inBuckets(tables) {
			s := stream{Receiver: r, server: server, source: source}
			minioEvents := service{name: "MinIO's stream of events", source: source}
			following.Go(func() { r.keepReceiving(ctx, "listen "+source, minioEvents, s.follow) })
		}
		following.Wait()
	}, nil
}

// minioServer is where the standard AWS settings say that the buckets are.
type minioServer struct {
	endpoint  *url.URL
	settings  awsauth.Settings
	transport *http.Transport
}

func findMinIO(ctx context.Context) (minioServer, error) {
	settings, err := awsauth.Load(ctx, credentialsTimeout)
	if err != nil {
		return minioServer{}, err
	}
	// Only an S3 client knows all the settings that can name its endpoint.
	s3Options := s3.NewFromConfig(settings.Config).Options()
	endpoint, err := url.Parse(aws.ToString(s3Options.BaseEndpoint))
	if err != nil || endpoint.Host == "" {
		return minioServer{}, config.Errorf("serve.minio_listen needs AWS_ENDPOINT_URL, the address of the MinIO server")
	}
	return minioServer{endpoint, settings, settings.HTTP.GetTransport()}, nil
}

// connect returns a client that calls subscribed whenever the server accepts a
// request. minio-go reconnects without a word, so only its transport can tell.
func (m minioServer) connect(ctx context.Context, subscribed func()) (*minio.Client, error) {
	keys, err := m.settings.Credentials.Retrieve(ctx)
	if err != nil {
		return nil, err
	}
	return minio.New(m.endpoint.Host, &minio.Options{
		Creds:        credentials.NewStaticV4(keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken),
		Secure:       m.endpoint.Scheme == "https",
		Region:       cmp.Or(m.settings.Region, "us-east-1"),
		BucketLookup: minio.BucketLookupPath,
		MaxRetries:   1,
		Transport:    announcing{m.transport, subscribed},
	})
}

// announcing is a transport that calls accepted after each answer with status 200.
type announcing struct {
	http.RoundTripper
	accepted func()
}

func (a announcing) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := a.RoundTripper.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusOK {
		a.accepted()
	}
	return response, err
}
