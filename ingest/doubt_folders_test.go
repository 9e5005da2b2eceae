package ingest

import (
	"slices"
	"testing"
)

// Under the source s3://shop/in, the key in//2026/a.csv has the path /2026/a.csv.
func TestSearchForAMarkerEndsWhateverThePath(t *testing.T) {
	for folder, want := range map[string][]string{
		"":         {"."},
		"2026/03/": {"2026/03", "2026", "."},
		"/":        {"/"},
		"/2026/":   {"/2026", "/"},
		"../2026/": {"../2026", "..", "."},
	} {
		if got := foldersUpFrom(folder); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", folder, got, want)
		}
	}
}
