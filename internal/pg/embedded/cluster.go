package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// The signals that PostgreSQL takes as orders to shut down.
const (
	fastShutdown      = syscall.SIGINT
	immediateShutdown = syscall.SIGQUIT
)

// cluster is a data directory and the server on it. Methods that change either
// must be called within folder.inTurn.
type cluster struct {
	folder    folder
	account   account
	options   Options
	finder    finder
	socketDir string
}

func openCluster(dir string, options Options, finder finder) (*cluster, error) {
	folder, err := createFolder(dir)
	if err != nil {
		return nil, err
	}
	account, err := accountFor(folder.path(homeDir))
	if err != nil {
		return nil, err
	}
	return &cluster{folder: folder, account: account, options: options, finder: finder}, nil
}

// running reports whether any process of the server, or of initdb, is alive.
// Each of them has inherited an exclusive lock on the home folder.
func (c *cluster) running() (bool, error) {
	home, err := os.Open(c.folder.path(homeDir))
	if err != nil {
		return false, err
	}
	probe := lock{home}
	defer probe.release()
	free, err := probe.tryShared()
	return !free, err
}

// takeOver clears the way for the first command. A server that runs now was left by a
// command that was killed. Its lifeline may be about to stop it, so it cannot be adopted.
func (c *cluster) takeOver(ctx context.Context) error {
	if err := c.stop(ctx, fastShutdown); err != nil {
		return err
	}
	if err := c.account.own(c.folder.path(homeDir)); err != nil {
		return err
	}
	return c.createSocketDir()
}

// ensureRunning returns once the server accepts connections, starting it at most once.
func (c *cluster) ensureRunning(ctx context.Context) error {
	launched := false
	return poll(ctx, func() (bool, error) {
		running, err := c.running()
		switch {
		case err != nil:
			return false, err
		case running:
			return c.accepts(ctx)
		case launched:
			return false, c.failure("PostgreSQL exited")
		}
		launched = true
		return false, c.launch(ctx)
	})
}

// accepts reports whether the server takes connections. It fails only on a refusal that waiting will not cure.
func (c *cluster) accepts(ctx context.Context) (bool, error) {
	conn, err := pgconn.Connect(ctx, c.url())
	if err == nil {
		return true, conn.Close(ctx)
	}
	if notUpYet(err) {
		return false, nil
	}
	return false, err
}

func notUpYet(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(refusal.Code, "57") // starting up, recovering or shutting down
	}
	_, unreachable := errors.AsType[*net.OpError](err)
	return unreachable || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// stop returns once no process of the server is left.
func (c *cluster) stop(ctx context.Context, how syscall.Signal) error {
	signalled := false
	err := poll(ctx, func() (bool, error) {
		running, err := c.running()
		if running && !signalled {
			// A server that is only just starting has no pid file yet.
			signalled = c.readPIDFile().signal(how)
		}
		return !running, err
	})
	if err != nil {
		return fmt.Errorf("wait for PostgreSQL to stop: %w", err)
	}
	return nil
}

// tidy removes what only a running server needs.
func (c *cluster) tidy() error {
	return errors.Join(
		os.RemoveAll(c.socketDir),
		removeIfPresent(c.folder.path(socketLink)),
		removeIfPresent(c.folder.path(lifelineFile)),
	)
}
