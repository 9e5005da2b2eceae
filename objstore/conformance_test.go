package objstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestListGivesEveryFileUnderItsOwnName(t *testing.T) {
	eachStore(t, func(t *testing.T, f fixture) {
		paths := []string{"a b.csv", "a%20b.csv", "a+b.csv", `it's "x"?&#.csv`, "x/y/z.csv", "注文.csv"}
		for _, path := range paths {
			f.write(path, path)
		}
		equal(t, paths, f.paths(t))
		for _, obj := range f.objects(t) {
			equal(t, f.etagOf(obj.Path), obj.ETag)
			equal(t, obj.Path, f.content(t, obj))
			stat := f.stat(t, obj.Path)
			equal(t, Object{obj.Path, obj.ETag, int64(len(obj.Path)), stat.Modified}, stat)
			equal(t, obj.Modified.Unix(), stat.Modified.Unix())
		}
	})
}

func TestListGoesPastOnePage(t *testing.T) {
	testrig.SkipIfShort(t)
	eachStore(t, func(t *testing.T, f fixture) {
		var want []string
		for i := range 1010 {
			want = append(want, fmt.Sprintf("%04d +.csv", i))
			f.write(want[i], "")
		}
		equal(t, want, f.paths(t))
	})
}

func TestListVisitsWhatIsAdmittedUntilAnError(t *testing.T) {
	eachStore(t, func(t *testing.T, f fixture) {
		for _, path := range []string{"a.txt", "b.csv", "c.csv"} {
			f.write(path, "x")
		}
		stop := errors.New("stop")
		var visited []string
		err := f.List(t.Context(), func(path string) bool { return strings.HasSuffix(path, ".csv") }, func(obj Object) error {
			visited = append(visited, obj.Path)
			return stop
		})
		equal(t, []string{"b.csv"}, visited)
		equal(t, "stop", err.Error())
	})
}

func TestListPrefixGivesThePathsThatStartWithIt(t *testing.T) {
	eachStore(t, func(t *testing.T, f fixture) {
		for _, path := range []string{"_SUCCESS", "a/1.csv", "a/_SUCCESS", "a/b/2.csv", "a.csv", "ab/3.csv", "dt=1 +%2F/4.csv"} {
			f.write(path, path)
		}
		for prefix, want := range map[string][]string{
			"a/":         {"a/1.csv", "a/_SUCCESS", "a/b/2.csv"},
			"a":          {"a.csv", "a/1.csv", "a/_SUCCESS", "a/b/2.csv", "ab/3.csv"},
			"a/b/":       {"a/b/2.csv"},
			"a/_SUCCESS": {"a/_SUCCESS"},
			"_SUCCESS":   {"_SUCCESS"},
			"dt=1 +%2F/": {"dt=1 +%2F/4.csv"},
			"a.csv/":     nil,
			"no/such/":   nil,
		} {
			var got []string
			must(t, f.ListPrefix(t.Context(), prefix, admitAll, func(obj Object) error {
				equal(t, f.etagOf(obj.Path), obj.ETag)
				got = append(got, obj.Path)
				return nil
			}))
			slices.Sort(got)
			equal(t, want, got)
		}
		err := open(t, f.absentLocation).ListPrefix(t.Context(), "a/", admitAll, func(Object) error { return nil })
		wantLasting(t, err, f.absentLocation)
	})
}

func TestMissingStoreIsNotAMissingFile(t *testing.T) {
	eachStore(t, func(t *testing.T, f fixture) {
		_, err := f.Stat(t.Context(), "no/such.csv")
		wantIs(t, err, ErrNotFound)
		if has, err := f.Has(t.Context(), "no/such.csv"); has || err != nil {
			t.Errorf("Has gives %t, %v", has, err)
		}

		absent := open(t, f.absentLocation)
		_, hasErr := absent.Has(t.Context(), "a.csv")
		_, statErr := absent.Stat(t.Context(), "a.csv")
		_, readErr := absent.Read(t.Context(), Object{Path: "a.csv", ETag: "x", Size: 1}, 0, 1)
		for _, err := range []error{statErr, hasErr, readErr, listError(t, absent)} {
			wantLasting(t, err, f.absentLocation)
		}
	})
}

