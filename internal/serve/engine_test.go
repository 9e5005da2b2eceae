package serve_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

const (
	created = "ObjectCreated:Put"
	removed = "ObjectRemoved:Delete"
)

func TestLateDeleteEventRemovesNothing(t *testing.T) {
	w := newWorld(t)
	w.table = "on_delete: remove"
	w.put("back.csv", order(1))
	w.put("gone.csv", order(2))
	r := w.start()
	w.bucket.Delete("in/gone.csv")
	r.post(w.event(removed, "back.csv", "gone.csv"))
	w.awaitIdle()
	w.want(`select path, status from orderly.manifest order by 1`, "back.csv|loaded", "gone.csv|missing")
	w.awaitModel()
}

func TestEventForANameThatTheDatabaseCannotHoldAffectsOnlyItself(t *testing.T) {
	w := newWorld(t)
	w.database = testrig.Latin1Database(t)
	r := w.start()
	w.bucket.Put("in/注文.csv", model.CSV([]model.Row{order(1)}))
	w.put("é.csv", order(2))
	r.post(w.event(created, "注文.csv", "é.csv", strings.Repeat("x", 3000)+".csv"))
	w.awaitModel()
	w.await(`select status, warnings::text like '%??.csv%rename%' from orderly.runs where trigger = 'sweep'`, "attention|t")
	w.awaitIdle()
	w.want(`select status from orderly.runs where trigger = 'event'`, "success")
}

func TestEventDuringItsFilesLoadIsNotLost(t *testing.T) {
	w := newWorld(t)
	r := w.start()
	reached, release := w.stall("busy.csv")
	w.put("busy.csv", order(1))
	r.post(w.event(created, "busy.csv"))
	<-reached
	w.put("busy.csv", order(2))
	r.post(w.event(created, "busy.csv"))
	release()
	w.awaitIdle()
	w.want(model.RowsQuery, w.files.Rows(model.One)...)
}

func TestEventsThatWaitShareARun(t *testing.T) {
	const files = 10
	for name, padding := range map[string]int{"a few are looked up": 0, "a burst is listed": 50} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			r := w.start()
			var lookups atomic.Int64
			w.bucket.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.Method == http.MethodHead {
					lookups.Add(1)
				}
				next.ServeHTTP(out, r)
			})
			var events []string
			for i := range files {
				paths := []string{fmt.Sprintf("%d.csv", i)}
				w.put(paths[0], order(i))
				for j := range padding {
					paths = append(paths, fmt.Sprintf("absent-%d-%d.csv", i, j))
				}
				events = append(events, w.event(created, paths...))
			}
			// Jobs are held back until all are queued, and then fall due at once.
			w.query(`create function later() returns trigger language plpgsql as
				'begin new.scheduled_at = now() + interval ''1 day''; return new; end';
				create trigger later before insert on orderly.river_job for each row execute function later()`)
			for _, event := range events {
				r.post(event)
			}
			r.awaitMetrics(fmt.Sprintf(`orderly_queue_depth{table="orders"} %d`, files*(1+padding)))
			w.query(`update orderly.river_job set scheduled_at = now() where args ? 'paths'`)

			w.awaitIdle()
			w.awaitModel()
			w.want(`select count(*) <= 2, sum(files_loaded) from orderly.runs where trigger = 'event'`, fmt.Sprint("t|", files))
			if n := int(lookups.Load()); (n < files*(1+padding)) != (padding > 0) {
				t.Errorf("%d files were looked up", n)
			}
		})
	}
}

func TestFailingFilesAndTablesHoldUpNoOther(t *testing.T) {
	w := newWorld(t)
	w.tables = "broken: {source: s3://no-such-bucket/, columns: {day: date}, day: day}"
	r := w.start()
	var mended atomic.Bool
	w.bucket.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/denied.csv"):
			out.WriteHeader(http.StatusForbidden)
		case strings.HasSuffix(r.URL.Path, "/flaky.csv") && !mended.Load():
			out.WriteHeader(http.StatusServiceUnavailable)
		default:
			next.ServeHTTP(out, r)
		}
	})
	w.bucket.Put("in/empty.csv", nil)
	w.bucket.Put("in/flaky.csv", model.CSV([]model.Row{order(3)}))
	w.put("a.csv", order(1))
	r.post(w.event(created, "empty.csv", "flaky.csv", "denied.csv", "a.csv"))
	w.awaitModel()
	w.await(`select count(*) > 6 from orderly.runs where table_name = 'orders' and status = 'failed'`, "t") // beyond retry.attempts
	w.put("b.csv", order(2))
	r.post(w.event(created, "b.csv"))
	w.awaitModel()

	mended.Store(true)
	w.files["flaky.csv"] = []model.Row{order(3)}
	w.awaitModel()
	w.awaitIdle() // the denied file is not tried for ever
	w.want(`select path from orderly.manifest where status = 'rejected'`, "empty.csv")
	w.want(`select status from orderly.runs where table_name = 'broken' and trigger = 'start'`, "failed")
}

