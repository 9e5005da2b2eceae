package testrig

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"sync"
)

// store is the shared S3 server.
type store struct {
	endpoint string
	forward  http.Handler
}

var sharedStore = sync.OnceValues(func() (store, error) {
	if _, err := exec.LookPath("minio"); err != nil {
		return newStore(startFakeS3().URL)
	}
	server, err := StartMinIO(context.Background())
	if err != nil {
		return store{}, err
	}
	closeAtExit(server.Close)
	return newStore(server.Endpoint)
})

func newStore(endpoint string) (store, error) {
	target, err := url.Parse(endpoint)
	if err != nil {
		return store{}, err
	}
	return store{endpoint: endpoint, forward: &httputil.ReverseProxy{
		// The signature covers the Host header, the path and the query, so they stay as sent.
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host
			r.Out.URL.RawQuery = r.In.URL.RawQuery
		},
		Transport:     &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64},
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0), // tests hang up on purpose
	}}, nil
}

// proxy is what AWS_ENDPOINT_URL points at. It lets a test watch and disturb the requests for its own bucket.
type proxy struct {
	taps sync.Map // bucket name to *tap
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	store, err := sharedStore()
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	// The server may answer before an upload has been read to its very end, which must not cut the answer.
	_ = http.NewResponseController(w).EnableFullDuplex()
	defer r.Body.Close() // in that mode the handler has to be done with the body when it returns
	bucket, key, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	if found, ok := p.taps.Load(bucket); ok {
		found.(*tap).serve(w, r, key, store.forward)
		return
	}
	store.forward.ServeHTTP(w, r)
}

// tap is one bucket's part of the proxy.
type tap struct {
	mu        sync.Mutex
	downloads []string
	intercept func(w http.ResponseWriter, r *http.Request, next http.Handler)
}

func (t *tap) serve(w http.ResponseWriter, r *http.Request, key string, next http.Handler) {
	t.mu.Lock()
	namesObject := key != "" && !r.URL.Query().Has("uploadId")
	if r.Method == http.MethodGet && namesObject {
		t.downloads = append(t.downloads, key)
	}
	intercept := t.intercept
	t.mu.Unlock()
	if intercept == nil {
		next.ServeHTTP(w, r)
		return
	}
	intercept(w, r, next)
}

// Downloads returns the key of every object GET through AWS_ENDPOINT_URL since the last call, in order of arrival.
// A key comes once per request, so ranged reads repeat it.
func (b *Bucket) Downloads() []string {
	b.t.Helper()
	tap := b.mustTap()
	tap.mu.Lock()
	defer tap.mu.Unlock()
	keys := tap.downloads
	tap.downloads = nil
	return keys
}

// Intercept has handle serve this bucket's requests through AWS_ENDPOINT_URL; nil ends that.
// The real server is next. To cut a connection, panic with http.ErrAbortHandler.
func (b *Bucket) Intercept(handle func(w http.ResponseWriter, r *http.Request, next http.Handler)) {
	b.t.Helper()
	tap := b.mustTap()
	tap.mu.Lock()
	defer tap.mu.Unlock()
	tap.intercept = handle
}

func (b *Bucket) mustTap() *tap {
	b.t.Helper()
	if b.tap == nil {
		b.t.Fatal("testrig: only buckets on the shared server have a proxy in front")
	}
	return b.tap
}
