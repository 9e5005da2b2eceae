package ingest_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestFileThatTheStoreUnpacksLoadsWholeOrFails(t *testing.T) {
	t.Parallel()
	// Whatever length this is cut to, what is left is a good file.
	plain := []byte("placed,note\n2026-03-01," + strings.Repeat("x", 5000) + "\n2026-03-02,last\n")
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, writeErr := packer.Write(plain)
	database, bucket := testrig.Database(t), testrig.NewBucket(t)
	file := filepath.Join(t.TempDir(), "orderly.yaml")
	settings := fmt.Appendf(nil, "database: %q\ntables:\n  orders: {source: %q, day: placed, columns: {placed: date, note: text}}", database, bucket.URL(""))
	if err := errors.Join(writeErr, packer.Close(), os.WriteFile(file, settings, 0o600)); err != nil {
		t.Fatal(err)
	}
	bucket.Put("a.csv", packed.Bytes())
	cfg, err := ingest.LoadConfig(file)
	if err != nil {
		t.Fatal(err)
	}
	worker, err := ingest.Open(t.Context(), cfg, ingest.Options{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer worker.Close()
	unpack := func(always bool) {
		bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if !strings.HasSuffix(r.URL.Path, ".csv") || !always && r.Header.Get("Accept-Encoding") == "gzip" {
				next.ServeHTTP(w, r)
				return
			}
			if !always {
				w.Header().Set("X-Goog-Stored-Content-Encoding", "gzip")
			}
			w.(http.Flusher).Flush()
			_, _ = w.Write(plain)
		})
	}

	unpack(true)
	_, syncErr := worker.Sync(t.Context(), ingest.SyncOptions{})
	_, verifyErr := worker.Verify(t.Context(), ingest.VerifyOptions{})
	for _, err := range []error{syncErr, verifyErr} {
		if err == nil || !strings.Contains(err.Error(), "Content-Encoding") {
			t.Errorf("got %v", err)
		}
	}
	if rows := testrig.Query(t, database, "select note from orders"); len(rows) > 0 {
		t.Errorf("loaded %q", rows)
	}

	unpack(false)
	if _, err := worker.Sync(t.Context(), ingest.SyncOptions{}); err != nil {
		t.Fatal(err)
	}
	if rows := testrig.Query(t, database, "select length(note) from orders order by placed"); !slices.Equal(rows, []string{"5000", "4"}) {
		t.Errorf("loaded notes of %q characters", rows)
	}
}
