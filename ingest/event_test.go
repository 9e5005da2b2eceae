package ingest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestHandleEventLoadsOnlyTheNamedFileAndOnlyOnce(t *testing.T) {
	s := newShop(t, plain)
	s.put("a b.csv", csv("1,2026-03-01,1,5"))
	s.put("unnamed.csv", csv("2,2026-03-01,1,5"))
	event := fmt.Appendf(nil, `{"Records":[{"s3":{"bucket":{"name":%q},"object":{"key":"in/a+b.csv"}}}]}`, s.bucket.Name)
	for _, want := range []int64{1, 0} {
		result := s.ends(Success, s.try(func(w *Worker) ([]Result, error) { return w.HandleEvent(t.Context(), event) }))
		if result.FilesLoaded != want {
			t.Errorf("loaded %d files, want %d", result.FilesLoaded, want)
		}
	}
	if got := testrig.Query(t, s.database, `select id from orders`); !slices.Equal(got, []string{"1"}) {
		t.Errorf("got orders %q", got)
	}
}

func TestHandleEventIgnoresATestEventButNotGarbage(t *testing.T) {
	worker := newShop(t, plain).open()
	defer worker.Close()
	for payload, fails := range map[string]bool{`{"Event":"s3:TestEvent"}`: false, "garbage": true} {
		if results, err := worker.HandleEvent(t.Context(), []byte(payload)); len(results) > 0 || (err != nil) != fails {
			t.Errorf("%s: got %v, %v", payload, results, err)
		}
	}
}
