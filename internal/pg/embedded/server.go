// Package embedded runs the private PostgreSQL of `database: embedded`.
//
// Commands that use the same folder share one server. The first to arrive starts it and the
// last to leave stops it. They agree through file locks, which the kernel releases when their
// holder dies, so a crash leaves no claim behind. See folder for what is kept where.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"syscall"
	"time"
)

// Superuser is the role that URL connects as.
const Superuser = "orderly"

// Options adapt the server for tests and benchmarks. The zero value is what users get.
// Commands that share a folder must pass the same options.
type Options struct {
	BinDir   string            // has postgres and initdb; by default they are looked for
	Port     int               // if set, also listen on this loopback port, for roles with a password
	Settings map[string]string // as in postgresql.conf
}

// Server is one command's share in the running PostgreSQL.
type Server struct {
	cluster      *cluster
	seat         *seat
	stopReviving context.CancelFunc
	reviving     sync.WaitGroup
	closing      sync.Once
}

// Start returns once the PostgreSQL kept in dir accepts connections, creating and starting it if need be.
// The context bounds only the start. The caller must call Close.
func Start(ctx context.Context, dir string) (*Server, error) {
	return StartWith(ctx, dir, Options{})
}

// StartWith is Start with options.
func StartWith(ctx context.Context, dir string, options Options) (*Server, error) {
	server, err := start(ctx, dir, options, defaultFinder(options.BinDir))
	if err != nil {
		return nil, fmt.Errorf("start the embedded database in %s: %w", dir, err)
	}
	return server, nil
}

func start(ctx context.Context, dir string, options Options, finder finder) (*Server, error) {
	cluster, err := openCluster(dir, options, finder)
	if err != nil {
		return nil, err
	}
	s := &Server{cluster: cluster}
	if err := cluster.folder.inTurn(ctx, func() error { return s.join(ctx) }); err != nil {
		return nil, err
	}
	ctx, s.stopReviving = context.WithCancel(context.WithoutCancel(ctx))
	s.reviving.Go(func() { s.revive(ctx) })
	return s, nil
}

// URL is a connection string for pgx or psql. It has no secret, and stays valid until Close.
func (s *Server) URL() string { return s.cluster.url() }

// Close gives up this share, and stops the server if no other command is using it.
// Later calls do nothing.
func (s *Server) Close() error { return s.close(fastShutdown) }

// Abort is Close without the final checkpoint, so that the next start recovers as from a crash.
func (s *Server) Abort() error { return s.close(immediateShutdown) }

func (s *Server) close(how syscall.Signal) (err error) {
	s.closing.Do(func() {
		s.stopReviving()
		s.reviving.Wait()
		err = s.cluster.folder.inTurn(context.Background(), func() error { return s.leave(how) })
		s.seat.release() // even if our turn never came
	})
	if err != nil {
		return fmt.Errorf("stop the embedded database: %w", err)
	}
	return nil
}

func (s *Server) join(ctx context.Context) (err error) {
	var first bool
	if s.seat, first, err = takeSeat(s.cluster.folder); err != nil {
		return err
	}
	if first {
		err = s.cluster.takeOver(ctx)
	} else {
		err = s.cluster.findSocketDir()
	}
	if err == nil {
		err = s.cluster.ensureRunning(ctx)
	}
	if err != nil {
		return errors.Join(err, s.leave(fastShutdown))
	}
	return nil
}

func (s *Server) leave(how syscall.Signal) error {
	defer s.seat.release()
	if last, err := s.seat.alone(); err != nil || !last {
		return err
	}
	if err := s.cluster.stop(context.Background(), how); err != nil {
		return err
	}
	return s.cluster.tidy()
}

// revive restarts a server that died, at the same address, so that a long-running worker recovers by retrying.
func (s *Server) revive(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		if running, err := s.cluster.running(); running || err != nil {
			continue
		}
		slog.Warn("the embedded database has died; starting it again")
		err := s.cluster.folder.inTurn(ctx, func() error { return s.cluster.ensureRunning(ctx) })
		if err != nil && ctx.Err() == nil {
			slog.Error("the embedded database did not start", "error", err)
		}
	}
}
