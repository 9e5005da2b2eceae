package deploy

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// function is the recipe's, under a runtime interface on loopback.
type function struct {
	t        *testing.T
	database string
	bucket   *testrig.Bucket
	calls    chan call
	answers  chan answer
	log      testrig.Transcript
}

type call struct {
	payload  string
	deadline time.Time
}

type answer struct{ kind, body string } // of the kind "response" or "error"

func newFunction(t *testing.T) *function {
	testrig.SkipIfShort(t)
	t.Parallel()
	f := &function{t: t, database: testrig.EmptyDatabase(t), bucket: testrig.NewBucket(t), calls: make(chan call), answers: make(chan answer)}
	api := httptest.NewServer(f.runtimeAPI())
	t.Cleanup(api.Close)

	root := t.TempDir()
	must(t, os.Symlink(testrig.Binary(t), filepath.Join(root, "orderly")))
	write(t, root, "orderly.yaml", strings.NewReplacer("s3://exports/", f.bucket.URL(""), "attempts: 2", "attempts: 2, base: 1ms").Replace(read(t, "lambda/orderly.yaml")))
	bootstrap := exec.CommandContext(t.Context(), "lambda/bootstrap")
	bootstrap.Env = append(os.Environ(), "LAMBDA_TASK_ROOT="+root, "AWS_LAMBDA_RUNTIME_API="+api.Listener.Addr().String(), "DATABASE_URL="+f.database)
	bootstrap.Stderr = &f.log
	bootstrap.Cancel = func() error { return bootstrap.Process.Signal(syscall.SIGTERM) }
	must(t, bootstrap.Start())
	t.Cleanup(func() {
		_ = bootstrap.Wait() // it gives the context's error
		same(t, "exit code after SIGTERM", 0, bootstrap.ProcessState.ExitCode())
	})
	return f
}

func (f *function) runtimeAPI() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /2018-06-01/runtime/invocation/next", func(w http.ResponseWriter, r *http.Request) {
		select {
		case c := <-f.calls:
			w.Header().Set("Lambda-Runtime-Aws-Request-Id", "1")
			w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(c.deadline.UnixMilli(), 10))
			_, _ = io.WriteString(w, c.payload)
		case <-r.Context().Done():
		}
	})
	routes.HandleFunc("POST /2018-06-01/runtime/invocation/1/{kind}", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusAccepted)
		f.answers <- answer{r.PathValue("kind"), string(body)}
	})
	return routes
}

const longEnough = 5 * time.Minute

func (f *function) invoke(within time.Duration, payload string) answer {
	f.t.Helper()
	hung := time.After(longEnough)
	for calls := f.calls; ; calls = nil {
		select {
		case calls <- call{payload, time.Now().Add(within)}:
		case a := <-f.answers:
			return a
		case <-hung:
			f.t.Fatalf("no answer came:\n%s", &f.log)
		}
	}
}

// upload returns S3's notification of a file with one order.
func (f *function) upload(name string, id int, amount string) string {
	const header = "order_id,customer_id,status,amount,currency,country,order_date,updated_at\n"
	f.bucket.Put("orders/"+name, fmt.Appendf(nil, header+"%d,7,paid,%s,EUR,DE,2026-03-01,2026-03-01T09:00:00Z\n", id, amount))
	return fmt.Sprintf(`{"Records": [{"eventSource": "aws:s3", "s3": {"bucket": {"name": %q}, "object": {"key": "orders/%s"}}}]}`, f.bucket.Name, name)
}

// queued returns an SQS batch, whose messages have ids from m1.
func queued(bodies ...string) string {
	var records []string
	for i, body := range bodies {
		records = append(records, fmt.Sprintf(`{"eventSource": "aws:sqs", "messageId": "m%d", "body": %q}`, i+1, body))
	}
	return `{"Records": [` + strings.Join(records, ",") + `]}`
}

