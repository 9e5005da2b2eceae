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

	port, err := poolerPorts.free()
	Must(t, err)
	cmd := exec.Command(program, configurePgBouncer(t, s.dir, address, port))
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
	address.Host = loopback(port)
	address.RawQuery = "sslmode=disable"
	return address.String()
}

// configurePgBouncer writes the files for a pooler on that port in front of the database, and returns the path of its settings.
func configurePgBouncer(t testing.TB, dir string, database *url.URL, port int) string {
	users := filepath.Join(dir, "users")
	password, _ := database.User.Password()
	Must(t, os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", database.User.Username(), password), 0o644))
	settings := filepath.Join(dir, "pgbouncer.ini")
	Must(t, os.WriteFile(settings, fmt.Appendf(nil, pgBouncerSettings, database.Hostname(), database.Port(), port, users), 0o644))
	return settings
}
