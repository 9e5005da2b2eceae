package testrig

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"sync/atomic"

	"github.com/orderly/orderly/internal/pg/embedded"
)

// PostgresOptions adapt a dedicated server. The zero value gives PostgreSQL's defaults, durability included.
type PostgresOptions struct {
	BinDir   string            // by default the programs are found as for `database: embedded`
	Settings map[string]string // as in postgresql.conf
}

// Postgres is a throwaway server on a loopback port.
type Postgres struct {
	scratch   *scratch
	options   embedded.Options
	server    *embedded.Server
	password  string // of every role
	databases atomic.Int64
}

// Shutdown is a way for a server to go down.
type Shutdown int

// The ways to go down.
const (
	Clean Shutdown = iota // after a checkpoint
	Crash                 // at once, so that the next start has to recover
)

// StartPostgres starts a dedicated server, which the caller must close.
func StartPostgres(ctx context.Context, options PostgresOptions) (*Postgres, error) {
	port, err := serverPorts.free()
	if err != nil {
		return nil, err
	}
	p := &Postgres{
		options:  embedded.Options{BinDir: options.BinDir, Port: port, Settings: options.Settings},
		password: rand.Text(),
	}
	if p.scratch, err = newScratchIn(serverDir(), "postgres"); err != nil {
		return nil, err
	}
	if p.server, err = embedded.StartWith(ctx, p.scratch.dir, p.options); err != nil {
		return nil, errors.Join(err, p.scratch.close())
	}
	keepSession(p.server.URL())
	if err := p.exec(ctx, fmt.Sprintf("alter role %s password '%s'", embedded.Superuser, quickVerifier(p.password))); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// AdminURL connects as a superuser to the database postgres.
func (p *Postgres) AdminURL() string { return p.url(embedded.Superuser, "postgres") }

// NewDatabase returns the URL of an empty database, as its owner, who is no superuser.
func (p *Postgres) NewDatabase(ctx context.Context) (string, error) {
	name, err := p.createDatabase(ctx, "")
	return p.url(name, name), err
}

// Restart takes the server down, and returns when it is back at the same address.
func (p *Postgres) Restart(ctx context.Context, how Shutdown) error {
	stop := p.server.Close
	if how == Crash {
		stop = p.server.Abort
	}
	if err := stop(); err != nil {
		return err
	}
	server, err := embedded.StartWith(ctx, p.scratch.dir, p.options)
	if err != nil {
		return err
	}
	p.server = server
	return nil
}

// Close stops the server and removes its data.
func (p *Postgres) Close() error {
	forgetSession(p.server.URL())
	return errors.Join(p.server.Abort(), p.scratch.close())
}

// createDatabase returns the name of both the database and its owner.
func (p *Postgres) createDatabase(ctx context.Context, clauses string) (string, error) {
	name := fmt.Sprintf("test_%d", p.databases.Add(1))
	return name, p.exec(ctx,
		p.createRole(name),
		fmt.Sprintf("create database %[1]s owner %[1]s %s", name, clauses))
}

// createRole returns the statement that creates a role which can log in.
func (p *Postgres) createRole(name string) string {
	return fmt.Sprintf("create role %s login password '%s'", name, quickVerifier(p.password))
}

// quickVerifier is the password as PostgreSQL stores it for SCRAM, but hashed
// once instead of 4,096 times, which a client has to repeat at every connection.
func quickVerifier(password string) string {
	sign := func(key []byte, text string) []byte {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	salt := rand.Text()
	salted := sign([]byte(password), salt+"\x00\x00\x00\x01") // PBKDF2's first round
	storedKey := sha256.Sum256(sign(salted, "Client Key"))
	serverKey := sign(salted, "Server Key")
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$1:%s$%s:%s", encode([]byte(salt)), encode(storedKey[:]), encode(serverKey))
}

// exec runs statements as the superuser, each in its own transaction.
func (p *Postgres) exec(ctx context.Context, statements ...string) error {
	_, err := query(ctx, p.server.URL(), statements...)
	return err
}

func (p *Postgres) url(role, database string) string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(role, p.password),
		Host:     loopback(p.options.Port),
		Path:     database,
		RawQuery: "sslmode=disable",
	}
	return u.String()
}
