package objstore

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

func errStalled(timeout time.Duration) error {
	return transientf("the connection stalled for %s; check the network, or raise ORDERLY_STALL_TIMEOUT", timeout)
}

// stallGuard ends requests that make no progress. A deadline on the whole
// request would not do: a large file may rightly take hours, and its reader may
// pause for as long as the database needs.
type stallGuard struct {
	client  s3.HTTPClient
	timeout time.Duration
}

func (g stallGuard) Do(request *http.Request) (*http.Response, error) {
	w := newWatchdog(request.Context(), g.timeout)
	request = request.WithContext(w.ctx)
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = watchedUpload{request.Body, w}
	}
	response, err := g.client.Do(request)
	w.timer.Stop()
	if err != nil {
		defer w.cancel(nil)
		if cause := context.Cause(w.ctx); cause != nil {
			return nil, cause
		}
		return nil, err
	}
	response.Body = watchedDownload{response.Body, w}
	return response, nil
}

// watchdog cancels one request when its timer runs out.
type watchdog struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
}

func newWatchdog(ctx context.Context, timeout time.Duration) *watchdog {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(timeout, func() {
		cancel(errStalled(timeout))
	})
	return &watchdog{ctx: ctx, cancel: cancel, timer: timer, timeout: timeout}
}

// ended returns why the request was cancelled, or nil if it was not.
func (w *watchdog) ended() error {
	if w.ctx.Err() == nil {
		return nil
	}
	if cause := context.Cause(w.ctx); Transient(cause) {
		return cause
	}
	return w.ctx.Err()
}

// watchedUpload counts each request for more bytes as progress.
type watchedUpload struct {
	io.ReadCloser
	*watchdog
}

func (u watchedUpload) Read(p []byte) (int, error) {
	u.timer.Reset(u.timeout)
	return u.ReadCloser.Read(p)
}

// watchedDownload runs the timer only while its caller waits.
type watchedDownload struct {
	io.ReadCloser
	*watchdog
}

func (d watchedDownload) Read(p []byte) (int, error) {
	// The transport hangs up only some time after a cancellation, and gives bytes until then.
	if err := d.ended(); err != nil {
		return 0, err
	}
	d.timer.Reset(d.timeout)
	n, err := d.ReadCloser.Read(p)
	d.timer.Stop()
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	if why := d.ended(); why != nil {
		return n, why
	}
	return n, transientf("the download was cut: %v", err)
}

func (d watchedDownload) Close() error {
	defer d.cancel(nil)
	return d.ReadCloser.Close()
}
