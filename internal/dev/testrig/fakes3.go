package testrig

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// startFakeS3 stands in where MinIO is not installed.
func startFakeS3() *httptest.Server {
	return httptest.NewServer(withIfMatch(gofakes3.New(s3mem.New()).Server()))
}

// withIfMatch adds conditional reads, which gofakes3 lacks.
// It judges the finished response, so that an overwrite cannot slip in between the check and the read.
func withIfMatch(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		want := strings.Trim(r.Header.Get("If-Match"), `"`)
		isRead := r.Method == http.MethodGet || r.Method == http.MethodHead
		if !isRead || want == "" || want == "*" {
			next.ServeHTTP(w, r)
			return
		}
		response := httptest.NewRecorder()
		next.ServeHTTP(response, r)
		if response.Code < http.StatusMultipleChoices && strings.Trim(response.Header().Get("ETag"), `"`) != want {
			w.WriteHeader(http.StatusPreconditionFailed)
			_, _ = io.WriteString(w, "<Error><Code>PreconditionFailed</Code><Message>The ETag does not match</Message></Error>")
			return
		}
		maps.Copy(w.Header(), response.Header())
		w.WriteHeader(response.Code)
		_, _ = response.Body.WriteTo(w)
	})
}
