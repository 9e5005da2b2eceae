package objstore

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// markedCredentials gives the failure to find credentials a type. The SDK's
// search ends at the instance metadata service, so having none at all would
// otherwise look like a connection error, and be retried.
type markedCredentials struct{ provider aws.CredentialsProvider }

func (m markedCredentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := m.provider.Retrieve(ctx)
	if err != nil {
		return aws.Credentials{}, credentialsError{err}
	}
	return credentials, nil
}

type credentialsError struct{ error }

func (e credentialsError) explain() error {
	if status := statusOf(e.error); isPassing(status) {
		return transientf("the service that issues AWS credentials answered %d", status)
	}
	return fmt.Errorf("found no usable AWS credentials; %s (%s)", checkCredentials, e.Error())
}
