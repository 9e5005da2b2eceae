package objstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// directory is a folder on a local or mounted file system.
type directory struct {
	root   string // absolute
	hashes hashCache
}

func openDirectory(location string) (*directory, error) {
	if location == "" || (strings.Contains(location, "://") && !filepath.IsAbs(location)) {
		return nil, errors.New("a location must be s3://bucket/prefix/, sftp://user@host/path/ or a directory")
	}
	root, err := filepath.Abs(location)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", location, err)
	}
	return &directory{root: root}, nil
}

// locate returns the file name of an object.
func (d *directory) locate(objectPath string) (string, error) {
	return filepath.Join(d.root, filepath.FromSlash(objectPath)), checkPath(objectPath)
}

// checkPath accepts only the spelling that a listing gives, so that no file has two paths and none lies outside.
func checkPath(objectPath string) error {
	isInside := filepath.IsLocal(filepath.FromSlash(objectPath)) && objectPath != "."
	if !isInside || path.Clean(objectPath) != objectPath {
		return errNotAFile
	}
	return nil
}

func (d *directory) stat(ctx context.Context, path string) (Object, error) {
	file, err := d.open(path)
	if err != nil {
		return Object{}, err
	}
	defer func() { _ = file.Close() }()
	return d.hashes.compute(ctx, path, file)
}

func (d *directory) exists(_ context.Context, path string) error {
	_, err := d.find(path)
	return err
}

func (d *directory) open(path string) (*os.File, error) {
	name, err := d.find(path)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(name)
	if isAbsent(err) {
		return nil, d.missing()
	}
	return file, withoutPath(err)
}

// find returns the name of an existing regular file. Opening a pipe would block.
func (d *directory) find(path string) (string, error) {
	name, err := d.locate(path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(name)
	if isAbsent(err) || (err == nil && !info.Mode().IsRegular()) {
		return "", d.missing()
	}
	return name, withoutPath(err)
}

// missing tells a missing file from a missing directory, such as an unmounted one.
func (d *directory) missing() error {
	if err := d.checkRoot(); err != nil {
		return err
	}
	return ErrNotFound
}

func (d *directory) checkRoot() error { return checkFolder(os.Stat(d.root)) }

// checkFolder takes the result of a stat of a store's root, and fails unless that is a folder.
func checkFolder(info fs.FileInfo, err error) error {
	if err != nil {
		return fmt.Errorf("cannot open the directory: %w", withoutPath(err))
	}
	if !info.IsDir() {
		return errors.New("the location is a file; name the directory that holds it")
	}
	return nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

// withoutPath drops the file name, which Store adds to every error.
func withoutPath(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return cause.Err
	}
	return err
}
