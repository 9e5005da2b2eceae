package source

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

const (
	maxRequestBytes = 1 << 20

	// queueTimeout is well within the minute that MinIO waits for an answer.
	queueTimeout = 20 * time.Second
)

// Webhook takes a notification from a request that has been authenticated.
// One that is of no use is accepted too. If it were refused, MinIO would send it
// again for ever, and never send the later ones.
func (r Receiver) Webhook(w http.ResponseWriter, request *http.Request) {
	payload, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxRequestBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "an event request may have at most 1 MiB", http.StatusRequestEntityTooLarge)
		return
	}
	if err != nil {
		http.Error(w, "the request was cut short", http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(request.Context(), queueTimeout)
	defer cancel()
	if err := r.submit(ctx, "webhook", r.parse(ctx, "webhook", payload)); err != nil {
		r.Log.WarnContext(ctx, "cannot queue an event", "error", err)
		http.Error(w, "the event could not be queued; send it again", http.StatusServiceUnavailable)
		return
	}
	w.WriteHeader(http.StatusOK)
}
