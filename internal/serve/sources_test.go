package serve_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// channels gives orders the sources shop and web, with these further settings. Each is the
// folder of its name, so a path means the same to the world as to the table.
func (w *world) channels(shop, web string) {
	w.sources = fmt.Sprintf("shop: {source: %q, %s}, web: {source: %q, %s}", w.bucket.URL("in/shop/"), shop, w.bucket.URL("in/web/"), web)
}

// failSource answers each request about one with that status.
func (w *world) failSource(name string, status int) {
	w.bucket.Intercept(func(out http.ResponseWriter, in *http.Request, next http.Handler) {
		isAboutIt := strings.Contains(in.URL.Path+"/"+in.URL.Query().Get("prefix"), "/in/"+name+"/")
		if isAboutIt && in.Method != http.MethodPut {
			http.Error(out, "no", status)
			return
		}
		next.ServeHTTP(out, in)
	})
}

// wantSources compares the name, reasons and files of each, as `status --json` has them.
func (w *world) wantSources(exit int, want string) {
	w.t.Helper()
	var report struct {
		Sources []struct {
			Name    string
			Reasons []string
			Files   struct{ Loaded, Missing, Rejected int }
		}
	}
	must(w.t, json.Unmarshal([]byte(w.run(exit, "status", "--json")), &report))
	if got := fmt.Sprint(report.Sources); got != want {
		w.t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestEachOverdueSourceIsNamedThoughAnotherDelivers(t *testing.T) {
	w := newWorld(t)
	w.channels("files_due: 26h", "files_due: 2h")
	receiver := newReceiver(t)
	w.top = fmt.Sprintf("notify: [{url: %q}]", receiver.url)
	w.put("shop/a.csv", order(1))
	r := w.start()
	w.awaitStory(r, 3, "no file has loaded from source web yet", "files_due is 26h", "files_due is 2h")
	w.wantSources(3, "[{shop [] {1 0 0}} {web [overdue] {0 0 0}}]")
	r.awaitMetrics(`orderly_table_source_problem{reason="overdue",source="web",table="orders"} 1`,
		`orderly_table_source_problem{reason="overdue",source="shop",table="orders"} 0`,
		`orderly_table_source_last_file_timestamp_seconds{source="web",table="orders"} 0`)
	const overdue = "problem orders [overdue] []"
	wantIn(t, string(receiver.await(overdue)[0].body), "from source web", `"sources":["web"]`)

	w.query(`update orderly.last_files set loaded_at = now() - interval '27 hours'`)
	w.run(0, "sync")
	wantIn(t, string(receiver.await(overdue, overdue)[1].body), "from source shop for 27h", `"sources":["shop","web"]`)

	w.put("shop/b.csv", order(2))
	w.put("web/b.csv", order(3))
	r.post(w.event(created, "shop/b.csv", "web/b.csv"))
	w.awaitModel()
	receiver.await(overdue, overdue, hasRecovered)
	w.wantSources(0, "[{shop [] {2 0 0}} {web [] {1 0 0}}]")
}

func TestEachSourceHasItsOwnRhythm(t *testing.T) {
	w := newWorld(t)
	w.channels("", "")
	w.run(0, "sync")
	w.query(`insert into orderly.export_days (table_name, mount, written)
		select 'orders', mount, now() - days * interval '1 day'
		from (values ('shop/', 0), ('web/', 5)) s (mount, last), generate_series(last, 25) days`)
	wantIn(t, w.run(3, "status"), "no export has come from source web for 5d")
	w.wantSources(3, "[{shop [] {0 0 0}} {web [overdue] {0 0 0}}]")
}

func TestWhatIsHeldRejectedOrWaitingIsLaidToItsSource(t *testing.T) {
	w := newWorld(t)
	w.channels("on_delete: remove", "delivery: {marker: _SUCCESS}")
	w.put("shop/a.csv", order(1))
	w.put("web/monday/a.csv", order(2))
	w.run(0, "sync")
	w.bucket.Delete("in/shop/a.csv")
	w.run(3, "sync")
	w.query(`update orderly.deliveries set since = now() - interval '25 hours'`)
	wantIn(t, w.run(3, "status"), "1 file is gone from source shop", w.bucket.URL("in/shop/")+" (shrinks)",
		"incomplete for 25h in source web", "web/monday")
	w.wantSources(3, "[{shop [held] {0 1 0}} {web [waiting] {0 0 0}}]")

	w.put("shop/a.csv", order(1))
	w.bucket.Put("in/shop/empty.csv", nil)
	w.bucket.Put("in/web/monday/_SUCCESS", nil)
	w.run(3, "sync")
	wantIn(t, w.run(3, "status"), "1 file is rejected in source shop")
	w.wantSources(3, "[{shop [rejected] {1 0 1}} {web [] {1 0 0}}]")
}

func TestSourceThatIsDownStopsNoOther(t *testing.T) {
	w := newWorld(t)
	w.channels("", "")
	w.put("shop/a.csv", order(1))
	w.put("web/a.csv", order(2))
	w.failSource("shop", http.StatusServiceUnavailable)
	r := w.start()
	const ids = `select id from orders order by id`
	w.await(ids, "2")
	text := w.awaitStory(r, 3, "could not list source shop")
	wantIn(t, r.awaitPage("the bucket of source shop cannot be reached"), "well web")
	wantNone(t, text, "its latest run failed", "source web")

	w.put("shop/b.csv", order(3))
	w.put("web/b.csv", order(4))
	r.post(w.event(created, "shop/b.csv", "web/b.csv"))
	w.await(ids, "2", "4")
	w.await(`select args -> 'paths' ->> 0 from orderly.river_job where finalized_at is null and args ? 'paths'`, "shop/b.csv")
	w.wantSources(0, "[{shop [failing] {0 0 0}} {web [] {2 0 0}}]")
	if status, answer := r.get("/readyz"); status != http.StatusOK {
		t.Errorf("/readyz: %d %s", status, answer)
	}

	w.bucket.Intercept(nil)
	w.awaitModel()
	w.awaitIdle()
	r.awaitMetrics(`orderly_table_problem{reason="failing",table="orders"} 0`)
}

func TestBurstLeavesTheQueueThoughAnotherSourceIsDown(t *testing.T) {
	w := newWorld(t)
	w.channels("", "")
	r := w.start()
	w.failSource("shop", http.StatusServiceUnavailable)
	paths := make([]string, 200)
	for i := range paths {
		paths[i] = fmt.Sprintf("web/%d.csv", i)
	}
	w.put(paths[0], order(1))
	r.post(w.event(created, paths...))
	w.awaitModel()
	w.awaitIdle()
}

func TestQuietTimeOfOneSourceEndsWithoutAnEvent(t *testing.T) {
	w := newWorld(t)
	w.channels("", "delivery: {quiet: 2s}")
	r := w.start()
	w.put("web/monday/a.csv", order(1))
	r.post(w.event(created, "web/monday/a.csv"))
	w.awaitModel()
}

func TestListenFollowsEachSource(t *testing.T) {
	w := newWorld(t)
	other := w.useOwnMinIO().NewBucket(t)
	w.sources = fmt.Sprintf("shop: {source: %q}, web: {source: %q}, till: {source: %q}", w.bucket.URL("in/"), other.URL(""), t.TempDir())
	w.serve = ", minio_listen: true"
	r := w.spawn().started()
	if !eventually(func() bool {
		w.bucket.Put("in/_nudge", nil)
		other.Put("_nudge", nil)
		return strings.Count(r.log.String(), "listening to MinIO") >= 2
	}) {
		t.Fatal("it does not listen to both buckets")
	}
	r.awaitLog("trigger=catch-up")
	w.put("a.csv", order(1))
	other.Put("a.csv", model.CSV([]model.Row{order(2)}))
	w.await(`select path from orderly.manifest order by path`, "shop/a.csv", "web/a.csv")
	w.await(`select args ->> 'source' from orderly.river_job where args -> 'paths' ?| '{shop/a.csv, web/a.csv}' order by 1`, "shop", "web")
}

func TestStatusIsRightBeforeARunHasBroughtInTheSources(t *testing.T) {
	w := newWorld(t)
	w.table = "files_due: 26h"
	w.put("shop/a.csv", order(1))
	w.bucket.Put("in/web/empty.csv", nil)
	w.run(3, "sync")
	w.sources = fmt.Sprintf("all: {source: %q}", w.bucket.URL("in/"))
	wantIn(t, w.run(3, "status", "--json"), `"reasons":["rejected"]`)
	w.wantSources(3, "[{all [] {0 0 0}}]")
	w.run(3, "sync")
	w.wantSources(3, "[{all [rejected] {1 0 1}}]")
}

func TestStatusReadsASchemaFromBeforeSources(t *testing.T) {
	w := newWorld(t)
	w.table = "files_due: 26h"
	w.put("a.csv", order(1))
	w.run(0, "sync")
	w.query(`alter table orderly.last_files drop column mount; alter table orderly.export_days drop column mount;
		alter table orderly.settings drop column new_headers; update orderly.last_files set loaded_at = now() - interval '27 hours'`)
	wantIn(t, w.run(3, "status"), "no new or changed file has loaded for 27h")
	w.channels("", "")
	w.wantSources(3, "[{shop [overdue] {0 0 0}} {web [overdue] {0 0 0}}]")
}
