package objstore

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestPrefixIsAFolderAndMarkersAreNoFiles(t *testing.T) {
	testrig.RequireMinIO(t)
	f, b := newBucket(t)
	for _, key := range []string{"in/", "in/dir/", "in/bell\x07.csv", "in_old/a.csv"} {
		b.Put(key, nil)
	}
	equal(t, []string{"bell\x07.csv"}, f.paths(t))
	_, err := f.Stat(t.Context(), "dir/")
	wantIs(t, err, ErrNotFound)
}

func TestContentEncodingIsNotUndone(t *testing.T) {
	f, b := newBucket(t)
	var packed bytes.Buffer
	must(t, gzip.NewWriter(&packed).Close())
	_, err := b.Client.PutObject(t.Context(), &s3.PutObjectInput{
		Bucket: &b.Name, Key: new("in/a.csv"), Body: bytes.NewReader(packed.Bytes()), ContentEncoding: new("gzip"),
	})
	must(t, err)
	equal(t, packed.String(), f.content(t, f.stat(t, "a.csv")))
}

func TestWholeReadIsOnePinnedRequest(t *testing.T) {
	f, b := newBucket(t)
	f.write("a.csv", "abc")
	obj := f.stat(t, "a.csv")
	headers := make(chan [2]string, 10)
	b.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		headers <- [2]string{r.Header.Get("If-Match"), r.Header.Get("Range")}
		next.ServeHTTP(w, r)
	})
	equal(t, "abc", f.content(t, obj))
	equal(t, [2]string{`"` + obj.ETag + `"`, ""}, <-headers)
	equal(t, 0, len(headers))
}

func TestStoreThatIgnoresConditionsIsCaught(t *testing.T) {
	f, b := newBucket(t)
	f.write("a.csv", "old")
	obj := f.stat(t, "a.csv")
	b.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("ETag", `"`+md5Of("new")+`"`)
		_, _ = w.Write([]byte("new"))
	})
	_, err := f.Read(t.Context(), obj, 0, 3)
	wantIs(t, err, ErrChanged)
	obj.ETag = md5Of("new")
	_, err = f.Read(t.Context(), obj, 1, 1)
	wantLasting(t, err, "ranged reads")
}

func TestParallelReadsKeepTheirConnections(t *testing.T) {
	const readers = 32
	var arrived sync.WaitGroup
	var peers sync.Map
	var connections atomic.Int32
	f := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, known := peers.LoadOrStore(r.RemoteAddr, true); !known {
			connections.Add(1)
		}
		arrived.Done()
		arrived.Wait()
		_, _ = w.Write([]byte("x"))
	})
	for range 3 {
		arrived.Add(readers)
		var round errgroup.Group
		for range readers {
			round.Go(func() error {
				_, err := f.readRange(t.Context(), Object{Path: "a", Size: 1}, 0, 1)
				return err
			})
		}
		must(t, round.Wait())
	}
	equal(t, readers, connections.Load())
}

func TestAnyCustomEndpointNeedsNoRegionAndUsesPaths(t *testing.T) {
	requests := make(chan *http.Request, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { requests <- r }))
	defer server.Close()
	// With an IP address the SDK would choose path style by itself.
	endpoint := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	profile := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(profile, []byte("[default]\nendpoint_url = "+endpoint+"\n"), 0o600))

	for name, value := range map[string]string{"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": endpoint, "AWS_CONFIG_FILE": profile} {
		t.Run(name, func(t *testing.T) {
			unsetenv(t, "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_DEFAULT_REGION")
			t.Setenv(name, value)
			store := open(t, "s3://shop/in/")
			if got := store.backend.(*bucket).endpoint(); "http://"+got != endpoint {
				t.Fatalf("requests would go to %s", got)
			}
			must(t, store.Delete(t.Context(), "a.csv"))
			request := <-requests
			equal(t, "/shop/in/a.csv", request.URL.Path)
			equal(t, true, strings.Contains(request.Header.Get("Authorization"), "/us-east-1/"))
		})
	}
}

func TestOpenNamesTheSettingAtFault(t *testing.T) {
	for name, value := range map[string]string{"AWS_ENDPOINT_URL": "localhost:9000", "ORDERLY_STALL_TIMEOUT": "30"} {
		t.Run(name, func(t *testing.T) {
			unsetenv(t, "AWS_ENDPOINT_URL_S3")
			t.Setenv(name, value)
			_, err := Open(t.Context(), "s3://shop/in/")
			wantLasting(t, err, name)
		})
	}
	unsetenv(t, "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_DEFAULT_REGION")
	for location, text := range map[string]string{"s3://shop/": "AWS_REGION", "s3:///in": "s3://bucket/prefix/", "gs://shop/": "or a directory"} {
		_, err := Open(t.Context(), location)
		wantLasting(t, err, text)
	}
}

// serve returns a store whose every request goes to handle.
func serve(t *testing.T, handle http.HandlerFunc) fixture {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return openAt(t, server.URL)
}

func openAt(t *testing.T, endpoint string) fixture {
	t.Setenv("AWS_ENDPOINT_URL_S3", endpoint)
	return fixture{Store: open(t, "s3://shop/in/")}
}

func unsetenv(t *testing.T, names ...string) {
	for _, name := range names {
		t.Setenv(name, "") // restores it when the test ends
		must(t, os.Unsetenv(name))
	}
}
