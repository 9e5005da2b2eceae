package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// lock is a file or folder opened for flock(2).
// Such a lock belongs to the open file, so a child process that inherits the file holds it too.
type lock struct{ *os.File }

func openLock(path string) (lock, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	return lock{file}, err
}

func (l lock) tryExclusive() (bool, error) { return l.try(syscall.LOCK_EX) }
func (l lock) tryShared() (bool, error)    { return l.try(syscall.LOCK_SH) }

func (l lock) try(how int) (bool, error) {
	switch err := syscall.Flock(int(l.Fd()), how|syscall.LOCK_NB); {
	case err == nil:
		return true, nil
	case errors.Is(err, syscall.EWOULDBLOCK):
		return false, nil
	default:
		return false, fmt.Errorf("lock %s: %w", l.Name(), err)
	}
}

// release unlocks before it closes, since a child that is between fork and exec shares the file.
func (l lock) release() {
	_, _ = l.try(syscall.LOCK_UN)
	_ = l.Close()
}

// longestWait bounds every wait. It has to cover recovery from a crash in the middle of a large load.
const longestWait = 5 * time.Minute

var errWaitedTooLong = fmt.Errorf("gave up waiting after %v", longestWait)

// poll calls done until it says yes or fails.
func poll(ctx context.Context, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, longestWait, errWaitedTooLong)
	defer cancel()
	for pause := 2 * time.Millisecond; ; pause = min(pause+pause/4, 200*time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}
