package objstore

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/orderly/orderly/internal/dev/testrig"
)

var tenBytes = Object{Path: "a.csv", ETag: "e", Size: 10}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>no</Message></Error>", code)
}

func TestRefusalsAreClassedAndNeverRetried(t *testing.T) {
	t.Setenv("AWS_MAX_ATTEMPTS", "5")
	for _, c := range []struct {
		status     int
		code, text string
		transient  bool
	}{
		{500, "InternalError", "500", true},
		{502, "", "502", true},
		{503, "SlowDown", "SlowDown", true},
		{429, "TooManyRequests", "429", true},
		{400, "RequestTimeout", "RequestTimeout", true},
		{400, "Throttling", "Throttling", true},
		{403, "AccessDenied", "policy", false},
		{403, "InvalidObjectState", "archived", false},
		{400, "ExpiredToken", "credentials", true},
		{400, "TokenRefreshRequired", "credentials", true},
		{400, "InvalidToken", "credentials", false},
		{301, "PermanentRedirect", "AWS_REGION", false},
		{404, "", "404", false},
		{501, "NotImplemented", "501", false},
	} {
		t.Run(fmt.Sprint(c.status, c.code), func(t *testing.T) {
			var requests atomic.Int32
			f := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				refuse(w, c.status, c.code)
			})
			_, err := f.Read(t.Context(), tenBytes, 0, 10)
			wantFault(t, err, c.transient, c.text)
			equal(t, true, strings.HasPrefix(err.Error(), "read s3://shop/in/a.csv: "))
			equal(t, 1, requests.Load())
		})
	}
}

func TestWrongKeyIsLastingAndNotShown(t *testing.T) {
	testrig.RequireMinIO(t)
	b := testrig.NewBucket(t)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
	store := open(t, b.URL(""))
	_, statErr := store.Stat(t.Context(), "a.csv")
	for _, err := range []error{listError(t, store), statErr} {
		wantLasting(t, err, "credentials")
		equal(t, false, strings.Contains(err.Error(), "hunter2"))
	}
}

func TestDroppedConnectionIsTransient(t *testing.T) {
	f := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	wantTransient(t, listError(t, f.Store), "no answer from 127.0.0.1")
}

func TestUnknownCertificateIsLastingUntilTrusted(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	wantLasting(t, openAt(t, server.URL).Delete(t.Context(), "a"), "AWS_CA_BUNDLE")
	bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	t.Setenv("AWS_CA_BUNDLE", tempFile(t, string(bundle)).Name())
	must(t, openAt(t, server.URL).Delete(t.Context(), "a"))
}

func TestCutDownloadIsNotAShortFile(t *testing.T) {
	for _, announceLength := range []bool{true, false} {
		f := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if announceLength {
				w.Header().Set("Content-Length", "10")
			}
			_, _ = io.WriteString(w, "12345")
			w.(http.Flusher).Flush()
		})
		_, err := f.readRange(t.Context(), tenBytes, 0, 10)
		wantTransient(t, err, "was cut")
	}
}

func TestPartOfAListingIsAnError(t *testing.T) {
	const start = "<ListBucketResult><Contents><Key>in/a</Key></Contents>"
	for name, c := range map[string]struct {
		page      string
		transient bool
	}{
		"second page fails": {start + "<IsTruncated>true</IsTruncated><NextContinuationToken>2</NextContinuationToken></ListBucketResult>", true},
		"no token":          {start + "<IsTruncated>true</IsTruncated></ListBucketResult>", false},
		"cut":               {start + "<IsTruncated>false</IsTruncated><Contents><Key>in/", true},
		"web page":          {"<html><body>Sign in</body></html>", false},
	} {
		t.Run(name, func(t *testing.T) {
			f := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Query().Has("continuation-token") {
					refuse(w, http.StatusServiceUnavailable, "SlowDown")
					return
				}
				_, _ = io.WriteString(w, c.page)
			})
			wantFault(t, listError(t, f.Store), c.transient, "list s3://shop/in/")
		})
	}
}

func TestFailedPartLeavesNothingBehind(t *testing.T) {
	f, b := newBucket(t)
	f.useSmallParts(t)
	b.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Get("partNumber") == "2" {
			refuse(w, http.StatusServiceUnavailable, "SlowDown")
			return
		}
		next.ServeHTTP(w, r)
	})
	wantTransient(t, f.Put(t.Context(), "big", tempFile(t, strings.Repeat("x", 5<<20+1))), "SlowDown")
	equal(t, nil, f.paths(t))
	unfinished, err := b.Client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &b.Name, Prefix: new("in/big")})
	must(t, err)
	equal(t, 0, len(unfinished.Uploads))
}

func TestSilentServerIsTransient(t *testing.T) {
	t.Setenv("ORDERLY_STALL_TIMEOUT", "50ms")
	for _, sent := range []string{"", "<List"} {
		f := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if sent != "" {
				_, _ = io.WriteString(w, sent)
				w.(http.Flusher).Flush()
			}
			<-r.Context().Done()
		})
		_, err := f.readRange(t.Context(), tenBytes, 0, 10)
		wantTransient(t, err, "stalled")
		wantTransient(t, listError(t, f.Store), "stalled")
	}
}
