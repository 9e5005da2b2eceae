package faults

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// A store closes a download that nobody reads.
func TestLargeFileIsNotOpenedWhileAnEarlierOneIsSlow(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.NoKey)
	w.put("a.csv", order(1, "2024-01-10", 1, 10))
	large := make([]model.Row, 80) // 5 MiB
	for i := range large {
		large[i] = order(int64(i), "2024-01-11", 1, 10)
		large[i].Status = strings.Repeat("x", 64<<10)
	}
	w.put("b.csv", large...)

	var earlierSent, openedEarly atomic.Bool
	opened := make(chan struct{})
	open := sync.OnceFunc(func() { close(opened) })
	w.on(anyDownload, either(downloadOf("a.csv"),
		func(out http.ResponseWriter, r *http.Request, next http.Handler) {
			select {
			case <-opened:
			case <-time.After(500 * time.Millisecond): // the chance to open it too soon
			}
			earlierSent.Store(true)
			next.ServeHTTP(out, r)
		},
		func(out http.ResponseWriter, r *http.Request, next http.Handler) {
			openedEarly.CompareAndSwap(false, !earlierSent.Load())
			open()
			next.ServeHTTP(out, r)
		}))
	w.converge().wantRetries(0)
	if openedEarly.Load() {
		t.Error("b.csv was opened before a.csv had been read")
	}
}
