package objstore

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/orderly/orderly/internal/awsauth"
)

const checkCredentials = "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"

// explain turns an SDK error into a short one that says what to check, and
// decides whether it is transient.
func (b *bucket) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if cause, ok := errors.AsType[*awsauth.Error](err); ok {
		if cause.Transient {
			return transientf("cannot get AWS credentials for now (%v)", cause)
		}
		return fmt.Errorf("found no usable AWS credentials; %s (%w)", checkCredentials, cause)
	}
	if cause, ok := errors.AsType[transientError](err); ok {
		return cause
	}
	if cause, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		return b.explainUnsent(cause.Err)
	}
	if cause, ok := errors.AsType[smithy.APIError](err); ok {
		return b.explainRefusal(err, cause)
	}
	status := awsauth.Status(err)
	if awsauth.Overloaded(err) || status == http.StatusOK {
		return transientf("%s sent a broken answer (status %d); check AWS_ENDPOINT_URL if this lasts", b.endpoint(), status)
	}
	if status != 0 {
		return fmt.Errorf("%s did not answer as an S3 store does (status %d); check AWS_ENDPOINT_URL", b.endpoint(), status)
	}
	return err
}

// explainUnsent covers requests that got no answer at all.
func (b *bucket) explainUnsent(err error) error {
	if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%s is not trusted: %w; check the endpoint, or set AWS_CA_BUNDLE", b.endpoint(), err)
	}
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	hostIsUnknown := isLookup && lookup.IsNotFound
	if hostIsUnknown || errors.Is(err, http.ErrSchemeMismatch) {
		return fmt.Errorf("cannot reach %s: %w; check AWS_ENDPOINT_URL and AWS_REGION", b.endpoint(), err)
	}
	return transientf("no answer from %s: %v; check the endpoint and the network", b.endpoint(), err)
}

// explainRefusal covers requests that the store answered with an S3 error code.
func (b *bucket) explainRefusal(err error, refusal smithy.APIError) error {
	code := refusal.ErrorCode()
	status := awsauth.Status(err)
	switch {
	case code == "NoSuchKey":
		return ErrNotFound
	case code == "NoSuchBucket":
		return b.noSuchBucket()
	case status == http.StatusPreconditionFailed, status == http.StatusRequestedRangeNotSatisfiable:
		return ErrChanged
	case awsauth.Overloaded(err), code == "RequestTimeout", code == "InternalError", code == "IncompleteBody":
		return transientf("%s answered %d %s", b.endpoint(), status, code)
	case awsauth.Expired(err):
		return transientf("%s says that the credentials have expired (%s); if this lasts, renew AWS_SESSION_TOKEN or the profile", b.endpoint(), code)
	case code == "InvalidObjectState":
		return errors.New("the object is archived (InvalidObjectState); restore it, or exclude it")
	case code == "RequestTimeTooSkewed":
		return errors.New("the store refused the request's time (RequestTimeTooSkewed); check this machine's clock")
	case status == http.StatusMovedPermanently, code == "AuthorizationHeaderMalformed":
		return fmt.Errorf("the bucket is in another region (%s); check AWS_REGION", code)
	case code == "InvalidAccessKeyId", code == "SignatureDoesNotMatch", code == "InvalidToken":
		return fmt.Errorf("%s refused the credentials (%s); %s", b.endpoint(), code, checkCredentials)
	case status == http.StatusForbidden, status == http.StatusUnauthorized:
		return fmt.Errorf("access denied (%d %s); check the credentials and what their policy allows", status, code)
	}
	return fmt.Errorf("%s answered %d %s: %s", b.endpoint(), status, code, refusal.ErrorMessage())
}

func (b *bucket) noSuchBucket() error {
	return fmt.Errorf("the bucket %s does not exist at %s (NoSuchBucket); check its name and AWS_ENDPOINT_URL", b.name, b.endpoint())
}

// endpoint names the server by its host alone, since a URL may carry a password.
func (b *bucket) endpoint() string {
	options := b.client.Options()
	if options.BaseEndpoint == nil {
		return "Amazon S3 in " + options.Region
	}
	if u, err := url.Parse(*options.BaseEndpoint); err == nil {
		return u.Host
	}
	return "the endpoint"
}
