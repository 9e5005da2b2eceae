//go:build unix

package objstore

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func stampOf(file *os.File) (stamp, error) {
	var stat unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &stat)
	return stamp{inode: stat.Ino, size: stat.Size, changed: stat.Ctim.Nano()}, err
}

// syncFolder makes the creation, renaming and removal of a folder's entries durable.
func syncFolder(name string) error {
	folder, err := os.Open(name)
	if err != nil {
		return err
	}
	err = folder.Sync()
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // some network file systems cannot sync a folder
	}
	return errors.Join(err, folder.Close())
}
