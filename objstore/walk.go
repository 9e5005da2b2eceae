package objstore

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/hidden"
)

// maxDepth ends a loop of links on an SFTP server that shows links as plain folders.
const maxDepth = 100

// tree is a file system that can be walked. Paths are relative to the store's root, which is "".
type tree interface {
	readFolder(path string) ([]fs.DirEntry, error)
	follow(path string) (fs.FileInfo, error) // as os.Stat
	realPath(path string) (string, error)    // absolute, and without links
}

// walk is one listing of a tree.
type walk struct {
	tree
	prefix string
	admit  func(path string) bool
	found  func(path string, file fs.DirEntry) error
}

func (w walk) all(ctx context.Context) error {
	root, err := w.realPath("")
	if err != nil {
		return err
	}
	return w.folder(ctx, "", []string{root})
}

// folder lists prefix, which is empty or ends in a slash. The trail is the real
// paths of the folders that lead to it, itself included.
func (w walk) folder(ctx context.Context, prefix string, trail []string) error {
	if len(trail) > maxDepth {
		return fmt.Errorf("%s lies over %d folders deep, as in a loop of links; remove the link that leads back up", prefix, maxDepth)
	}
	entries, err := w.readFolder(prefix)
	if err != nil {
		return unlessIgnorable(prefix, err)
	}
	for _, entry := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		name := prefix + entry.Name()
		if mayHavePrefix := strings.HasPrefix(name, w.prefix) || strings.HasPrefix(w.prefix, name+"/"); !mayHavePrefix {
			continue
		}
		if err := w.entry(ctx, name, entry, trail); err != nil {
			return err
		}
	}
	return nil
}

// entry lists a file, a folder, or whatever a link leads to.
func (w walk) entry(ctx context.Context, name string, entry fs.DirEntry, trail []string) (err error) {
	isLink := entry.Type()&fs.ModeSymlink != 0
	if isLink {
		target, err := w.follow(name)
		if err != nil {
			return unlessIgnorable(name, err)
		}
		entry = fs.FileInfoToDirEntry(target)
	}
	switch {
	case entry.Type().IsRegular() && strings.HasPrefix(name, w.prefix) && w.admit(name):
		return w.found(name, entry)
	case !entry.IsDir():
		return nil
	}
	realParent := trail[len(trail)-1]
	realPath := path.Join(realParent, path.Base(name))
	if isLink {
		if realPath, err = w.realPath(name); err != nil {
			return unlessIgnorable(name, err)
		}
	}
	leadsBackUp := slices.Contains(trail, realPath)
	if leadsBackUp {
		return nil
	}
	if hidden.Folder(path.Base(name)) && !w.admit(name+"/") {
		return nil
	}
	return w.folder(ctx, name+"/", append(trail, realPath))
}

// unlessIgnorable drops an error about something that is gone or hidden.
func unlessIgnorable(path string, err error) error {
	if isAbsent(err) || hidden.InFolder(path+"/") {
		return nil
	}
	return err
}
