package objstore

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// hashedTogether is how many files a listing finds before it hashes them.
const hashedTogether = 256

func (d *directory) readFolder(path string) ([]fs.DirEntry, error) {
	return os.ReadDir(filepath.Join(d.root, path))
}

func (d *directory) follow(path string) (fs.FileInfo, error) {
	return os.Stat(filepath.Join(d.root, path))
}

func (d *directory) realPath(path string) (string, error) {
	return filepath.EvalSymlinks(filepath.Join(d.root, path))
}

func (d *directory) list(ctx context.Context, prefix string, admit func(string) bool, visit func(Object) error) error {
	if err := d.checkRoot(); err != nil {
		return err
	}
	if prefix == "" {
		d.hashes.clear() // or a long-running worker would remember every file it ever saw
	}
	h := &hasher{directory: d, visit: visit}
	found := func(path string, _ fs.DirEntry) error {
		h.found = append(h.found, path)
		if len(h.found) < hashedTogether {
			return nil
		}
		return h.visitFound(ctx)
	}
	if err := (walk{tree: d, prefix: prefix, admit: admit, found: found}).all(ctx); err != nil {
		return err
	}
	if err := h.visitFound(ctx); err != nil {
		return err
	}
	return d.checkRoot() // had the directory been moved away meanwhile, its files would have seemed deleted
}

// hasher gives the files of one listing their ETags.
type hasher struct {
	*directory
	visit func(Object) error
	found []string // files that have yet to be hashed
}

// visitFound hashes the files on every core, and visits them in order.
func (h *hasher) visitFound(ctx context.Context) error {
	objects := make([]Object, len(h.found))
	faults := make([]error, len(h.found))
	var hashers errgroup.Group
	hashers.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range h.found {
		file, err := h.open(path)
		if err != nil {
			faults[i] = err
			continue
		}
		hashers.Go(func() error {
			objects[i], faults[i] = h.hashes.compute(ctx, path, file)
			return file.Close()
		})
	}
	if err := cmp.Or(hashers.Wait(), ctx.Err()); err != nil {
		return err
	}
	for i, path := range h.found {
		if errors.Is(faults[i], ErrNotFound) {
			continue
		}
		if faults[i] != nil {
			objects[i] = h.unreadable(path)
		}
		if err := h.visit(objects[i]); err != nil {
			return err
		}
	}
	h.found = h.found[:0]
	return nil
}

// unreadable describes a file that exists but could not be hashed, and so has no ETag.
func (h *hasher) unreadable(path string) Object {
	obj := Object{Path: path}
	if info, err := h.follow(path); err == nil {
		obj.Size, obj.Modified = info.Size(), info.ModTime()
	}
	return obj
}
