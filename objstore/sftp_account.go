package objstore

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/orderly/orderly/internal/sftpurl"
	"github.com/orderly/orderly/internal/stall"
)

// refusalLasts is how long to wait before another login, after the server has
// refused us or we have refused its host key. Servers lock an account after a
// few wrong passwords.
const refusalLasts = 15 * time.Minute

// accounts maps each login to its *account. Stores with the same login share a
// connection, since a supplier may allow only a few.
var accounts sync.Map

// account has the connection of one login, and makes it when it is needed.
type account struct {
	login

	// lock guards the fields below. It is a channel so that a caller can give up waiting.
	lock      chan struct{}
	session   *session
	refusal   error
	refusedAt time.Time
}

func accountAt(location sftpurl.Location) (*account, error) {
	timeout, err := stall.Timeout()
	if err != nil {
		return nil, err
	}
	l := login{
		user:       location.User,
		address:    location.Address,
		key:        os.Getenv(keyVariable),
		password:   os.Getenv(passwordVariable),
		knownHosts: os.Getenv(hostsVariable),
		timeout:    timeout,
	}
	shared, _ := accounts.LoadOrStore(l, &account{login: l, lock: make(chan struct{}, 1)})
	return shared.(*account), nil
}

// connect returns the open session, or logs in unless that was refused a short while ago.
func (a *account) connect(ctx context.Context) (*session, error) {
	select {
	case a.lock <- struct{}{}:
		defer func() { <-a.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	switch {
	case a.session != nil && a.session.conn.isOpen():
		return a.session, nil
	case a.refusal != nil && time.Since(a.refusedAt) < refusalLasts:
		return nil, a.refusal
	}
	session, err := a.dial(ctx)
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case err != nil && !Transient(err):
		a.refusal, a.refusedAt = err, time.Now()
	}
	a.session = session
	return session, err
}

func (a *account) dial(ctx context.Context) (*session, error) {
	attempt, err := a.newAttempt()
	if err != nil {
		return nil, err
	}
	tcp, err := (&net.Dialer{Timeout: a.timeout}).DialContext(ctx, "tcp", a.address)
	if err != nil {
		return nil, transientf("cannot connect: %v; check the host, the port and the network", err)
	}
	conn := &watchedConn{Conn: tcp, timeout: a.timeout}
	answered := conn.expectAnswer()
	defer answered()
	// The handshake takes no context, so only closing the connection can interrupt it.
	stopWatching := context.AfterFunc(ctx, func() { _ = tcp.Close() })
	defer stopWatching()

	secure, channels, requests, err := ssh.NewClientConn(conn, a.address, &attempt.ClientConfig)
	if err != nil {
		if refusal := attempt.refusal(err); refusal != nil {
			return nil, refusal
		}
		return nil, conn.fail(err)
	}
	client, err := sftp.NewClient(ssh.NewClient(secure, channels, requests))
	switch {
	case err == nil:
		return &session{client: client, conn: conn}, nil
	case conn.isOpen():
		// The cause is not wrapped, as it is often an io.EOF that would pass for a lost connection.
		refusal := fmt.Errorf("the server lets the user in, but does not start SFTP: %s; ask its owner to allow SFTP for that user", err.Error())
		return nil, errors.Join(refusal, tcp.Close())
	}
	return nil, conn.fail(err)
}
