package objstore

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/orderly/orderly/internal/sftpurl"
)

// refusalLasts is how long a server that has refused us, or that we have, is left alone. Servers lock an account after a few wrong passwords.
const refusalLasts = 15 * time.Minute

// accounts has an *account for each login. Stores share those, since a supplier may allow few connections.
var accounts sync.Map

// account has the connection of one login, and makes it when it is needed.
type account struct {
	login
	turn chan struct{} // a lock for the rest, that a caller can give up waiting for

	session   *session
	refusal   error
	refusedAt time.Time
}

func accountAt(location sftpurl.Location) (*account, error) {
	patience, err := stallTimeout()
	if err != nil {
		return nil, err
	}
	l := login{
		user: location.User, address: location.Address, patience: patience,
		key: os.Getenv(keyVariable), password: os.Getenv(passwordVariable), knownHosts: os.Getenv(hostsVariable),
	}
	shared, _ := accounts.LoadOrStore(l, &account{login: l, turn: make(chan struct{}, 1)})
	return shared.(*account), nil
}

func (a *account) connect(ctx context.Context) (*session, error) {
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	switch {
	case a.session != nil && a.session.line.isOpen():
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
	greeting, err := a.greeting()
	if err != nil {
		return nil, err
	}
	conn, err := (&net.Dialer{Timeout: a.patience}).DialContext(ctx, "tcp", a.address)
	if err != nil {
		return nil, transientf("cannot connect: %v", err)
	}
	l := &line{Conn: conn, patience: a.patience}
	defer l.await()()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	secure, channels, requests, err := ssh.NewClientConn(l, a.address, &greeting.ClientConfig)
	if err != nil {
		if refusal := greeting.refusal(err); refusal != nil {
			return nil, refusal
		}
		return nil, l.end(err)
	}
	client, err := sftp.NewClient(ssh.NewClient(secure, channels, requests))
	if err != nil && l.isOpen() {
		return nil, errors.Join(errors.New("the server lets the user in, but does not start SFTP: "+err.Error()), conn.Close())
	} else if err != nil {
		return nil, l.end(err)
	}
	return &session{client: client, line: l}, nil
}