func (f *function) redelivers(a answer, ids ...string) {
	f.t.Helper()
	var response struct {
		BatchItemFailures []struct{ ItemIdentifier string }
	}
	must(f.t, json.Unmarshal([]byte(a.body), &response))
	got := []string{a.kind}
	for _, failure := range response.BatchItemFailures {
		got = append(got, failure.ItemIdentifier)
	}
	same(f.t, "the answer", append([]string{"response"}, ids...), got)
}

func (f *function) hasOrders(ids string) {
	f.t.Helper()
	same(f.t, "orders", ids, strings.Join(testrig.Query(f.t, f.database, "select order_id from orders order by 1"), " "))
}

func TestLambdaReportsOnlyTheMessagesThatFailed(t *testing.T) {
	f := newFunction(t)
	f.bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/down.csv") {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(w, r)
	})
	down := f.upload("down.csv", 2, "1")
	f.redelivers(f.invoke(longEnough, queued(f.upload("a.csv", 1, "1"), down, f.upload("rejected.csv", 3, "x"), "no JSON", f.upload("b.csv", 4, "1"))), "m2", "m4")
	f.hasOrders("1 4")
	same(t, "rejected", []string{"rejected.csv"}, testrig.Query(t, f.database, "select path from orderly.manifest where status = 'rejected'"))
	same(t, "the answer to a direct event", "error", f.invoke(longEnough, down).kind)

	f.bucket.Intercept(nil)
	f.redelivers(f.invoke(longEnough, queued(down)))
	f.hasOrders("1 2 4")
}

func TestLambdaTakesEachKindOfEventOnTheSameConnections(t *testing.T) {
	f := newFunction(t)
	f.upload("swept.csv", 1, "1")
	testrig.Mentions(t, f.invoke(longEnough, `{"source": "aws.events", "detail-type": "Scheduled Event", "detail": {}}`).body, `"files_loaded":1`)
	f.hasOrders("1")
	const sessions = `select pid from pg_stat_activity where datname = current_database() and application_name like 'orderly%'`
	cold := testrig.Query(t, f.database, sessions)

	f.upload("bridged.csv", 2, "1")
	for _, event := range []string{
		fmt.Sprintf(`{"source": "aws.s3", "detail-type": "Object Created", "detail": {"bucket": {"name": %q}, "object": {"key": "orders/bridged.csv"}}}`, f.bucket.Name),
		f.upload("direct.csv", 3, "1"),
		fmt.Sprintf(`{"Records": [{"EventSource": "aws:sns", "Sns": {"Message": %q}}]}`, f.upload("told.csv", 4, "1")),
	} {
		testrig.Mentions(t, f.invoke(longEnough, event).body, `"files_loaded":1`)
	}
	f.hasOrders("1 2 3 4")
	same(t, "triggers", []string{"sweep", "event", "event", "event"}, testrig.Query(t, f.database, "select trigger from orderly.runs order by id"))
	warm := testrig.Query(t, f.database, sessions+" and pid in ("+strings.Join(cold, ",")+")")
	same(t, "connections that are still open", len(cold), len(warm))
}

func TestLambdaRollsBackBeforeItsDeadline(t *testing.T) {
	f := newFunction(t)
	f.redelivers(f.invoke(longEnough, queued(f.upload("a.csv", 1, "1"))))

	// A load writes the manifest last, when the table has its rows.
	blocker, err := pgx.Connect(t.Context(), f.database)
	must(t, err)
	_, err = blocker.Exec(t.Context(), "begin; lock orderly.manifest in share mode")
	must(t, err)
	batch := queued(f.upload("b.csv", 2, "1"), f.upload("c.csv", 3, "1"))
	f.redelivers(f.invoke(4*time.Second, batch), "m1", "m2")
	must(t, blocker.Close(t.Context()))
	same(t, "runs", []string{"success", "interrupted"}, testrig.Query(t, f.database, "select status from orderly.runs order by id"))
	f.hasOrders("1")

	f.redelivers(f.invoke(longEnough, batch))
	f.hasOrders("1 2 3")
}
