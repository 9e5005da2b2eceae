package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// checkRequests watches one sync, which must load these files with one request
// each, and ask for no other object. It is not a timed one, which the proxy would slow.
func (b *bench) checkRequests(ctx context.Context, db database, j job, paths ...string) error {
	store, err := url.Parse(b.minio.Endpoint)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	var requested []string
	forward := httputil.NewSingleHostReverseProxy(store)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, key, found := strings.Cut(strings.Trim(r.URL.Path, "/"), "/"); found {
			mu.Lock()
			requested = append(requested, key)
			mu.Unlock()
		}
		forward.ServeHTTP(w, r)
	}))
	j.env = []string{"AWS_ENDPOINT_URL=" + proxy.URL}
	_, err = b.syncing(j, len(paths))(ctx, db)
	proxy.Close()
	if err != nil {
		return err
	}
	slices.Sort(requested)
	if !slices.Equal(requested, slices.Sorted(slices.Values(paths))) {
		return fmt.Errorf("a sync of %q made %d requests for objects, starting with %q", paths, len(requested), requested[:min(5, len(requested))])
	}
	return nil
}
