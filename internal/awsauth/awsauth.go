// Package awsauth reads the standard AWS settings, with credentials that are
// looked for again once a service says that they have expired.
package awsauth

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
)

// Settings are what a client is made from.
type Settings struct {
	aws.Config
	// HTTP is the Config's client, which trusts AWS_CA_BUNDLE.
	HTTP *awshttp.BuildableClient

	credentials *credentials
}

// Load reads the settings, and makes no request yet. timeout limits each later
// request for credentials, since all who need them wait for the one under way.
func Load(ctx context.Context, timeout time.Duration) (Settings, error) {
	load := func(ctx context.Context) (aws.Config, error) {
		client := awshttp.NewBuildableClient().WithTimeout(timeout)
		return config.LoadDefaultConfig(ctx, config.WithHTTPClient(client), config.WithLogger(logging.Nop{}))
	}
	loaded, err := load(ctx)
	if err != nil {
		return Settings{}, fmt.Errorf("read the AWS settings: %w", err)
	}
	client, ok := loaded.HTTPClient.(*awshttp.BuildableClient)
	if !ok {
		return Settings{}, errors.New("the AWS SDK replaced its HTTP client")
	}
	s := Settings{
		Config:      loaded,
		HTTP:        client.WithTimeout(0), // the timeout is only for credentials
		credentials: &credentials{load: load, provider: loaded.Credentials},
	}
	s.HTTPClient = s.HTTP
	s.Credentials = s.credentials
	s.APIOptions = append(s.APIOptions, s.credentials.watch)
	return s, nil
}

// Renew has the next request look for credentials again. It is for clients from
// outside the AWS SDK; the SDK's own renew them by themselves.
func (s Settings) Renew() { s.credentials.stale.Store(true) }

// credentials start over from the settings when they are stale. Emptying the
// SDK's cache would not do: it reads a profile's keys only once.
type credentials struct {
	load  func(context.Context) (aws.Config, error)
	stale atomic.Bool // a service has said that they have expired
	found atomic.Bool // there have been credentials at least once

	mu       sync.Mutex
	provider aws.CredentialsProvider
}

func (c *credentials) Retrieve(ctx context.Context) (keys aws.Credentials, err error) {
	provider, err := c.current(ctx)
	if err == nil {
		keys, err = provider.Retrieve(ctx)
	}
	if err != nil {
		if Expired(err) { // the credentials with which a role is assumed can expire too
			c.stale.Store(true)
		}
		return aws.Credentials{}, &Error{cause: err, Transient: transient(err, c.found.Load())}
	}
	c.found.Store(true)
	return keys, nil
}

func (c *credentials) current(ctx context.Context) (aws.CredentialsProvider, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stale.Swap(false) {
		loaded, err := c.load(ctx)
		if err != nil {
			c.stale.Store(true)
			return nil, err
		}
		c.provider = loaded.Credentials
	}
	return c.provider, nil
}

// watch notes when a request is refused for its credentials' age.
func (c *credentials) watch(stack *middleware.Stack) error {
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("RenewExpiredCredentials",
		func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
			out, metadata, err := next.HandleInitialize(ctx, in)
			if Expired(err) {
				c.stale.Store(true)
			}
			return out, metadata, err
		}), middleware.Before)
}
