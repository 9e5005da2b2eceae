package objstore

import (
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestMain(m *testing.M) { testrig.Main(m) }

// fixture is an empty store, with a way to fill it that does not go through it.
type fixture struct {
	*Store
	write          func(path, content string)
	etagOf         func(content string) string
	absentLocation string
}

func eachStore(t *testing.T, test func(*testing.T, fixture)) {
	t.Run("directory", func(t *testing.T) {
		f, _ := newDirectory(t)
		test(t, f)
	})
	t.Run("bucket", func(t *testing.T) {
		f, _ := newBucket(t)
		test(t, f)
	})
	t.Run("sftp", func(t *testing.T) {
		f, _, _ := newRemote(t)
		test(t, f)
	})
}

func newDirectory(t *testing.T) (fixture, string) {
	root := t.TempDir()
	write := func(path, content string) {
		name := filepath.Join(root, path)
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(content), 0o644))
	}
	return fixture{open(t, root), write, md5Of, filepath.Join(root, "absent")}, root
}

func newBucket(t *testing.T) (fixture, *testrig.Bucket) {
	b := testrig.NewBucket(t)
	write := func(path, content string) { b.Put("in/"+path, []byte(content)) }
	return fixture{open(t, b.URL("in")), write, md5Of, "s3://" + b.Name + "-absent/in"}, b
}

// newRemote gives each content a time of its own, as a later upload would have.
func newRemote(t *testing.T) (fixture, *testrig.SSHD, string) {
	server := testrig.NewSSHD(t)
	for _, setting := range server.Env() {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	local, root := newDirectory(t)
	timeOf := func(content string) time.Time { return time.Unix(int64(crc32.ChecksumIEEE([]byte(content))>>2), 0) }
	write := func(path, content string) {
		local.write(path, content)
		must(t, os.Chtimes(filepath.Join(root, path), time.Time{}, timeOf(content)))
	}
	etagOf := func(content string) string { return fmt.Sprint(len(content), "-", timeOf(content).Unix()) }
	return fixture{open(t, server.URL(root)), write, etagOf, strings.TrimSuffix(server.URL(local.absentLocation), "/")}, server, root
}

func open(t *testing.T, location string) *Store {
	t.Helper()
	store, err := Open(t.Context(), location)
	must(t, err)
	return store
}

// useSmallParts has a bucket write in the smallest parts that S3 allows.
func (f fixture) useSmallParts(t *testing.T) {
	if b, ok := f.backend.(*bucket); ok {
		testrig.RequireMinIO(t)
		b.partSize = 5 << 20
	}
}

func admitAll(string) bool { return true }

func listError(t *testing.T, s *Store) error {
	return s.List(t.Context(), admitAll, func(Object) error { return nil })
}

func (f fixture) objects(t *testing.T) (objects []Object) {
	t.Helper()
	must(t, f.List(t.Context(), admitAll, func(obj Object) error {
		objects = append(objects, obj)
		return nil
	}))
	return objects
}

func (f fixture) paths(t *testing.T) (paths []string) {
	t.Helper()
	for _, obj := range f.objects(t) {
		paths = append(paths, obj.Path)
	}
	slices.Sort(paths)
	return paths
}

func (f fixture) stat(t *testing.T, path string) Object {
	t.Helper()
	obj, err := f.Stat(t.Context(), path)
	must(t, err)
	return obj
}

func (f fixture) readRange(ctx context.Context, obj Object, offset, length int64) (string, error) {
	body, err := f.Read(ctx, obj, offset, length)
	if err != nil {
		return "", err
	}
	content, err := io.ReadAll(body)
	return string(content), errors.Join(err, body.Close())
}

func (f fixture) content(t *testing.T, obj Object) string {
	t.Helper()
	content, err := f.readRange(t.Context(), obj, 0, obj.Size)
	must(t, err)
	return content
}

// tempFile returns a file whose cursor is at its end, as a writer leaves it.
func tempFile(t *testing.T, content string) *os.File {
	t.Helper()
	file, err := os.CreateTemp(t.TempDir(), "")
	must(t, err)
	t.Cleanup(func() { must(t, file.Close()) })
	_, err = file.WriteString(content)
	must(t, err)
	return file
}

func md5Of(content string) string { return fmt.Sprintf("%x", md5.Sum([]byte(content))) }

var must = testrig.Must

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func wantIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) || Transient(err) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func wantLasting(t *testing.T, err error, text string) {
	t.Helper()
	wantFault(t, err, false, text)
}

func wantTransient(t *testing.T, err error, text string) {
	t.Helper()
	wantFault(t, err, true, text)
}

// wantFault expects an error that cannot pass for a fact about the file.
func wantFault(t *testing.T, err error, transient bool, text string) {
	t.Helper()
	if err == nil || Transient(err) != transient || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v (transient: %t), want one with %q (transient: %t)", err, Transient(err), text, transient)
	}
	for _, other := range []error{ErrNotFound, ErrChanged, io.EOF, io.ErrUnexpectedEOF} {
		if errors.Is(err, other) {
			t.Errorf("%v passes for %v", err, other)
		}
	}
	t.Log(err)
}
