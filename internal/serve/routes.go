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
	// bucketWait is how long the page waits for the buckets. A later answer shows at the next reload.
	bucketWait = 100 * time.Millisecond
)

func (s *server) routes() http.Handler {
	token := s.cfg.Serve.Token
	mux := http.NewServeMux()
	mux.Handle("POST /events", requireToken(token, "Bearer", s.receiver.Webhook))
	mux.Handle("GET /{$}", requireToken(token, "Basic", onlyAsLocalhost(token, s.page)))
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
	case <-s.receiver.Reach.ProbeBuckets():
	case <-time.After(bucketWait):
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
		content.Fault = pg.Message(err)
		content.Down = pg.Transient(err)
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			content.Fault = fmt.Sprintf("it did not answer within %s", databaseTimeout)
			content.Down = true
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

// reports reads the state of the tables for a scrape of the metrics.
func (s *server) reports(ctx context.Context) ([]status.Report, error) {
	replica, err := s.replica(ctx)
	if err != nil {
		return nil, err
	}
	return s.status.Check(ctx, s.db, replica)
}
