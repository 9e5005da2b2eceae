package testrig

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
)

// standardClient is configured by the environment alone, like the code under test.
func standardClient(t *testing.T) *s3.Client {
	t.Helper()
	settings, err := config.LoadDefaultConfig(t.Context())
	Must(t, err)
	return s3.NewFromConfig(settings, func(o *s3.Options) {
		o.UsePathStyle, o.Retryer, o.DisableLogOutputChecksumValidationSkipped = true, aws.NopRetryer{}, true
	})
}

func download(t *testing.T, client *s3.Client, input *s3.GetObjectInput) (string, error) {
	t.Helper()
	object, err := client.GetObject(t.Context(), input)
	if err != nil {
		return "", err
	}
	defer object.Body.Close()
	body, err := io.ReadAll(object.Body)
	return string(body), err
}

func TestBucketStoresListsAndDeletes(t *testing.T) {
	b := NewBucket(t)
	b.Put("in/b.csv", []byte("b"))
	b.Put("in/a.csv", []byte("a"))
	b.Put("out/c.csv", nil)
	wantLines(t, b.Keys("in/"), "in/a.csv", "in/b.csv")
	b.Delete("in/b.csv")
	wantLines(t, b.Keys(""), "in/a.csv", "out/c.csv")
	wantLines(t, []string{string(b.Get("in/a.csv")), b.URL("in/")}, "a", "s3://"+b.Name+"/in/")
}

func TestSignedRequestsPassTheProxyAndDownloadsAreNoted(t *testing.T) {
	b, client := NewBucket(t), standardClient(t)
	key, content := `in/a b+c%20'注;.csv`, strings.Repeat("x", 3<<20)
	_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &b.Name, Key: &key, Body: strings.NewReader(content)})
	Must(t, err)
	_, err = client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: &b.Name, Prefix: &key})
	Must(t, err)
	b.Get(key)
	wantLines(t, b.Downloads())

	if body, err := download(t, client, &s3.GetObjectInput{Bucket: &b.Name, Key: &key}); err != nil || body != content {
		t.Fatalf("got %d bytes, %v", len(body), err)
	}
	wantLines(t, b.Downloads(), key)
	wantLines(t, b.Downloads())
}

func TestInterceptDisturbsOnlyItsBucketUntilRemoved(t *testing.T) {
	disturbed, other, client := NewBucket(t), NewBucket(t), standardClient(t)
	read := func(b *Bucket) error {
		b.Put("a", []byte("a"))
		_, err := download(t, client, &s3.GetObjectInput{Bucket: &b.Name, Key: new("a")})
		return err
	}
	disturbed.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	if err := read(disturbed); err == nil || !strings.Contains(err.Error(), "503") {
		t.Errorf("got %v, want a 503", err)
	}
	Must(t, read(other))
	disturbed.Intercept(nil)
	Must(t, read(disturbed))
}

func TestProxyPassesOnAStreamThatHasNotEnded(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "1000")
		fmt.Fprintln(w, "first")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer backend.Close()
	store, err := newStore(backend.URL)
	Must(t, err)
	front := httptest.NewServer(store.forward)
	defer front.Close()

	response, err := http.Get(front.URL)
	Must(t, err)
	defer response.Body.Close()
	line, err := bufio.NewReader(response.Body).ReadString('\n')
	Must(t, err)
	wantLines(t, []string{line}, "first\n")
}

func TestStandInHonoursIfMatch(t *testing.T) {
	server := startFakeS3()
	defer server.Close()
	b := newBucket(t, newClient(server.URL))
	b.Put("a", []byte("old"))
	head, err := b.Client.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: &b.Name, Key: new("a")})
	Must(t, err)
	read := func() string {
		body, err := download(t, b.Client, &s3.GetObjectInput{Bucket: &b.Name, Key: new("a"), IfMatch: head.ETag, Range: new("bytes=1-")})
		if refusal, ok := errors.AsType[smithy.APIError](err); ok {
			return refusal.ErrorCode()
		}
		Must(t, err)
		return body
	}
	same := read()
	b.Put("a", []byte("new"))
	overwritten := read()
	b.Delete("a")
	wantLines(t, []string{same, overwritten, read()}, "ld", "PreconditionFailed", "NoSuchKey")
}

func TestMinIOKeepsObjectsOverARestart(t *testing.T) {
	SkipIfShort(t)
	RequireMinIO(t)
	server, err := StartMinIO(t.Context())
	Must(t, err)
	t.Cleanup(func() { Must(t, server.Close()) })
	b := server.NewBucket(t)
	b.Put("a", []byte("a"))
	Must(t, server.Restart(t.Context()))
	wantLines(t, b.Keys(""), "a")
}
