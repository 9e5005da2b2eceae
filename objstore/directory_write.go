package objstore

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

func (d *directory) put(ctx context.Context, path string, content *io.SectionReader) error {
	name, err := d.locate(path)
	if err != nil {
		return err
	}
	// The leading dot keeps a half-written file from being loaded.
	tempName := filepath.Join(filepath.Dir(name), "."+rand.Text()+".tmp")
	var temp *os.File
	err = inFolder(filepath.Dir(name), func() (err error) {
		temp, err = os.OpenFile(tempName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		return err
	})
	if err != nil {
		return err
	}
	_, err = copyUntilDone(ctx, temp, content)
	err = errors.Join(err, temp.Sync(), temp.Close())
	if err == nil {
		err = os.Rename(tempName, name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(tempName))
	}
	return syncFolder(filepath.Dir(name))
}

func (d *directory) move(_ context.Context, from, to string) error {
	target, err := d.locate(to)
	if err != nil {
		return err
	}
	source, err := d.find(from)
	if err != nil {
		return err
	}
	if err := inFolder(filepath.Dir(target), func() error { return os.Rename(source, target) }); err != nil {
		return err
	}
	if err := syncFolder(filepath.Dir(target)); err != nil {
		return err
	}
	return d.tidy(filepath.Dir(source))
}

func (d *directory) remove(_ context.Context, path string) error {
	name, err := d.locate(path)
	if err != nil {
		return err
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return nil // a folder is no object
	}
	if err := os.Remove(name); err != nil && !isAbsent(err) {
		return withoutPath(err)
	}
	return d.tidy(filepath.Dir(name))
}

// tidy removes folder and its parents while they are empty, and makes the removals durable.
func (d *directory) tidy(folder string) error {
	// Rmdir, because os.Remove would also take a link to a folder that is not empty.
	for folder != d.root && syscall.Rmdir(folder) == nil {
		folder = filepath.Dir(folder)
	}
	if err := syncFolder(folder); !isAbsent(err) {
		return err
	}
	return nil
}

const folderAttempts = 10

// inFolder creates folder and then calls add. It starts over if another writer
// tidies the still empty folder away in between.
func inFolder(folder string, add func() error) (err error) {
	for range folderAttempts {
		if err = makeFolder(folder); err == nil {
			err = add()
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

// makeFolder is an os.MkdirAll whose folders survive a power cut.
func makeFolder(folder string) error {
	parent := filepath.Dir(folder)
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) || parent == folder {
		return err
	}
	if err := makeFolder(parent); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(parent)
}
