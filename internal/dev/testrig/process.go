package testrig

import (
	"os/exec"
	"strings"
	"sync"
	"testing"
)

// Transcript is output that may be read while it is written.
type Transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *Transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *Transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// KillAt starts the command, and kills it once reached is closed.
func KillAt(t testing.TB, command *exec.Cmd, reached <-chan struct{}) {
	t.Helper()
	Must(t, command.Start())
	exited := whenEnded(command)
	select {
	case <-reached:
		Must(t, command.Process.Kill())
		<-exited
	case <-exited:
		t.Fatalf("the command ended before it could be killed: %v", command.ProcessState)
	}
}

// whenEnded returns a channel that is closed once a started command has exited.
func whenEnded(command *exec.Cmd) <-chan struct{} {
	exited := make(chan struct{})
	go func() {
		_ = command.Wait() // it mostly ends by being killed
		close(exited)
	}()
	return exited
}
