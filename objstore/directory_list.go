package objstore

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/orderly/orderly/internal/hidden"
)

// hashedTogether is how many files a listing finds before it hashes them.
const hashedTogether = 256

// walk is one listing of a directory.
type walk struct {
	*directory
	prefix string
	admit  func(string) bool
	visit  func(Object) error
	found  []string // files that have yet to be hashed
}

func (d *directory) list(ctx context.Context, prefix string, admit func(string) bool, visit func(Object) error) error {
	root, err := d.statRoot()
	if err != nil {
		return err
	}
	if prefix == "" {
		d.hashes.clear() // or a long-running worker would remember every file it ever saw
	}
	w := &walk{directory: d, prefix: prefix, admit: admit, visit: visit}
	if err := w.folder(ctx, "", []fs.FileInfo{root}); err != nil {
		return err
	}
	if err := w.visitFound(ctx); err != nil {
		return err
	}
	// Had the directory been moved away meanwhile, its files would have seemed deleted.
	_, err = d.statRoot()
	return err
}

// folder lists prefix, which is empty or ends in a slash. The trail is the
// folders that lead to it, itself included.
func (w *walk) folder(ctx context.Context, prefix string, trail []fs.FileInfo) error {
	entries, err := os.ReadDir(filepath.Join(w.root, prefix))
	if err != nil {
		return unlessIgnorable(prefix, err)
	}
	for _, entry := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		switch path := prefix + entry.Name(); {
		case !strings.HasPrefix(path, w.prefix) && !strings.HasPrefix(w.prefix, path+"/"):
		case entry.Type().IsRegular():
			err = w.file(ctx, path)
		default:
			err = w.follow(ctx, path, trail)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// follow lists a folder, or whatever a link leads to.
func (w *walk) follow(ctx context.Context, path string, trail []fs.FileInfo) error {
	info, err := os.Stat(filepath.Join(w.root, path))
	switch {
	case err != nil:
		return unlessIgnorable(path, err)
	case info.Mode().IsRegular():
		return w.file(ctx, path)
	case !info.IsDir():
		return nil
	case slices.ContainsFunc(trail, func(above fs.FileInfo) bool { return os.SameFile(above, info) }):
		return nil // a link back up would never end
	case hidden.Folder(filepath.Base(path)) && !w.admit(path+"/"):
		return nil
	}
	return w.folder(ctx, path+"/", append(trail, info))
}

func (w *walk) file(ctx context.Context, path string) error {
	if !strings.HasPrefix(path, w.prefix) || !w.admit(path) {
		return nil
	}
	if w.found = append(w.found, path); len(w.found) < hashedTogether {
		return nil
	}
	return w.visitFound(ctx)
}

// visitFound hashes the files on every core, and visits them in order.
func (w *walk) visitFound(ctx context.Context) error {
	objects, faults := make([]Object, len(w.found)), make([]error, len(w.found))
	var hashers errgroup.Group
	hashers.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range w.found {
		file, err := w.open(path)
		if err != nil {
			faults[i] = err
			continue
		}
		hashers.Go(func() error {
			objects[i], faults[i] = w.hashes.compute(ctx, path, file)
			return file.Close()
		})
	}
	if err := cmp.Or(hashers.Wait(), ctx.Err()); err != nil {
		return err
	}
	for i, path := range w.found {
		if errors.Is(faults[i], ErrNotFound) {
			continue
		}
		if faults[i] != nil {
			objects[i] = w.unreadable(path)
		}
		if err := w.visit(objects[i]); err != nil {
			return err
		}
	}
	w.found = w.found[:0]
	return nil
}

// unreadable describes a file that exists but has no ETag to offer.
func (w *walk) unreadable(path string) Object {
	obj := Object{Path: path}
	if info, err := os.Stat(filepath.Join(w.root, path)); err == nil {
		obj.Size, obj.Modified = info.Size(), info.ModTime()
	}
	return obj
}

// unlessIgnorable drops an error about something that is gone or hidden.
func unlessIgnorable(path string, err error) error {
	if isAbsent(err) || hidden.InFolder(path+"/") {
		return nil
	}
	return err
}
