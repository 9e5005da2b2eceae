package objstore

import (
	"crypto/ed25519"
	"errors"
	"net"
	"sync/atomic"
	"testing"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// servePasswords stands in for sshd, whose passwords are those of the machine. It returns its address.
func servePasswords(t *testing.T, settings *ssh.ServerConfig, home string) string {
	_, key, err := ed25519.GenerateKey(nil)
	must(t, err)
	signer, err := ssh.NewSignerFromKey(key)
	must(t, err)
	settings.AddHostKey(signer)
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serveSFTP(conn, settings, home)
		}
	}()
	t.Setenv(keyVariable, "")
	t.Setenv(hostsVariable, knownhosts.Line([]string{listener.Addr().String()}, signer.PublicKey()))
	return listener.Addr().String()
}

func serveSFTP(conn net.Conn, settings *ssh.ServerConfig, home string) {
	_, channels, requests, err := ssh.NewServerConn(conn, settings)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		channel, asked, _ := offered.Accept()
		_ = (<-asked).Reply(true, nil)
		server, _ := sftp.NewServer(channel, sftp.WithServerWorkingDirectory(home))
		_ = server.Serve()
	}
}

func TestPasswordIsGivenOnceHoweverAServerAsks(t *testing.T) {
	var tries atomic.Int64
	check := func(given string) (*ssh.Permissions, error) {
		if tries.Add(1); given != "right" {
			return nil, errors.New("wrong")
		}
		return &ssh.Permissions{}, nil
	}
	plain := func(_ ssh.ConnMetadata, given []byte) (*ssh.Permissions, error) { return check(string(given)) }
	interactive := func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
		answers, err := ask("", "", []string{"Password: "}, []bool{false})
		if err != nil {
			return nil, err
		}
		return check(answers[0])
	}
	local, home := newDirectory(t)
	local.write("out/a.csv", "1")
	for _, settings := range []*ssh.ServerConfig{
		{PasswordCallback: plain},
		{KeyboardInteractiveCallback: interactive},
		{PasswordCallback: plain, KeyboardInteractiveCallback: interactive},
	} {
		location := "sftp://feeds@shop.example@" + servePasswords(t, settings, home) + "/~/out/"
		tries.Store(0)
		t.Setenv(passwordVariable, "wrong")
		refusedOnce(t, location, "does not let feeds@shop.example in")
		equal(t, 1, tries.Load())

		t.Setenv(passwordVariable, "right")
		equal(t, []string{"a.csv"}, fixture{Store: open(t, location)}.paths(t))
	}
}
