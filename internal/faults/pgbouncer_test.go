package faults

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/embedded/lifeline"
	"github.com/orderly/orderly/internal/testrig"
	"github.com/orderly/orderly/internal/testrig/model"
)

func TestHistoriesThroughPgBouncerInTransactionModeEndAsTheModelSays(t *testing.T) {
	struck := newScore(t)
	inEachMode(t, func(t *testing.T, mode model.Mode) {
		w := newWorld(t, mode)
		w.workerURL = startPgBouncer(t, w.database)
		newHistory(w, anyVariant(t), struck).play(scale(5, 25))
	})
}

// PgBouncer gives the same SQLSTATE for a lost server as for a wrong password.
func TestServerLostBehindPgBouncerIsRetriedButAWrongPasswordIsNot(t *testing.T) {
	t.Parallel()
	w := withChangePending(t, model.One)
	behind := newWire(t, w.database, first(batchCommit))
	pooler := startPgBouncer(t, behind.url)

	w.workerURL = withPassword(t, pooler, "not-the-password")
	w.sync().wantExit(exitFailed).wantRetries(0).wantOutput("authentication failed")

	w.workerURL = pooler
	p := w.start(nil)
	p.await("its batch was to commit", func() bool { return len(behind.stops) > 0 })
	commit := <-behind.stops
	commit.deliver()
	commit.cut()
	w.wantCounted(p.finish().wantExit(exitDone), 2, 5, 4)
	w.wantCurrent()
}

// Taking turns among the server's connections exposes any reliance on session state.
const pgBouncerSettings = `[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = transaction
server_round_robin = 1
`

// startPgBouncer returns the URL of the database by way of a new PgBouncer.
func startPgBouncer(t *testing.T, database string) string {
	program := testrig.RequireProgram(t, "pgbouncer")
	address, err := url.Parse(database)
	must(t, err)
	dir, err := os.MkdirTemp("", "orderly-test-pgbouncer-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.Chmod(dir, 0o755)) // it refuses to run as root, and reads its files as another user

	port, users, settings := freePort(t), filepath.Join(dir, "users"), filepath.Join(dir, "pgbouncer.ini")
	must(t, os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", address.User.Username(), passwordOf(t, database)), 0o644))
	must(t, os.WriteFile(settings, fmt.Appendf(nil, pgBouncerSettings, address.Hostname(), address.Port(), port, users), 0o644))
	cmd := exec.Command(program, settings)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--user=nobody")
	}
	server := &process{t: t, cmd: cmd, exited: make(chan struct{})}
	startGuarded(server, dir)
	server.awaitLog("process up")

	address.Host, address.RawQuery = fmt.Sprint("127.0.0.1:", port), strings.Split(address.RawQuery, "&")[0]
	return address.String()
}

// startGuarded starts a server that ends with the test, even if that panics.
func startGuarded(server *process, dir string) {
	t := server.t
	reader, line, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	guard, err := lifeline.Watch(reader, dir)
	must(t, err)
	server.cmd.Stderr = &server.stderr
	must(t, guard.Start(server.cmd))
	go server.reap()
	t.Cleanup(func() {
		server.kill()
		must(t, line.Close())
	})
}

// freePort picks below the ports of outgoing connections, and of the rig's
// servers, which are free while they restart.
func freePort(t *testing.T) int {
	for range 100 {
		port := 15000 + rand.IntN(4000)
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			must(t, listener.Close())
			return port
		}
	}
	t.Fatal("found no free port")
	return 0
}
