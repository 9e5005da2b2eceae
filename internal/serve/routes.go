package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/orderly/orderly/internal/health/status"
	"github.com/orderly/orderly/internal/pg"
	"github.com/orderly/orderly/internal/serve/page"
)

const (
	// databaseTimeout is how long a request waits for a database that may be frozen.
	databaseTimeout = 5 * time.Second
	// bucketPatience is how long the page waits for the buckets. A later answer shows at the next reload.
	bucketPatience = 100 * time.Millisecond
)

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /events", guard(s.cfg.Serve.Token, "Bearer", s.receiver.Webhook))
	mux.Handle("GET /{$}", guard(s.cfg.Serve.Token, "Basic", onlyAsLocalhost(s.cfg.Serve.Token, s.page)))
	mux.Handle("GET /metrics", s.metrics.Handler())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.ready)
	return mux
}

func (s *server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), databaseTimeout)
	defer cancel()
	if err := s.engine.Ready(ctx); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (s *server) page(w http.ResponseWriter, r *http.Request) {
	select {
	case <-s.receiver.Reach.TryBuckets():
	case <-time.After(bucketPatience):
	}
	ctx, cancel := context.WithTimeout(r.Context(), databaseTimeout)
	defer cancel()
	content := page.Content{Now: time.Now()}
	replica, err := s.replica(ctx)
	if err == nil {
		content.Reports, err = s.status.Read(ctx, s.db, replica)
	}
	if err != nil {
		s.log.WarnContext(ctx, "cannot read the state of the tables", "error", err)
		if content.Fault, content.Down = pg.Message(err), pg.Transient(err); errors.Is(ctx.Err(), context.DeadlineExceeded) {
			content.Fault, content.Down = fmt.Sprintf("it did not answer within %s", databaseTimeout), true
		}
	}
	if err := page.Write(w, content); err != nil {
		s.log.ErrorContext(ctx, "cannot show the status page", "error", err)
		http.Error(w, "The page cannot be shown. The server's log says why.", http.StatusInternalServerError)
	}
}

// replica returns, by table, what only this process knows.
func (s *server) replica(ctx context.Context) (map[string]status.Replica, error) {
	all, err := s.engine.Replica(ctx)
	if err != nil {
		return nil, err
	}
	for _, table := range s.cfg.Tables {
		replica := all[table.Name.String()]
		replica.Outages = s.receiver.Reach.Outages(table)
		all[table.Name.String()] = replica
	}
	return all, nil
}

func (s *server) states(ctx context.Context) ([]status.Report, error) {
	replica, err := s.replica(ctx)
	if err != nil {
		return nil, err
	}
	return s.status.Check(ctx, s.db, replica)
}
