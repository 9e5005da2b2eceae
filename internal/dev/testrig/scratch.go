package testrig

import (
	"errors"
	"os"
	"syscall"
	"testing"

	"github.com/orderly/orderly/internal/pg/embedded/lifeline"
)

// scratch is a temporary folder that goes when this process does, even if it panics or is killed.
// So do the servers that its guard starts.
type scratch struct {
	dir   string
	guard lifeline.Guard
	line  *os.File // the guard cleans up once this end of its pipe is closed
}

func newScratch(purpose string) (*scratch, error) { return newScratchIn(os.TempDir(), purpose) }

// serverDir is where a server keeps its data. Tests have it in memory, if there is room
// and TMPDIR does not ask for another place. The benchmark always has it in the temporary folder.
func serverDir() string {
	const (
		memory = "/dev/shm"
		needed = 4 << 30
	)
	if !testing.Testing() || os.Getenv("TMPDIR") != "" {
		return os.TempDir()
	}
	var stat syscall.Statfs_t
	if err := syscall.Statfs(memory, &stat); err != nil || stat.Bavail*uint64(stat.Bsize) < needed {
		return os.TempDir()
	}
	return memory
}

func newScratchIn(parent, purpose string) (*scratch, error) {
	dir, err := os.MkdirTemp(parent, "orderly-test-"+purpose+"-")
	if err != nil {
		return nil, err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	s := &scratch{dir: dir, line: writer}
	s.guard, err = lifeline.Watch(reader, dir)
	if err := errors.Join(err, reader.Close()); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *scratch) close() error {
	err := os.RemoveAll(s.dir)
	_ = s.line.Close() // fails only if closed before
	return err
}
