package serve_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// limit has the replicas keep to so many connections.
func (w *world) limit(connections int) {
	address, err := url.Parse(w.database)
	must(w.t, err)
	query := address.Query()
	query.Set("pool_max_conns", strconv.Itoa(connections))
	address.RawQuery = query.Encode()
	w.pooler = address.String()
}

// addTables adds tables t0, t1 and so on, with the same files as orders.
func (w *world) addTables(n int) {
	for i := range n {
		w.tables += fmt.Sprintf("t%d: {source: %q, day: day, columns: {id: bigint, day: date}, on_new_column: ignore}\n  ", i, w.bucket.URL("in/"))
	}
}

func TestManyTablesLoadWithinTheLimitOnConnections(t *testing.T) {
	for name, c := range map[string]struct{ tables, set, most int }{"ten": {50, 10, 10}, "least": {4, 6, 6}, "default": {12, 0, 20}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if c.set > 0 {
				w.limit(c.set)
			}
			w.addTables(c.tables - 1)
			w.put("a.csv", order(1))
			r := w.start()
			w.put("b.csv", order(2))
			r.post(w.event("ObjectCreated:Put", "b.csv"))

			done := eventually(func() bool {
				if status, answer := r.get("/readyz"); status != http.StatusOK {
					t.Fatalf("/readyz: %d %s", status, answer)
				}
				r.awaitMetrics("orderly_database_up 1")
				w.want(fmt.Sprintf(`select greatest(count(*), %d) from pg_stat_activity
					where datname = current_database() and application_name = 'orderly'`, c.most), strconv.Itoa(c.most))
				return w.query(`select count(*) from orderly.runs where status = 'success' and trigger in ('start', 'event')`)[0] == strconv.Itoa(2*c.tables)
			})
			if !done {
				t.Fatal("the tables never finished")
			}
			w.awaitModel()
			for i := range c.tables - 1 {
				w.want(fmt.Sprintf(`select id, day from t%d order by id`, i), "1|2026-03-01", "2|2026-03-01")
			}
		})
	}
}

func TestJobThatWaitsForAConnectionIsNotTakenForDead(t *testing.T) {
	w := newWorld(t)
	w.limit(6)
	r := w.start()
	reached, release := w.stall("a.csv")
	defer release()
	w.put("a.csv", order(1))
	r.post(w.event("ObjectCreated:Put", "a.csv"))
	<-reached
	w.put("b.csv", order(2))
	r.post(w.event("ObjectCreated:Put", "b.csv"))
	w.await(`select attempt, attempted_at > created_at + interval '7 seconds' from orderly.river_job where args -> 'paths' ? 'b.csv'`, "1|t")
	release()
	w.awaitModel()
	if strings.Contains(r.log.String(), "requeued") {
		t.Error("a live job was requeued")
	}
}

func TestTooFewConnectionsAreRefused(t *testing.T) {
	w := newWorld(t)
	w.put("a.csv", order(1))
	w.limit(5)
	wantIn(t, w.run(2, "serve"), "pool_max_conns", "at least 6")
	w.run(0, "sync")
	w.want(model.RowsQuery, w.files.Rows(model.One)...)
	w.limit(2)
	wantIn(t, w.run(2, "sync"), "pool_max_conns", "at least 3")
	w.run(0, "status")
}
