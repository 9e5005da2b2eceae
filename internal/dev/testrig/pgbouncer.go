package testrig

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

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

// PgBouncer returns the URL of the database by way of a new PgBouncer in
// transaction mode, which ends with the test.
func PgBouncer(t testing.TB, database string) string {
	program := RequireProgram(t, "pgbouncer")
	address, err := url.Parse(database)
	Must(t, err)
	s, err := newScratch("pgbouncer")
	Must(t, err)
	t.Cleanup(func() { Must(t, s.close()) })
	Must(t, os.Chmod(s.dir, 0o755)) // it refuses to run as root, and reads its files as another user

	port, err := freePortAmong(15000, 4000)
	Must(t, err)
	password, _ := address.User.Password()
	users, settings := filepath.Join(s.dir, "users"), filepath.Join(s.dir, "pgbouncer.ini")
	Must(t, os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", address.User.Username(), password), 0o644))
	Must(t, os.WriteFile(settings, fmt.Appendf(nil, pgBouncerSettings, address.Hostname(), address.Port(), port, users), 0o644))
	cmd := exec.Command(program, settings)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--user=nobody")
	}
	var log Transcript
	cmd.Stderr = &log
	Must(t, s.guard.Start(cmd))
	exited := whenEnded(cmd)
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // fails only if it has exited already
		<-exited
	})
	for !strings.Contains(log.String(), "process up") {
		select {
		case <-exited:
			t.Fatalf("PgBouncer exited\n%s", &log)
		case <-time.After(10 * time.Millisecond):
		}
	}
	address.Host, address.RawQuery = loopback(port), "sslmode=disable"
	return address.String()
}
