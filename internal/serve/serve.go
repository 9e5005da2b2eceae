// Package serve is `orderly serve`. It passes the events that package source
// receives to package engine, which loads their files, and it serves HTTP.
package serve

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/health/status"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/serve/engine"
	"github.com/orderly/orderly/internal/serve/metrics"
	"github.com/orderly/orderly/internal/serve/source"
)

// shutdownGrace is how long requests under way may take after a stop.
const shutdownGrace = 5 * time.Second

type server struct {
	cfg      *config.Config
	log      *slog.Logger
	db       *pg.DB
	engine   *engine.Engine
	metrics  *metrics.Metrics
	status   *status.Watcher
	receiver source.Receiver
}

// Run serves until ctx ends, which is no error.
func Run(ctx context.Context, cfg *config.Config, log *slog.Logger) error {
	err := run(ctx, cfg, log)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func run(ctx context.Context, cfg *config.Config, log *slog.Logger) (err error) {
	share, err := engine.ShareOut(cfg)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", cfg.Serve.Listen)
	if err != nil {
		// Not wrapped, or it would pass for a transient fault of the network.
		return fmt.Errorf("%s; choose another address with serve.listen", err.Error())
	}
	defer listener.Close()

	group, ctx := errgroup.WithContext(ctx)
	s := &server{cfg: cfg, log: log, metrics: metrics.New(cfg.Tables), status: status.NewWatcher(cfg.Tables)}
	if s.db, err = pg.Open(ctx, share.Queue(*cfg)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.db.Close()) }()
	if s.engine, err = engine.New(ctx, cfg, share, s.db, s.metrics, log); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.engine.Close()) }()
	s.metrics.Watch(s.reports)
	s.receiver = source.Receiver{Sink: s.engine, Retry: cfg.Retry, Metrics: s.metrics, Log: log}
	if s.receiver.Reach, err = source.NewReach(ctx, cfg.Tables); err != nil {
		return err
	}

	loops, err := s.receiveLoops(ctx)
	if err != nil {
		return err
	}
	for _, receive := range loops {
		group.Go(func() error {
			receive(ctx)
			return nil
		})
	}
	group.Go(func() error { return s.engine.Run(ctx) })
	group.Go(func() error { return s.serveHTTP(ctx, listener) })
	return group.Wait()
}

// receiveLoops returns a loop for each configured service that has to be asked
// for events. The webhook needs none, since its events come as requests.
func (s *server) receiveLoops(ctx context.Context) (loops []func(context.Context), err error) {
	if queue := s.cfg.Serve.SQS; queue != "" {
		loop, err := s.receiver.SQS(ctx, queue)
		if err != nil {
			return nil, err
		}
		loops = append(loops, loop)
	}
	if s.cfg.Serve.MinIOListen {
		loop, err := s.receiver.MinIO(ctx, s.cfg.Tables)
		if err != nil {
			return nil, err
		}
		loops = append(loops, loop)
	}
	return loops, nil
}

func (s *server) serveHTTP(ctx context.Context, listener net.Listener) error {
	web := &http.Server{
		Handler:           s.routes(),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	s.log.InfoContext(ctx, "serving", "url", "http://"+listener.Addr().String())
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.log.InfoContext(ctx, "stopping")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if web.Shutdown(ctx) != nil {
		return web.Close() // an event that is cut off was not acknowledged, so it will be sent again
	}
	return nil
}
