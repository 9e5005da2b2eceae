package testrig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

const sshdProgram = "/usr/sbin/sshd"

// SSHD is OpenSSH's server on loopback, which lets the present user in by a key. It is started for each connection.
type SSHD struct {
	KeyFile, HostsFile string // for a client
	Port               int
	User               string

	Connections atomic.Int64 // so far
	// CutAfter, if positive, has each new connection end once the server has sent so many bytes. With Stalls it goes silent instead.
	CutAfter atomic.Int64
	Stalls   atomic.Bool

	dir      string
	listener net.Listener
	stop     context.CancelFunc
	serving  sync.WaitGroup
}

// RequireSSHD skips the test if OpenSSH is not installed.
func RequireSSHD(t testing.TB) {
	t.Helper()
	RequireProgram(t, sshdProgram)
	RequireProgram(t, "ssh-keygen")
}

// NewSSHD starts a server that ends with the test. It skips the test if OpenSSH is not installed.
func NewSSHD(t testing.TB) *SSHD {
	t.Helper()
	RequireSSHD(t)
	s, err := StartSSHD(context.WithoutCancel(t.Context()), t.TempDir())
	Must(t, err)
	t.Cleanup(s.Close)
	return s
}

// StartSSHD starts a server, which the caller must close. Its keys and its log go in dir.
func StartSSHD(ctx context.Context, dir string) (*SSHD, error) {
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	s := &SSHD{dir: dir, User: me.Username, KeyFile: filepath.Join(dir, "user"), HostsFile: filepath.Join(dir, "known_hosts")}
	if s.listener, err = (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	s.Port = s.listener.Addr().(*net.TCPAddr).Port
	if err := s.configure(ctx); err != nil {
		return nil, errors.Join(err, s.listener.Close())
	}
	ctx, s.stop = context.WithCancel(ctx)
	s.serving.Go(func() { s.accept(ctx) })
	return s, nil
}

// accept serves connections until the listener is closed.
func (s *SSHD) accept(ctx context.Context) {
	for {
		conn, err := s.listener.Accept()
		if err != nil {
			return
		}
		s.Connections.Add(1)
		s.serving.Go(func() { s.serve(ctx, conn.(*net.TCPConn)) })
	}
}

// configure writes the keys and settings. The server gets two host keys, and a client knows only the one
// that Go's SSH library would not choose by itself.
func (s *SSHD) configure(ctx context.Context) error {
	for name, kind := range map[string]string{"user": "ed25519", "host": "ed25519", "other-host": "ecdsa"} {
		keygen := exec.CommandContext(ctx, "ssh-keygen", "-q", "-N", "", "-t", kind, "-f", filepath.Join(s.dir, name))
		if output, err := keygen.CombinedOutput(); err != nil {
			return fmt.Errorf("ssh-keygen: %w: %s", err, output)
		}
	}
	if os.Geteuid() == 0 { // as root, sshd needs a folder that only its system service creates
		if err := os.MkdirAll("/run/sshd", 0o755); err != nil {
			return err
		}
	}
	hostKey, err := os.ReadFile(filepath.Join(s.dir, "host.pub"))
	settings := fmt.Sprintf("HostKey %[1]s/host\nHostKey %[1]s/other-host\nAuthorizedKeysFile %[1]s/user.pub\nStrictModes no\nSubsystem sftp internal-sftp\n", s.dir)
	return errors.Join(err,
		os.WriteFile(filepath.Join(s.dir, "config"), []byte(settings), 0o600),
		os.WriteFile(s.HostsFile, fmt.Appendf(nil, "[127.0.0.1]:%d %s", s.Port, hostKey), 0o600))
}

func (s *SSHD) serve(ctx context.Context, conn *net.TCPConn) {
	defer func() { _ = conn.Close() }()
	// Unlike Close, a shutdown also reaches sshd's copies of the socket.
	hangUp := func() {
		_ = conn.CloseRead()
		_ = conn.CloseWrite()
	}
	defer context.AfterFunc(ctx, hangUp)()
	sshd := exec.CommandContext(ctx, sshdProgram, "-i", "-f", filepath.Join(s.dir, "config"), "-E", filepath.Join(s.dir, "log"))
	if limit := s.CutAfter.Load(); limit > 0 {
		cut := &cutter{to: conn, left: limit, end: hangUp}
		if s.Stalls.Load() {
			cut.end = func() {}
		}
		sshd.Stdin = struct{ io.Reader }{conn}
		sshd.Stdout = cut
	} else if socket, err := conn.File(); err == nil {
		defer func() { _ = socket.Close() }()
		sshd.Stdin, sshd.Stdout = socket, socket
	}
	_ = sshd.Run() // it ends badly whenever a client just goes
}

// cutter passes on so many bytes, and swallows the rest.
type cutter struct {
	to   io.Writer
	left int64
	end  func()
}

func (c *cutter) Write(p []byte) (int, error) {
	passed := p[:min(int64(len(p)), c.left)]
	_, err := c.to.Write(passed)
	c.left -= int64(len(passed))
	if c.left == 0 {
		c.end()
	}
	return len(p), err
}

// URL returns the SFTP location of a folder on this machine, given its absolute path.
func (s *SSHD) URL(folder string) string {
	return fmt.Sprintf("sftp://%s@127.0.0.1:%d%s/", s.User, s.Port, folder)
}

// Env has the settings with which orderly gets in.
func (s *SSHD) Env() []string {
	return []string{"ORDERLY_SFTP_KEY=" + s.KeyFile, "ORDERLY_SFTP_KNOWN_HOSTS=" + s.HostsFile, "ORDERLY_SFTP_PASSWORD="}
}

// Log is what the server has said so far.
func (s *SSHD) Log() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "log")) // there is none before the first connection
	return string(text)
}

// Close ends the server and its connections.
func (s *SSHD) Close() {
	_ = s.listener.Close()
	s.stop()
	s.serving.Wait()
}