func TestReadGivesTheRangeAskedFor(t *testing.T) {
	eachStore(t, func(t *testing.T, f fixture) {
		f.write("digits", "0123456789")
		f.write("empty", "")
		digits := f.stat(t, "digits")
		for _, c := range []struct {
			offset, length int64
			want           string
		}{{0, 10, "0123456789"}, {0, 1, "0"}, {3, 4, "3456"}, {8, 100, "89"}, {4, 0, ""}, {10, 1, ""}} {
			got, err := f.readRange(t.Context(), digits, c.offset, c.length)
			must(t, err)
			equal(t, c.want, got)
		}
		equal(t, "", f.content(t, f.stat(t, "empty")))
		_, err := f.Read(t.Context(), digits, 11, 1)
		wantLasting(t, err, "no range")
	})
}

func TestReadRefusesAnotherVersion(t *testing.T) {
	eachStore(t, func(t *testing.T, f fixture) {
		for _, c := range [][2]string{{"version A", "version B"}, {"version A", "v"}, {"version A", ""}, {"", "filled"}} {
			f.write("a.csv", c[0])
			listed := f.stat(t, "a.csv")
			f.write("a.csv", c[1])
			for _, offset := range []int64{0, listed.Size / 2} {
				_, err := f.readRange(t.Context(), listed, offset, listed.Size)
				wantIs(t, err, ErrChanged)
			}
			f.write("a.csv", c[0])
			equal(t, c[0], f.content(t, listed))
			must(t, f.Delete(t.Context(), "a.csv"))
			_, err := f.readRange(t.Context(), listed, 0, listed.Size)
			wantIs(t, err, ErrNotFound)
		}
	})
}

func TestPutMoveAndDelete(t *testing.T) {
	eachStore(t, func(t *testing.T, f fixture) {
		const temp, final = "_tmp/a +%20?注", "day=2026-03-01/data.parquet"
		for _, content := range []string{"first", "", "third"} {
			must(t, f.Put(t.Context(), temp, tempFile(t, content)))
			equal(t, content, f.content(t, f.stat(t, temp)))
			must(t, f.Move(t.Context(), temp, final))
			must(t, f.Move(t.Context(), final, final))
			equal(t, []string{final}, f.paths(t))
			equal(t, content, f.content(t, f.stat(t, final)))
		}
		wantIs(t, f.Move(t.Context(), temp, final), ErrNotFound)
		must(t, f.Delete(t.Context(), final))
		must(t, f.Delete(t.Context(), final))
		equal(t, nil, f.paths(t))
	})
}

func TestLargeFileIsWrittenAndMovedWhole(t *testing.T) {
	eachStore(t, func(t *testing.T, f fixture) {
		f.useSmallParts(t)
		content := strings.Repeat("0123456789abcdefg", 700_000)
		must(t, f.Put(t.Context(), "big", tempFile(t, content)))
		must(t, f.Move(t.Context(), "big", "moved"))
		equal(t, md5Of(content), md5Of(f.content(t, f.stat(t, "moved"))))
	})
}

func TestWritersShareAFolderThatComesAndGoes(t *testing.T) {
	eachStore(t, func(t *testing.T, f fixture) {
		content := tempFile(t, "x")
		var writers errgroup.Group
		for i := range 40 {
			writers.Go(func() error {
				temp := fmt.Sprint("_tmp/", i)
				return errors.Join(f.Put(t.Context(), temp, content), f.Move(t.Context(), temp, fmt.Sprint("out/", i)))
			})
		}
		must(t, writers.Wait())
		equal(t, 40, len(f.paths(t)))
	})
}

func TestInterruptEndsAStreamForGood(t *testing.T) {
	eachStore(t, func(t *testing.T, f fixture) {
		f.write("big", strings.Repeat("x", 1<<20))
		obj := f.stat(t, "big")
		ctx, cancel := context.WithCancel(t.Context())
		body, err := f.Read(ctx, obj, 0, obj.Size)
		must(t, err)
		defer func() { must(t, body.Close()) }()
		cancel()
		_, readErr := io.ReadAll(body)
		_, statErr := f.Stat(ctx, "big")
		for _, err := range []error{readErr, statErr} {
			wantIs(t, err, context.Canceled)
		}
	})
}
