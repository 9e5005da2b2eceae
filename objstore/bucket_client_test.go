package objstore

import (
	"net/http"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// Google's front end adds to Accept-Encoding before the signature is checked.
func TestSignatureSurvivesARewrittenAcceptEncoding(t *testing.T) {
	testrig.RequireMinIO(t)
	f, b := newBucket(t)
	f.useSmallParts(t)
	b.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		equal(t, "identity", r.Header.Get("Accept-Encoding"))
		r.Header.Set("Accept-Encoding", "identity,gzip(gfe)")
		next.ServeHTTP(w, r)
	})
	for _, content := range []string{"small", strings.Repeat("x", 5<<20+1)} {
		must(t, f.Put(t.Context(), "temp", tempFile(t, content)))
		must(t, f.Move(t.Context(), "temp", "final"))
		equal(t, []string{"final"}, f.paths(t))
		equal(t, md5Of(content), md5Of(f.content(t, f.stat(t, "final"))))
	}
}

func TestCustomEndpointOutranksFIPSAndDualStack(t *testing.T) {
	for _, name := range []string{"AWS_USE_FIPS_ENDPOINT", "AWS_USE_DUALSTACK_ENDPOINT"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, "true")
			f, _ := newBucket(t)
			f.write("a.csv", "x")
			equal(t, []string{"a.csv"}, f.paths(t))
		})
	}
}

func TestAccessPointARNIsRefusedForItsAlias(t *testing.T) {
	_, err := Open(t.Context(), "s3://arn:aws:s3:us-east-1:123456789012:accesspoint/shop/in/")
	wantLasting(t, err, "alias")
}
