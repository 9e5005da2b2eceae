package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/orderly/orderly/internal/config"
)

const (
	answerTimeout = 10 * time.Second
	// longestWait bounds what Retry-After may ask for.
	longestWait = 24 * time.Hour
	// forever is the wait for a receiver that is gone.
	forever = 100 * 365 * 24 * time.Hour
)

// backOffError is an answer by which a receiver asks not to be sent anything for a time.
type backOffError struct {
	text string
	wait time.Duration
}

func (e backOffError) Error() string { return e.text }

// client follows no redirect. One would lose the body, or take it and its
// signature where the user did not send them.
var client = &http.Client{
	Timeout:       answerTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// post returns nil if the receiver has taken the message. No error quotes any part
// of the URL, which may be a secret, or of the answer's text.
func post(ctx context.Context, to config.Receiver, j job) error {
	body, err := json.Marshal(j.Message)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return withoutAddress(err)
	}
	now := time.Now()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "orderly")
	request.Header.Set(standardwebhooks.HeaderWebhookID, j.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if to.Signer != nil {
		signature, err := to.Signer.Sign(j.ID, now, body)
		if err != nil {
			return err
		}
		request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	}
	response, err := client.Do(request)
	if err != nil {
		return withoutAddress(err)
	}
	defer response.Body.Close()
	return refusalIn(response)
}

// refusalIn returns nil for an answer that accepts the message.
func refusalIn(response *http.Response) error {
	code := response.StatusCode
	text := fmt.Sprintf("the receiver answered %d %s", code, http.StatusText(code))
	wait := retryAfter(response.Header.Get("Retry-After"))
	switch {
	case code/100 == 2:
		return nil
	case code/100 == 3:
		return fmt.Errorf("the receiver answered %d, and redirects are not followed: set `url` to where it has moved", code)
	case code == http.StatusGone:
		return backOffError{text + ", and is sent nothing more: give it another `url`, or take it out of `notify`", forever}
	case wait > 0:
		return backOffError{fmt.Sprintf("%s, and is left alone for %s as it asks", text, wait.Round(time.Second)), wait}
	}
	return errors.New(text)
}

// retryAfter reads a Retry-After header, which has seconds or a date. It returns
// zero or less for anything else, and for a date in the past.
func retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return min(time.Until(date), longestWait)
	}
	seconds, _ := strconv.ParseUint(header, 10, 32) // a number that is too large gives the largest
	return min(time.Duration(seconds)*time.Second, longestWait)
}

// withoutAddress puts a fault in words of our own, since Go's quote the URL or its host.
func withoutAddress(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return fmt.Errorf("the receiver cannot be reached: %w; check that it runs, and the host and port of `url`", errno)
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("the receiver's host name cannot be looked up: check the host of `url`")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("the receiver's TLS certificate is not trusted: check the host of `url`, or add the certificate's authority to this machine's")
	}
	if fault, ok := errors.AsType[net.Error](err); ok && fault.Timeout() {
		return fmt.Errorf("the receiver did not answer within %s", answerTimeout)
	}
	return errors.New("the connection ended without an answer in HTTP: check the scheme and port of `url`")
}
