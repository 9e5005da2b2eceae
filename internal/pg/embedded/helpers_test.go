package embedded

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// actAsCommand, when set to a folder, turns the test binary into a stand-in for orderly.
const actAsCommand = "EMBEDDED_TEST_COMMAND"

func TestMain(m *testing.M) {
	if dir := os.Getenv(actAsCommand); dir != "" {
		if err := runCommand(dir); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// runCommand prints the server's URL and waits for its input to end. It outlasts Ctrl-C, as orderly does.
func runCommand(dir string) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	server, err := Start(context.Background(), dir)
	if err != nil {
		return err
	}
	fmt.Println(server.URL())
	_, _ = io.Copy(io.Discard, os.Stdin)
	return server.Close()
}

// command is another process that uses the server. It leads a process group, like a shell's job.
type command struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Reader
}

func startCommand(t *testing.T, dir string) command {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), actAsCommand+"="+dir)
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	return command{cmd, input, bufio.NewReader(output)}
}

func (c command) awaitURL(t *testing.T) string {
	t.Helper()
	line, err := c.output.ReadString('\n')
	must(t, err)
	return strings.TrimSpace(line)
}

func (c command) finish(t *testing.T) {
	t.Helper()
	must(t, c.input.Close())
	must(t, c.Wait())
}

func (c command) kill(t *testing.T) {
	t.Helper()
	must(t, c.Process.Kill())
	_ = c.Wait() // reports the kill
}

func newDir(t *testing.T) string {
	skipIfShort(t)
	return filepath.Join(t.TempDir(), ".orderly")
}

// skipIfShort leaves one test of a real server, as each costs an initdb.
func skipIfShort(t *testing.T) {
	if testing.Short() && t.Name() != "TestDataOutlastsTheServer" {
		t.Skip("too slow for -short")
	}
}

// newPublicDir is a temporary folder that any user may enter.
func newPublicDir(t *testing.T) string {
	t.Helper()
	skipIfShort(t)
	dir, err := os.MkdirTemp("/tmp", "orderly-test-public-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.Chmod(dir, 0o755))
	return dir
}

func mustStart(t *testing.T, dir string) *Server {
	t.Helper()
	server, err := Start(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	return server
}

func connect(t *testing.T, url string) *pgconn.PgConn {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// ask returns the first row of the last statement, with its fields joined by "|".
func ask(t *testing.T, conn *pgconn.PgConn, sql string) string {
	t.Helper()
	results, err := conn.Exec(t.Context(), sql).ReadAll()
	must(t, err)
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(bytes.Join(rows[0], []byte("|")))
	}
	return ""
}

func wantAnswer(t *testing.T, url, sql, want string) {
	t.Helper()
	if got := ask(t, connect(t, url), sql); got != want {
		t.Errorf("%s gave %q, want %q", sql, got, want)
	}
}

func storeOrder(t *testing.T, url string) {
	t.Helper()
	ask(t, connect(t, url), "create table orders as select 42 as id")
}

func wantOrder(t *testing.T, url string) {
	t.Helper()
	wantAnswer(t, url, "select id from orders", "42")
}

func clusterIn(dir string) *cluster { return &cluster{folder: folder(dir)} }

// wantStopped goes by the pid file too, which PostgreSQL removes only when it has shut down in order.
func wantStopped(t *testing.T, dir string) {
	t.Helper()
	running, err := clusterIn(dir).running()
	must(t, err)
	if pid := clusterIn(dir).readPIDFile().pid; running || pid != 0 {
		t.Errorf("running: %v, pid file names %d; want the server stopped", running, pid)
	}
}

func killPostgres(t *testing.T, dir string) {
	t.Helper()
	if !clusterIn(dir).readPIDFile().signal(syscall.SIGKILL) {
		t.Fatal("found no server to kill")
	}
}

func await(t *testing.T, happened func() bool) {
	t.Helper()
	must(t, poll(t.Context(), func() (bool, error) { return happened(), nil }))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}
