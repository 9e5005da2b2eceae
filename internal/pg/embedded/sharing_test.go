package embedded

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestCommandsThatStartTogetherShareOneServerUntilTheLastEnds(t *testing.T) {
	t.Parallel()
	dir := newDir(t)
	commands := []command{startCommand(t, dir), startCommand(t, dir), startCommand(t, dir)}
	url := commands[0].awaitURL(t)
	for _, other := range commands[1:] {
		if got := other.awaitURL(t); got != url {
			t.Fatalf("got two servers: %s and %s", url, got)
		}
	}
	conn := connect(t, url)
	for _, command := range commands {
		ask(t, conn, "select 1")
		command.finish(t)
	}
	wantStopped(t, dir)
}

func TestServerOutlivesTheCommandThatStartedIt(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(command, *testing.T){"finished": command.finish, "killed": command.kill} {
		t.Run(name, func(t *testing.T) {
			dir := newDir(t)
			first := startCommand(t, dir)
			first.awaitURL(t)
			second := mustStart(t, dir)
			conn := connect(t, second.URL())

			end(first, t)
			must(t, mustStart(t, dir).Close()) // nor does a passer-by stop it
			ask(t, conn, "select 1")

			must(t, second.Close())
			wantStopped(t, dir)
		})
	}
}

func TestComingAndGoingNeverDisturbsAnotherCommand(t *testing.T) {
	t.Parallel()
	dir := newDir(t)
	t.Cleanup(func() { wantStopped(t, dir) })
	for _, name := range []string{"a", "b", "c"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for range 10 {
				server := mustStart(t, dir)
				wantAnswer(t, server.URL(), "select 1", "1")
				must(t, server.Close())
			}
		})
	}
}

func TestCtrlCDoesNotReachTheServer(t *testing.T) {
	t.Parallel()
	dir := newDir(t)
	command := startCommand(t, dir)
	conn := connect(t, command.awaitURL(t))
	ask(t, conn, "begin")

	group, err := syscall.Getpgid(clusterIn(dir).readPIDFile().pid)
	must(t, err)
	if group == command.Process.Pid {
		t.Error("the server is in the command's process group")
	}
	must(t, syscall.Kill(-command.Process.Pid, syscall.SIGINT)) // as a terminal does
	ask(t, conn, "rollback")

	command.finish(t)
	wantStopped(t, dir)
}

func TestLockFileThatCannotBeOpenedIsReported(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, seatsFile), 0o700))
	if _, _, err := takeSeat(folder(dir)); !errors.Is(err, syscall.EISDIR) {
		t.Errorf("got %v, want the error from opening %s", err, seatsFile)
	}
}
