package objstore

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// trickle gives one byte every 20 seconds, until its request is cancelled.
type trickle struct {
	ctx context.Context
	io.Reader
}

func (t trickle) Read(p []byte) (int, error) {
	time.Sleep(20 * time.Second)
	if err := t.ctx.Err(); err != nil {
		return 0, err
	}
	return iotest.OneByteReader(t.Reader).Read(p)
}

// The sleeps are on synctest's clock, and take no time.
func TestSlowNetworkOrConsumerIsNoStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		echo := smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
			sent, err := io.ReadAll(trickle{r.Context(), r.Body})
			return &http.Response{Body: io.NopCloser(trickle{r.Context(), strings.NewReader(string(sent))})}, err
		})
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, "/", strings.NewReader("abc"))
		must(t, err)
		response, err := stallGuard{client: echo, timeout: 30 * time.Second}.Do(request)
		must(t, err)
		for _, want := range []string{"a", "b", "c"} {
			time.Sleep(time.Hour)
			got, err := io.ReadAll(io.LimitReader(response.Body, 1))
			must(t, err)
			equal(t, want, string(got))
		}
		must(t, response.Body.Close())
	})
}

func TestCancelledDownloadGivesNoBytesThatHaveAlreadyArrived(t *testing.T) {
	arrived := smithyhttp.ClientDoFunc(func(*http.Request) (*http.Response, error) {
		return &http.Response{Body: io.NopCloser(strings.NewReader("abc"))}, nil
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "/", http.NoBody)
	must(t, err)
	response, err := stallGuard{client: arrived, timeout: time.Hour}.Do(request)
	must(t, err)
	defer response.Body.Close()
	cancel()
	content, err := io.ReadAll(response.Body)
	wantIs(t, err, context.Canceled)
	equal(t, "", string(content))
}
