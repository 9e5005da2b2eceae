package serve_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/pg/embedded/lifeline"
	"github.com/orderly/orderly/internal/serve"
)

// replica is a running server.
type replica struct {
	t   *testing.T
	url string
	log testrig.Transcript
	cmd *exec.Cmd // nil if it runs in this process
}

// start runs a server in this process, where the race detector sees it, and
// returns once its first sweep has ended.
func (w *world) start() *replica {
	cfg, err := config.Load(w.config())
	must(w.t, err)
	r := &replica{t: w.t}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- serve.Run(ctx, cfg, slog.New(slog.NewTextHandler(&r.log, nil))) }()
	w.t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			w.t.Error(err)
		}
		r.showLog()
	})
	return r.started()
}

// spawn runs the command, and does not wait for it.
func (w *world) spawn() *replica {
	r := &replica{t: w.t, cmd: exec.Command(testrig.Binary(w.t), "serve", "-c", w.config())}
	r.cmd.Env = append(os.Environ(), w.env...)
	r.launch()
	return r
}

// launch starts a process that ends with the test, even if that panics.
func (r *replica) launch() {
	r.cmd.Stdout, r.cmd.Stderr = &r.log, &r.log
	reader, line, err := os.Pipe()
	must(r.t, err)
	defer reader.Close()
	guard, err := lifeline.Watch(reader, r.t.TempDir())
	must(r.t, err)
	must(r.t, guard.Start(r.cmd))
	r.t.Cleanup(func() {
		r.kill()
		must(r.t, line.Close())
		r.showLog()
	})
}

func (r *replica) kill() {
	_ = r.cmd.Process.Kill() // it may have exited
	_ = r.cmd.Wait()
}

func (r *replica) showLog() {
	log := r.log.String()
	if strings.Contains(log, token) || strings.Contains(log, testrig.SecretKey) || strings.Contains(log, hookPath) {
		r.t.Error("the log has a secret")
	}
	if r.t.Failed() {
		r.t.Log(log)
	}
}

func (r *replica) started() *replica {
	r.t.Helper()
	r.url = r.awaitLog(`msg=serving url=(\S+)`)[1]
	r.awaitLog(`table=orders .*trigger=start`)
	return r
}

func (r *replica) awaitLog(pattern string) (found []string) {
	r.t.Helper()
	re := regexp.MustCompile(pattern)
	if !eventually(func() bool { found = re.FindStringSubmatch(r.log.String()); return found != nil }) {
		r.t.Fatalf("the log never matched %s", pattern)
	}
	return found
}

func (r *replica) request(method, path, authorization, body string) (status int, answer string) {
	r.t.Helper()
	request, err := http.NewRequest(method, r.url+path, strings.NewReader(body))
	must(r.t, err)
	request.Header.Set("Authorization", authorization)
	response, err := http.DefaultClient.Do(request)
	must(r.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	must(r.t, err)
	return response.StatusCode, string(content)
}

func (r *replica) get(path string) (status int, answer string) {
	r.t.Helper()
	return r.request(http.MethodGet, path, "Bearer "+token, "")
}

// post sends an event, which must be acknowledged.
func (r *replica) post(event string) {
	r.t.Helper()
	if status, answer := r.request(http.MethodPost, "/events", "Bearer "+token, event); status != http.StatusOK {
		r.t.Fatalf("POST /events: %d %s", status, answer)
	}
}

// postUntilTaken sends an event again after a 503, as a sender does. A replica
// gives that answer when the connection that it took for the event was lost.
func (r *replica) postUntilTaken(event string) {
	r.t.Helper()
	var status int
	var answer string
	eventually(func() bool {
		status, answer = r.request(http.MethodPost, "/events", "Bearer "+token, event)
		return status != http.StatusServiceUnavailable
	})
	if status != http.StatusOK {
		r.t.Fatalf("POST /events: %d %s", status, answer)
	}
}

func (r *replica) awaitMetrics(lines ...string) {
	r.t.Helper()
	var metrics string
	for _, line := range lines {
		if !eventually(func() bool { _, metrics = r.get("/metrics"); return strings.Contains(metrics, "\n"+line+"\n") }) {
			r.t.Fatalf("no %s in\n%s", line, metrics)
		}
	}
}

// stall keeps back the first download of a path, which has already been read
// from the store, until it is released or its client leaves.
func (w *world) stall(path string) (reached <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	first := make(chan struct{}, 1)
	first <- struct{}{}
	w.bucket.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/in/"+path) {
			select {
			case <-first:
				out = heldAnswer{out, func() {
					close(arrived)
					select {
					case <-released:
					case <-r.Context().Done():
					}
				}}
			default:
			}
		}
		next.ServeHTTP(out, r)
	})
	return arrived, sync.OnceFunc(func() { close(released) })
}

type heldAnswer struct {
	http.ResponseWriter
	wait func()
}

func (h heldAnswer) WriteHeader(status int) {
	h.wait()
	h.ResponseWriter.WriteHeader(status)
}
