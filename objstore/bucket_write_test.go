package objstore

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// hollowAnswers are what a store may send with status 200 although it did nothing.
var hollowAnswers = map[string]string{
	"empty":   "",
	"blank":   "<?xml version=\"1.0\"?>\n   ",
	"error":   "<Error><Code>InternalError</Code></Error>",
	"no ETag": "<Result></Result>",
	"untrue":  `<Result><ETag>"0123"</ETag></Result>`,
}

func isCopy(r *http.Request) bool { return r.Header.Get("X-Amz-Copy-Source") != "" }

func isCompletion(r *http.Request) bool {
	return r.Method == http.MethodPost && r.URL.Query().Has("uploadId")
}

func answerInstead(b *testrig.Bucket, chosen func(*http.Request) bool, answer string) {
	b.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !chosen(r) {
			next.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, answer)
	})
}

func TestCopyThatOnlyAnswered200KeepsItsSource(t *testing.T) {
	for name, answer := range hollowAnswers {
		t.Run(name, func(t *testing.T) {
			f, b := newBucket(t)
			f.write("temp", "new")
			f.write("taken", "old")
			answerInstead(b, isCopy, answer)
			for _, to := range []string{"free", "taken"} {
				wantTransient(t, f.Move(t.Context(), "temp", to), "move ")
			}
			equal(t, []string{"taken", "temp"}, f.paths(t))
		})
	}
}

func TestCopyThatIsInPlaceNeedsNoAnswer(t *testing.T) {
	f, b := newBucket(t)
	f.write("temp", "new")
	b.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isCopy(r) {
			w = httptest.NewRecorder()
		}
		next.ServeHTTP(w, r)
	})
	must(t, f.Move(t.Context(), "temp", "final"))
	equal(t, []string{"final"}, f.paths(t))
}

func TestFileTooLargeToCopyIsStillMoved(t *testing.T) {
	f, b := newBucket(t)
	f.useSmallParts(t)
	f.backend.(*bucket).copyLimit = 1 << 20
	content := strings.Repeat("0123456789abcdefg", 700_000)
	f.write("temp", content)
	answerInstead(b, isCopy, "")
	must(t, f.Move(t.Context(), "temp", "final"))
	equal(t, []string{"final"}, f.paths(t))
	equal(t, md5Of(content), md5Of(string(b.Get("in/final"))))
}

func TestUploadThatOnlyAnswered200Fails(t *testing.T) {
	f, b := newBucket(t)
	f.useSmallParts(t)
	large := tempFile(t, strings.Repeat("x", 5<<20+1))
	f.write("a", strings.Repeat("o", 5<<20+1))
	for name, answer := range hollowAnswers {
		answerInstead(b, isCompletion, answer)
		wantTransient(t, f.Put(t.Context(), name, large), "write ")
	}
	unfinished, err := b.Client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &b.Name, Prefix: new("in/empty")})
	must(t, err)
	equal(t, 0, len(unfinished.Uploads))

	answerInstead(b, isCompletion, hollowAnswers["untrue"])
	wantTransient(t, f.Put(t.Context(), "a", large), "did not confirm")
	answerInstead(b, func(*http.Request) bool { return true }, "")
	wantTransient(t, f.Put(t.Context(), "b", large), "did not confirm")
	wantTransient(t, f.Put(t.Context(), "c", tempFile(t, "small")), "did not confirm")
	b.Intercept(nil)
	equal(t, []string{"a"}, f.paths(t))
}

func TestFailedAbortDoesNotHideTheFirstFault(t *testing.T) {
	f, b := newBucket(t)
	f.useSmallParts(t)
	b.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch r.Method {
		case http.MethodPut:
			_, _ = io.Copy(io.Discard, r.Body)
			refuse(w, http.StatusServiceUnavailable, "SlowDown")
		case http.MethodDelete:
			refuse(w, http.StatusForbidden, "AccessDenied")
		default:
			next.ServeHTTP(w, r)
		}
	})
	err := f.Put(t.Context(), "big", tempFile(t, strings.Repeat("x", 5<<20+1)))
	wantTransient(t, err, "SlowDown")
	wantTransient(t, err, "left behind")
}

func TestUploadsCarryTheChecksumThatTheirBucketKnows(t *testing.T) {
	t.Setenv("AWS_S3_DISABLE_EXPRESS_SESSION_AUTH", "true")
	for name, want := range map[string][2]bool{"shop": {true, false}, "shop--use1-az4--x-s3": {false, true}} {
		var mu sync.Mutex
		var got [][2]bool
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header().Set("ETag", `"e"`)
			switch r.Method {
			case http.MethodPut:
				got = append(got, [2]bool{r.Header.Get("Content-MD5") != "", r.Header.Get("X-Amz-Checksum-Crc32") != ""})
			case http.MethodPost:
				_, _ = io.WriteString(w, "<Result><UploadId>1</UploadId><ETag>e</ETag></Result>")
			case http.MethodHead:
				w.Header().Set("Content-Length", "5242881")
			}
		})
		f := fixture{Store: open(t, "s3://"+name)}
		f.useSmallParts(t)
		must(t, f.Put(t.Context(), "small", tempFile(t, "x")))
		must(t, f.Put(t.Context(), "large", tempFile(t, strings.Repeat("x", 5<<20+1))))
		equal(t, [][2]bool{want, want, want}, got)
	}
}

func TestMoveLeavesNoCopyInAVersionedBucket(t *testing.T) {
	testrig.RequireMinIO(t)
	f, b := newBucket(t)
	_, err := b.Client.PutBucketVersioning(t.Context(), &s3.PutBucketVersioningInput{
		Bucket: &b.Name, VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
	})
	must(t, err)
	f.write("_tmp/a", "first")
	must(t, f.Move(t.Context(), "_tmp/a", "final"))
	left, err := b.Client.ListObjectVersions(t.Context(), &s3.ListObjectVersionsInput{Bucket: &b.Name, Prefix: new("in/_tmp/")})
	must(t, err)
	equal(t, 0, len(left.Versions)+len(left.DeleteMarkers))

	// An older version must not take the place of the one that was moved.
	f.write("_tmp/b", "older")
	f.write("_tmp/b", "second")
	must(t, f.Move(t.Context(), "_tmp/b", "final"))
	equal(t, []string{"final"}, f.paths(t))

	// A policy need not allow the deleting of versions.
	b.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("versionId") {
			refuse(w, http.StatusForbidden, "AccessDenied")
			return
		}
		next.ServeHTTP(w, r)
	})
	f.write("_tmp/c", "third")
	must(t, f.Move(t.Context(), "_tmp/c", "final"))
	equal(t, []string{"final"}, f.paths(t))
	equal(t, "third", string(b.Get("in/final")))
}
