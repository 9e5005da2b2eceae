// Package lifeline ends a server when the processes that need it are gone, however they went.
//
// Those processes keep the writing end of a pipe open, and a small shell script reads the other end.
// The kernel closes the files of a dead process, so the script sees the end of the pipe
// even after a panic or a kill -9.
package lifeline

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// watch is the guard's script. It signals its own process group. A process id
// would not do, since it can pass to another program after the server has died.
const watch = `
trap '' INT
read -r _
kill -s INT 0
[ -e "$1" ] || exit 0
sleep 2
rm -rf -- "$1" || { sleep 10; rm -rf -- "$1"; }
`

// Guard watches one pipe.
type Guard struct{ group int }

// Watch starts a guard on the reading end of a pipe, which the caller may then close.
// Once the pipe has no writer left, the guard interrupts its servers,
// and removes the folder tempDir if nobody else has.
func Watch(pipe *os.File, tempDir string) (Guard, error) {
	cmd := exec.Command("/bin/sh", "-c", watch, "orderly-lifeline", tempDir)
	cmd.Stdin = pipe
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return Guard{}, fmt.Errorf("start the lifeline: %w", err)
	}
	go cmd.Wait() //nolint:errcheck // Only reaps the process.
	return Guard{group: cmd.Process.Pid}, nil
}

// Start starts a server in the guard's process group.
// That also puts it out of reach of the terminal's Ctrl-C.
func (g Guard) Start(server *exec.Cmd) error {
	if server.SysProcAttr == nil {
		server.SysProcAttr = &syscall.SysProcAttr{}
	}
	server.SysProcAttr.Setpgid = true
	server.SysProcAttr.Pgid = g.group
	return server.Start()
}
