package serve_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

const (
	loadedFirst   = "loaded orders [] [2026-03-01]"
	rejectedFile  = "problem orders [rejected] []"
	hasRecovered  = "recovered orders [] []"
	messagesQuery = `select count(*) from orderly.river_job where kind = 'orderly_message'`
)

func orderOn(day string, id int) model.Row {
	row := order(id)
	row.Day = day
	return row
}

func (w *world) denyListings() {
	w.bucket.Intercept(func(out http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(out, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
	})
}

func TestCommandsTellEachReceiverOnceOfWhatItAskedFor(t *testing.T) {
	const secret = "whsec_c2VjcmV0IG9mIHRoZSB0ZXN0cw=="
	w := newWorld(t)
	w.put("old.csv", orderOn("2026-02-01", 9))
	w.run(0, "sync")
	chat, builds := newReceiver(t), newReceiver(t)
	w.top = fmt.Sprintf("notify:\n- {url: %q}\n- {url: %q, events: [loaded], secret: %q}", chat.url, builds.url, secret)

	w.put("a.csv", order(1), orderOn("2026-03-04", 2))
	w.bucket.Put("in/<!channel>.csv", nil)
	w.run(3, "sync", "--dry-run")
	chat.want()
	w.run(3, "sync")
	w.put("again.csv", order(1)) // changes no row
	w.run(3, "sync")
	w.denyListings()
	w.run(1, "sync")
	w.bucket.Intercept(nil)
	w.run(3, "sync") // it has lost a reason, but not all
	w.bucket.Delete("in/<!channel>.csv")
	w.bucket.Delete("in/old.csv")
	w.run(0, "sync")
	w.run(0, "purge", "old.csv")

	told := chat.want(rejectedFile, "problem orders [rejected failing] []", hasRecovered)
	if got, want := string(told[0].body), `{"type":"problem","table":"orders","text":"Table orders needs attention: 1 file is rejected.","reasons":["rejected"],"days":[]}`; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	verifier, err := standardwebhooks.NewWebhook(secret)
	must(t, err)
	for _, load := range builds.want("loaded orders [rejected] [2026-03-01 2026-03-04]", "loaded orders [] [2026-02-01]") {
		must(t, verifier.Verify(load.body, load.header))
	}
	if verifier.Verify(told[0].body, told[0].header) == nil {
		t.Error("a receiver without a secret got a signature")
	}
}

func TestReceiverThatFailsFailsNoLoadAndMissesNothing(t *testing.T) {
	elsewhere := newReceiver(t)
	for says, answer := range map[string]http.HandlerFunc{
		"answered 503":              unavailable,
		"did not answer within 10s": never,
		"redirects are not followed": func(out http.ResponseWriter, in *http.Request) {
			http.Redirect(out, in, elsewhere.url, http.StatusTemporaryRedirect)
		},
		"ended without an answer": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		t.Run(says, func(t *testing.T) {
			w := newWorld(t)
			failing, healthy := newReceiver(t), newReceiver(t)
			w.top = fmt.Sprintf("notify: [{url: %q, events: [loaded, problem, recovered]}, {url: %q, events: loaded}]", failing.url, healthy.url)
			failing.answers(answer)
			w.put("a.csv", order(1))
			output := w.run(0, "sync")
			wantIn(t, output, "stays queued", "orderly.yaml: line ", says)
			wantNone(t, output, hookPath, "127.0.0.1")
			healthy.want(loadedFirst)

			failing.answers(unavailable)
			w.bucket.Put("in/empty.csv", nil)
			w.run(3, "sync")
			failing.answers(nil)
			w.bucket.Delete("in/empty.csv")
			w.run(0, "sync")
			taken := failing.want(loadedFirst, rejectedFile, hasRecovered)
			tries, _ := failing.seen()
			if id := taken[0].header.Get("webhook-id"); id != tries[0].header.Get("webhook-id") || id == taken[1].header.Get("webhook-id") {
				t.Error("a message must keep its id, and share it with no other")
			}
			healthy.want(loadedFirst)
			elsewhere.want()
		})
	}
}

func TestReceiverThatIsDownIsNamedByItsLineAndItsURLIsKeptNowhere(t *testing.T) {
	w := newWorld(t)
	address := testrig.FreeAddress(t)
	w.top = fmt.Sprintf("notify: {url: 'http://%s%s', events: loaded}", address, hookPath)
	w.put("a.csv", order(1))
	output := w.run(0, "sync", "--verbose")
	wantIn(t, output, "cannot be reached: connection refused")
	w.want(messagesQuery, "1")
	dump, err := exec.CommandContext(t.Context(), testrig.RequireProgram(t, "pg_dump"), w.database).Output()
	must(t, err)
	wantNone(t, output+string(dump), hookPath, address)
}

func TestKillBetweenCommitAndSendLosesNoMessage(t *testing.T) {
	syncing := func(w *world) *replica {
		victim := &replica{t: w.t, cmd: exec.Command(testrig.Binary(w.t), "sync", "-c", w.config())}
		victim.launch()
		return victim
	}
	t.Run("before it is queued", func(t *testing.T) {
		w := newWorld(t)
		r := w.notify()
		w.run(0, "sync")
		w.query(`create function stall() returns trigger language plpgsql as 'begin perform pg_sleep(600); return new; end';
			create trigger stall before insert on orderly.river_job for each row execute function stall()`)
		w.put("a.csv", order(1))
		victim := syncing(w)
		const stalled = ` from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'`
		w.await(`select count(*)`+stalled, "1")
		victim.kill()
		w.query(`select pg_terminate_backend(pid, 60000)` + stalled + `; drop function stall cascade`)
		w.want(model.RowsQuery, w.files.Rows(model.One)...)
		r.want()
		w.run(0, "sync")
		r.want(loadedFirst)
	})
	t.Run("while it is sent", func(t *testing.T) {
		w := newWorld(t)
		r := w.notify()
		r.answers(never)
		w.put("a.csv", order(1))
		victim := syncing(w)
		r.awaitTries(1)
		victim.kill()
		r.answers(nil)
		w.start()
		r.await(loadedFirst)
		w.await(messagesQuery, "0")
		r.want(loadedFirst)
	})
}

func TestTwoReplicasSendEachMessageOnceAndInOrder(t *testing.T) {
	w := newWorld(t)
	r := w.notify()
	r.answers(unavailable)
	replicas := []*replica{w.spawn(), w.start()}
	replicas[0].started()
	var want []string
	for i := range 6 {
		day, path := fmt.Sprintf("2026-03-0%d", i+1), fmt.Sprintf("%d.csv", i)
		w.put(path, orderOn(day, i))
		replicas[0].post(w.event(created, path))
		replicas[1].post(w.event(created, path))
		w.awaitIdle()
		want = append(want, fmt.Sprintf("loaded orders [] [%s]", day))
	}
	r.awaitTries(3)
	w.query(`update orderly.river_job set created_at = now() - interval '1 hour' where kind = 'orderly_message'`)
	replicas[1].awaitPage("6 messages have not been taken")
	replicas[1].awaitMetrics(`orderly_messages_unsent{table="orders"} 6`)

	r.answers(nil)
	w.await(messagesQuery, "0")
	r.want(want...)
	replicas[1].awaitPage("All is well")
}

func TestServeTellsOfAnExportThatHasStoppedWithoutAnyRun(t *testing.T) {
	w := newWorld(t)
	r := newReceiver(t)
	w.table, w.top = "files_due: 26h", fmt.Sprintf("notify: {url: %q}", r.url)
	w.put("a.csv", order(1))
	first := w.start()
	w.start()
	w.query(`update orderly.last_files set loaded_at = now() - interval '75 hours'`)
	const overdue = "problem orders [overdue] []"
	wantIn(t, r.await(overdue)[0].Text, "no new or changed file has loaded for 3d 3h")
	first.awaitMetrics(`orderly_table_problem{reason="overdue",table="orders"} 1`)

	w.put("b.csv", order(2))
	first.post(w.event(created, "b.csv"))
	r.await(overdue, hasRecovered)
	w.await(messagesQuery, "0")
	r.want(overdue, hasRecovered)
}

func TestSlowReceiversHoldUpNoLoadOfServe(t *testing.T) {
	w := newWorld(t)
	slow := []*receiver{newReceiver(t), newReceiver(t), newReceiver(t)}
	w.limit(6)
	w.top = "notify:"
	for _, r := range slow {
		r.answers(never)
		w.top += fmt.Sprintf("\n- {url: %q, events: loaded}", r.url)
	}
	w.put("a.csv", order(1))
	replica := w.spawn().started()
	replica.awaitLog("stays queued")
	w.put("b.csv", order(2))
	replica.post(w.event(created, "b.csv"))
	w.awaitModel()
	w.await(messagesQuery, "6")
}
