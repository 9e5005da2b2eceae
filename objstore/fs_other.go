//go:build !unix

package objstore

import "os"

// stampOf makes do with the modification time where there is no status change time.
func stampOf(file *os.File) (stamp, error) {
	info, err := file.Stat()
	if err != nil {
		return stamp{}, err
	}
	return stamp{size: info.Size(), changed: info.ModTime().UnixNano()}, nil
}

// syncFolder does nothing, as only Unix can sync a folder.
func syncFolder(string) error { return nil }
