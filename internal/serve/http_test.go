package serve_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestTokenGuardsEventsAndThePageOnly(t *testing.T) {
	w := newWorld(t)
	r := w.start()
	w.put("a.csv", order(1))
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	for _, c := range []struct {
		method, path, authorization, body string
		want                              int
	}{
		{"POST", "/events", "", w.event(created, "a.csv"), 401},
		{"POST", "/events", "Bearer wrong", w.event(created, "a.csv"), 401},
		{"POST", "/events", "Bearer " + token, "not JSON", 200},
		{"POST", "/events", "bearer " + token, w.event(created, "notes.txt", "\x00.csv"), 200},
		{"POST", "/events", token, `{"Event":"s3:TestEvent"}`, 200},
		{"POST", "/events", "Bearer " + token, strings.Repeat(" ", 1<<20+1), 413},
		{"GET", "/", "", "", 401},
		{"GET", "/", basic(token + ":wrong"), "", 401},
		{"GET", "/", basic("anyone:" + token), "", 200},
		{"GET", "/healthz", "", "", 200},
		{"GET", "/readyz", "", "", 200},
		{"GET", "/metrics", "", "", 200},
		{"GET", "/other", "", "", 404},
	} {
		if status, answer := r.request(c.method, c.path, c.authorization, c.body); status != c.want {
			t.Errorf("%s %s with %q: %d %s", c.method, c.path, c.authorization, status, answer)
		}
	}
	w.want(`select count(*) from orderly.river_job where args ? 'paths'`, "0")
}

func TestEventThatCannotBeQueuedIsNotAcknowledged(t *testing.T) {
	w := newWorld(t)
	r := w.start()
	w.query(`alter table orderly.river_job add constraint closed check (not args ? 'paths')`)
	if status, _ := r.request(http.MethodPost, "/events", "Bearer "+token, w.event(created, "a.csv")); status != http.StatusServiceUnavailable {
		t.Errorf("answered %d", status)
	}
}

func TestMetricsCountWhatHappenedAndCoverTheAlerts(t *testing.T) {
	testrig.RequireMinIO(t)
	w := newWorld(t)
	w.table, w.serve = "late_after: 1d", ", minio_listen: true"
	w.tables = fmt.Sprintf("refunds: {sources: {till: {source: %q}}, columns: {id: bigint}}", t.TempDir())
	bad := order(3)
	bad.Day, bad.Amount = "2100-01-01", -1
	r := w.start()
	w.awaitCatchUps(r, 1)
	w.put("a.csv", order(1), order(2), bad)
	w.bucket.Put("in/empty.csv", nil)
	r.awaitMetrics(
		`orderly_files_total{outcome="loaded",table="orders"} 1`,
		`orderly_files_total{outcome="rejected",table="orders"} 1`,
		`orderly_rows_total{outcome="inserted",table="orders"} 2`,
		`orderly_rows_total{outcome="late",table="orders"} 2`,
		`orderly_events_total{outcome="queued",source="listen"} 2`,
		`orderly_event_lag_seconds_count{table="orders"} 2`,
		`orderly_load_duration_seconds_count{table="orders",trigger="start"} 1`,
		`orderly_manifest_files{status="rejected",table="orders"} 1`,
		`orderly_dead_letters{table="orders"} 1`,
		`orderly_queue_depth{table="orders"} 0`,
		`orderly_table_stale{table="orders"} 0`,
		`orderly_table_problem{reason="rejected",table="orders"} 1`,
		`orderly_table_problem{reason="failing",table="orders"} 0`,
	)
	_, metrics := r.get("/metrics")
	for _, file := range []string{"../../deploy/alerts.yml", "../../docs/monitoring.md"} {
		text, err := os.ReadFile(file)
		must(t, err)
		wantIn(t, metrics, regexp.MustCompile(`orderly_\w+`).FindAllString(string(text), -1)...)
	}
}

func TestBrowserShowsThePageWithNamesAndValuesAsText(t *testing.T) {
	chromium := testrig.RequireProgram(t, "chromium")
	w := newWorld(t)
	w.put("a.csv", order(1))
	w.bucket.Put("in/<img src=x onerror=document.title=1>.csv", nil)
	w.bucket.Put("in/cell.csv", []byte("id,day,version,amount,status\n2,2026-03-03,1,<b id=cell>,paid\n3,2026-03-03,1,1,paid\n"))
	r := w.start()

	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + profileDir(t), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // it does not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, append(flags, strings.Replace(r.url, "//", "//anyone:"+token+"@", 1))...).Output()
	must(t, err)
	wantIn(t, string(dom), "<title>(1) orderly</title>", "needs attention",
		"&lt;img src=x onerror=document.title=1&gt;.csv", "&lt;b id=cell&gt;", "Upload a corrected file",
		`class="shade4"><title>2026-03-01: 1<`, `class="gap"><title>2026-03-02: 0<`, "<td>start</td>")
	wantNone(t, string(dom), "<img", "<b id", "<script", "://")
}

// profileDir is not t.TempDir, which fails if the browser's helpers still write to it.
func profileDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "orderly-test-browser-")
	must(t, err)
	t.Cleanup(func() { eventually(func() bool { return os.RemoveAll(dir) == nil }) })
	return dir
}