func TestClearedEntriesAndRepairsLoadWithoutAListing(t *testing.T) {
	w := newWorld(t)
	bad := order(2)
	bad.Amount = -20
	w.put("a.csv", order(1))
	w.put("b.csv", bad)
	w.start()
	w.bucket.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("list-type") {
			t.Error("the source was listed")
		}
		next.ServeHTTP(out, r)
	})
	for range 2 {
		w.query(`delete from orderly.manifest where path = 'a.csv'`)
		w.await(`select status from orderly.manifest where path = 'a.csv'`, "loaded")
	}
	w.query(`update orderly.dead_letters set fix = '{"amount": "20"}'`)
	w.files["b.csv"] = []model.Row{order(2)}
	w.awaitModel()
	w.want(`select sum(files_loaded) from orderly.runs where trigger = 'repair'`, "3")

	// A file that is gone is settled too, rather than looked for again and again.
	w.bucket.Delete("in/a.csv")
	w.query(`delete from orderly.manifest where path = 'a.csv'`)
	w.await(`select status from orderly.manifest where path = 'a.csv'`, "missing")
}

func TestScheduledSweepHappensOnceAmongReplicas(t *testing.T) {
	w := newWorld(t)
	w.table = `sweep: "@every 3s"`
	w.start()
	w.start()
	w.put("a.csv", order(1))
	w.awaitModel()
	w.await(`select count(*) >= 3 from orderly.runs where trigger = 'sweep'`, "t")
	w.want(`select count(*) = count(distinct args) from orderly.river_job`, "t")
	w.want(`select (select count(*) from orderly.runs where trigger = 'sweep') <= (select count(*) from orderly.river_job where attempt > 0)`, "t")
}

func TestExtractComesBeforeASweepAndCannotStopIt(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"live", "absent"} {
		w.tables += fmt.Sprintf("from_%s: {source: %q, extract: {database: %q, table: %[1]s},"+
			" columns: {id: bigint, day: date, at: timestamptz}, day: day, key: id, version: at}\n  ", name, w.bucket.URL(name), w.database)
	}
	w.query(`create table live as select 7::bigint id, date '2026-03-01' as day, now() at`)
	w.bucket.Put("absent/a.csv", []byte("id,day,at\n8,2026-03-01,2026-03-01T00:00:00Z\n"))
	r := w.start()
	r.awaitLog(`msg="extract failed" table=from_absent`)
	r.awaitLog(`table=from_absent trigger=start`)
	r.awaitLog(`table=from_live trigger=start`)
	w.want(`select id from from_live union select id from from_absent order by 1`, "7", "8")
}

func TestReplicaWithReplacedSettingsStepsAside(t *testing.T) {
	w := newWorld(t)
	old := w.start()
	w.table = "read: {nulls: [none]}"
	w.start()
	// Either replica may take an event, so they are sent until the old one has.
	eventually(func() bool {
		path := fmt.Sprintf("%d.csv", len(w.files))
		w.put(path, order(len(w.files)))
		old.post(w.event(created, path))
		status, _ := old.get("/readyz")
		return status == http.StatusServiceUnavailable
	})
	old.awaitMetrics(`orderly_table_halted{table="orders"} 1`)

	w.put("last.csv", order(1000))
	old.post(w.event(created, "last.csv"))
	w.awaitIdle()
	w.awaitModel()
	w.want(`select count(*) between 1 and 2 from orderly.runs where status = 'failed'`, "t")
	old.awaitPage("1 table needs attention", "halted", "newer settings", "Restart orderly serve with the current configuration")
}
