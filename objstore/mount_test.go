package objstore

import (
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestMountedStoresAreOneTreeOfPaths(t *testing.T) {
	directory, folder := newDirectory(t)
	bucket, _ := newBucket(t)
	for content, f := range map[string]fixture{"one": directory, "two": bucket} {
		testrig.Must(t, f.Put(t.Context(), "x/a.csv", tempFile(t, content)))
	}
	both := fixture{Store: Mount(map[string]*Store{"d/": directory.Store, "b/": bucket.Store})}
	equal(t, []string{"b/x/a.csv", "d/x/a.csv"}, both.paths(t))
	equal(t, "one", both.content(t, both.stat(t, "d/x/a.csv")))
	equal(t, "two", both.content(t, both.stat(t, "b/x/a.csv")))

	var listed []string
	for _, prefix := range []string{"b/x/", "b", "x/"} {
		testrig.Must(t, both.ListPrefix(t.Context(), prefix, admitAll, func(obj Object) error {
			listed = append(listed, obj.Path)
			return nil
		}))
	}
	equal(t, []string{"b/x/a.csv"}, listed)

	_, err := both.Stat(t.Context(), "x/a.csv")
	wantIs(t, err, ErrNotFound)
	_, err = both.Stat(t.Context(), "d/none.csv")
	testrig.WantError(t, err, folder+"/none.csv")
}
