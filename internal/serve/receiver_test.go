package serve_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// hookPath is the secret part of every receiver's URL.
const hookPath = "/hook/T0/hush"

// receiver is a webhook on loopback.
type receiver struct {
	t   *testing.T
	url string

	mu     sync.Mutex
	answer http.HandlerFunc // in place of taking the message
	tries  []request
	taken  []request
}

type request struct {
	Type, Table, Text string
	Reasons, Days     []string

	header http.Header
	body   []byte
}

func (r request) String() string {
	return fmt.Sprint(r.Type, " ", r.Table, " ", r.Reasons, " ", r.Days)
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{t: t}
	server := httptest.NewServer(r)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.url = server.URL + hookPath
	return r
}

// notify has the replicas and commands that start from now on send every kind of message to a new receiver.
func (w *world) notify() *receiver {
	r := newReceiver(w.t)
	w.top = fmt.Sprintf("notify: [{url: %q, events: [problem, recovered, loaded]}]", r.url)
	return r
}

func (r *receiver) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	got := request{header: in.Header}
	got.body, _ = io.ReadAll(in.Body) // what is cut short is no JSON
	if err := json.Unmarshal(got.body, &got); err != nil || in.Method != http.MethodPost || in.Header.Get("Content-Type") != "application/json" {
		r.t.Errorf("%s %s: %v", in.Method, got.body, err)
	}
	r.mu.Lock()
	answer := r.answer
	if r.tries = append(r.tries, got); answer == nil {
		r.taken = append(r.taken, got)
	}
	r.mu.Unlock()
	if answer != nil {
		answer(out, in)
	}
}

// answers with nil has it take messages again.
func (r *receiver) answers(answer http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

func never(_ http.ResponseWriter, in *http.Request) { <-in.Context().Done() }

func unavailable(out http.ResponseWriter, _ *http.Request) {
	http.Error(out, "down at "+hookPath, http.StatusServiceUnavailable)
}

func (r *receiver) seen() (tries, taken []request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.tries), slices.Clone(r.taken)
}

func (r *receiver) awaitTries(n int) {
	r.t.Helper()
	var tries []request
	if !eventually(func() bool { tries, _ = r.seen(); return len(tries) >= n }) {
		r.t.Fatalf("tried only %q", tries)
	}
}

// want returns the messages that were taken, which must be exactly these.
func (r *receiver) want(want ...string) []request {
	r.t.Helper()
	_, taken := r.seen()
	if fmt.Sprintf("%q", taken) != fmt.Sprintf("%q", want) {
		r.t.Fatalf("took %q\nwant %q", taken, want)
	}
	return taken
}

func (r *receiver) await(want ...string) []request {
	r.t.Helper()
	eventually(func() bool { _, taken := r.seen(); return len(taken) >= len(want) })
	return r.want(want...)
}
