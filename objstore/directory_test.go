//go:build unix

package objstore

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// overwrite changes a file in place, and keeps its size and modification time.
func overwrite(t *testing.T, root string, obj Object, content string) {
	t.Helper()
	name := filepath.Join(root, obj.Path)
	file, err := os.OpenFile(name, os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteString(content)
	must(t, err)
	must(t, file.Close())
	must(t, os.Chtimes(name, obj.Modified, obj.Modified))
}

func TestChangeDuringAReadIsCaughtBeforeItsEnd(t *testing.T) {
	for _, length := range []int64{6, 4} {
		f, root := newDirectory(t)
		f.write("a", "aaaaaa")
		obj := f.stat(t, "a")
		body, err := f.Read(t.Context(), obj, 0, length)
		must(t, err)
		_, err = io.ReadFull(body, make([]byte, 2))
		must(t, err)
		overwrite(t, root, obj, "bbbbbb")
		_, err = io.ReadFull(body, make([]byte, length-2))
		wantIs(t, err, ErrChanged)
		must(t, body.Close())
	}
}

func TestChangeBetweenRangedReadsIsCaught(t *testing.T) {
	f, root := newDirectory(t)
	f.write("a", "aaaaaa")
	obj := f.stat(t, "a")
	// Read until the file is old enough for its remembered hash to be trusted.
	for f.backend.(*directory).hashes.load("a").etag == "" {
		_, err := f.readRange(t.Context(), obj, 0, 2)
		must(t, err)
	}
	overwrite(t, root, obj, "b")
	_, err := f.readRange(t.Context(), obj, 4, 2)
	wantIs(t, err, ErrChanged)
}

func TestLinksAreFollowedWithoutLooping(t *testing.T) {
	f, root := newDirectory(t)
	elsewhere, elsewhereRoot := newDirectory(t)
	f.write("sub/a.csv", "a")
	elsewhere.write("b.csv", "b")
	for link, target := range map[string]string{
		"file.csv": "sub/a.csv", "folder": elsewhereRoot, "sub/up": "..", "broken.csv": "nowhere", "self": "self",
	} {
		must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	must(t, unix.Mkfifo(filepath.Join(root, "pipe.csv"), 0o600))
	equal(t, []string{"file.csv", "folder/b.csv", "sub/a.csv"}, f.paths(t))
	equal(t, "a", f.content(t, f.stat(t, "file.csv")))
	for _, path := range []string{"pipe.csv", "sub", "broken.csv", "file.csv/x"} {
		_, err := f.Stat(t.Context(), path)
		wantIs(t, err, ErrNotFound)
	}
}

func TestHiddenFolderIsEnteredOnlyIfAdmitted(t *testing.T) {
	f, _ := newDirectory(t)
	for _, path := range []string{".git/config", "_tmp/a", "plain/b"} {
		f.write(path, "x")
	}
	var asked []string
	must(t, f.List(t.Context(), func(path string) bool {
		asked = append(asked, path)
		return path != ".git/"
	}, func(Object) error { return nil }))
	equal(t, []string{".git/", "_tmp/", "_tmp/a", "plain/b"}, asked)
}

func TestPathsCannotLeaveTheDirectory(t *testing.T) {
	outer, root := newDirectory(t)
	outer.write("secret", "x")
	outer.write("in/a", "x")
	store := open(t, filepath.Join(root, "in"))
	for _, path := range []string{"../secret", "x/../../secret", filepath.Join(root, "secret"), "./a", "", "."} {
		_, statErr := store.Stat(t.Context(), path)
		_, readErr := store.Read(t.Context(), Object{Path: path}, 0, 0)
		for _, err := range []error{
			statErr, readErr, store.Put(t.Context(), path, tempFile(t, "y")), store.Delete(t.Context(), path),
			store.Move(t.Context(), "a", path), store.Move(t.Context(), path, "b"),
		} {
			wantLasting(t, err, "inside this location")
		}
	}
	equal(t, []string{"in/a", "secret"}, outer.paths(t))
}

func TestEmptiedFoldersGoButNotTheRootOrALink(t *testing.T) {
	root := filepath.Join(t.TempDir(), "new", "mirror")
	store := open(t, root)
	must(t, store.Put(t.Context(), "_tmp/x", tempFile(t, "x")))
	must(t, os.Symlink(t.TempDir(), filepath.Join(root, "link")))
	must(t, store.Move(t.Context(), "_tmp/x", "link/a/b/x"))
	must(t, store.Delete(t.Context(), "link/a/b/x"))
	top, _ := filepath.Glob(filepath.Join(root, "*"))
	below, _ := filepath.Glob(filepath.Join(root, "*", "*"))
	equal(t, []string{filepath.Join(root, "link")}, slices.Concat(top, below))
}
