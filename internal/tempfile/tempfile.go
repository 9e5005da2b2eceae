// Package tempfile makes files on local disk that have no name there, so that
// nothing is left once one is closed or the process is killed.
package tempfile

import (
	"errors"
	"os"
)

// New returns an empty file, which the caller must close.
func New() (*os.File, error) {
	file, err := os.CreateTemp("", "orderly-*")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
