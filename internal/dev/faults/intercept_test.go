package faults

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// handler answers a request to the store, in place of next or with its help.
type handler = func(w http.ResponseWriter, r *http.Request, next http.Handler)

// requests picks some of the requests to the store.
type requests func(*http.Request) bool

func anyRequest(*http.Request) bool { return true }

func downloadOf(path string) requests {
	return func(r *http.Request) bool {
		return r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/"+prefix+path)
	}
}

func anyDownload(r *http.Request) bool {
	return r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/"+prefix)
}

func listing(r *http.Request) bool { return r.URL.Query().Has("list-type") }

// numbered narrows the requests down to those from the first to the last, counting from 1.
func (pick requests) numbered(first, last int64) requests {
	var seen atomic.Int64
	return func(r *http.Request) bool {
		if !pick(r) {
			return false
		}
		n := seen.Add(1)
		return first <= n && n <= last
	}
}

// on has handle answer the requests, and returns how many it has.
func (w *world) on(pick requests, handle handler) *atomic.Int64 {
	var handled atomic.Int64
	w.bucket.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		if !pick(r) {
			next.ServeHTTP(out, r)
			return
		}
		handled.Add(1)
		handle(out, r, next)
	})
	return &handled
}

func (w *world) mendStore() { w.bucket.Intercept(nil) }

func forward(w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(w, r) }

func refuse(status int, code string) handler {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>No.</Message></Error>", code)
	}
}

var (
	slowDown  = refuse(http.StatusServiceUnavailable, "SlowDown")
	forbidden = refuse(http.StatusForbidden, "AccessDenied")
)

// fetch gets the store's answer without sending it on.
func fetch(r *http.Request, next http.Handler) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	next.ServeHTTP(answer, r)
	return answer
}

// relay sends the headers of an answer, and so many bytes of its body.
func relay(w http.ResponseWriter, answer *httptest.ResponseRecorder, bytes int) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes()[:bytes]) // the worker may be gone
	_ = http.NewResponseController(w).Flush()
}

func cutMidway(w http.ResponseWriter, r *http.Request, next http.Handler) {
	answer := fetch(r, next)
	relay(w, answer, answer.Body.Len()*2/3)
	panic(http.ErrAbortHandler)
}

func stallMidway(w http.ResponseWriter, r *http.Request, next http.Handler) {
	answer := fetch(r, next)
	relay(w, answer, answer.Body.Len()*2/3)
	<-r.Context().Done()
}

// resign signs a request again after a test has changed it.
func (w *world) resign(r *http.Request) {
	r.Header.Del("Authorization")
	keys := aws.Credentials{AccessKeyID: testrig.AccessKey, SecretAccessKey: testrig.SecretKey}
	err := v4.NewSigner().SignHTTP(r.Context(), keys, r, r.Header.Get("X-Amz-Content-Sha256"), "s3", testrig.Region, time.Now())
	if err != nil {
		w.t.Error(err)
	}
}

// gate keeps one request waiting.
type gate struct {
	reached  atomic.Bool
	released chan struct{}
}

func newGate() *gate { return &gate{released: make(chan struct{})} }

func (g *gate) wait(r *http.Request) {
	g.reached.Store(true)
	select {
	case <-g.released:
	case <-r.Context().Done():
	}
}

func (g *gate) await(p *process) {
	p.t.Helper()
	p.await("the request that was to be held", g.reached.Load)
}

func (g *gate) release() { close(g.released) }

// holdAnswer holds the next download of path once the store has answered it.
func (w *world) holdAnswer(path string) *gate {
	g := newGate()
	w.on(downloadOf(path).numbered(1, 1), func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		answer := fetch(r, next)
		g.wait(r)
		relay(out, answer, answer.Body.Len())
	})
	return g
}

// holdRequest holds a request before the store has seen it. serve then answers it.
func (w *world) holdRequest(pick requests, serve handler) *gate {
	g := newGate()
	w.on(pick, func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		g.wait(r)
		serve(out, r, next)
	})
	return g
}

func either(pick requests, picked, others handler) handler {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if pick(r) {
			picked(w, r, next)
		} else {
			others(w, r, next)
		}
	}
}
