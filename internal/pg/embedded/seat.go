package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// seat shows that a command is using the server: to other commands by a shared lock,
// and to the server's guard by keeping the lifeline open.
type seat struct {
	lock     lock
	lifeline *os.File
}

// takeSeat returns a seat for this command, and reports whether no other is taken.
// Call it within folder.inTurn.
func takeSeat(f folder) (s *seat, first bool, err error) {
	s = &seat{}
	// The lifeline comes first: if another command is still seated after this,
	// the guard cannot have seen the pipe without a writer.
	if s.lifeline, err = openLifeline(f.path(lifelineFile)); err != nil {
		return nil, false, err
	}
	if s.lock, err = openLock(f.path(seatsFile)); err != nil {
		return nil, false, errors.Join(err, s.lifeline.Close())
	}
	if first, err = s.alone(); err != nil {
		s.release()
		return nil, false, err
	}
	return s, first, nil
}

func openLifeline(path string) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("create %s: %w", path, err)
	}
	return os.OpenFile(path, os.O_RDWR, 0) // for writing alone, this would wait for a reader
}

// alone reports whether this is the only seat, and leaves the shared lock held.
// Call it within folder.inTurn, so that the answer stays true and nobody else wants the exclusive lock.
func (s *seat) alone() (bool, error) {
	alone, err := s.lock.tryExclusive()
	if err != nil {
		return false, err
	}
	_, err = s.lock.tryShared()
	return alone, err
}

// release gives the seat up. It may be called more than once.
func (s *seat) release() {
	s.lock.release()
	_ = s.lifeline.Close() // nothing was written
}
