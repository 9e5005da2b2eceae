package awsauth

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Error is a failure to get credentials. It does not wrap its cause, which
// would pass for an answer of the service that they were meant for.
type Error struct {
	// Transient is set if another attempt may well succeed.
	Transient bool
	cause     error
}

func (e *Error) Error() string { return e.cause.Error() }

// Expired reports whether a service refused credentials for their age.
func Expired(err error) bool {
	return slices.Contains([]string{"ExpiredToken", "ExpiredTokenException", "TokenRefreshRequired"}, code(err))
}

// Overloaded reports whether a service was too busy or too broken to answer.
func Overloaded(err error) bool {
	status := Status(err)
	_, hasThrottleCode := retry.DefaultThrottleErrorCodes[code(err)]
	isBusy := status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
	isBroken := status >= http.StatusInternalServerError && status != http.StatusNotImplemented
	return hasThrottleCode || isBusy || isBroken
}

// Status returns the HTTP status behind err, or zero.
func Status(err error) int {
	if cause, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return cause.HTTPStatusCode()
	}
	return 0
}

func code(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

// transient reports whether a failure to get credentials is worth another
// attempt. foundBefore says whether there ever were any.
func transient(err error, foundBefore bool) bool {
	identityProviderIsDown := code(err) == "IDPCommunicationError"
	answerWasCut := Status(err) == http.StatusOK
	switch {
	case Overloaded(err), Expired(err), identityProviderIsDown, answerWasCut:
		return true
	case fromMetadata(err):
		// The SDK's search ends at the instance metadata service, so having no
		// credentials at all looks like a failure to reach that.
		return foundBefore && Status(err) == 0
	}
	_, unsent := errors.AsType[*smithyhttp.RequestSendError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if !unsent || untrusted {
		return false
	}
	// A host that is unknown, and has never given credentials, is probably misspelled.
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	hostIsUnknown := isLookup && lookup.IsNotFound
	return foundBefore || !hostIsUnknown
}

func fromMetadata(err error) bool {
	operation, ok := errors.AsType[*smithy.OperationError](err)
	return ok && (operation.ServiceID == imds.ServiceID || fromMetadata(operation.Err))
}
