package serve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

const waitingQuery = `select name from orderly.deliveries where reason is not null order by 1`

func TestPartsWaitForTheEventOfTheirMarker(t *testing.T) {
	for name, marker := range map[string]string{"beside them": "<b>/_SUCCESS", "above them": "_SUCCESS"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.table = "delivery: {marker: _SUCCESS}"
			r := w.start()
			send := func(event string, paths ...string) {
				r.post(w.event(event, paths...))
				w.awaitIdle()
			}
			w.put("<b>/part-0-a.csv", order(1))
			w.put("<b>/part-1-a.csv", order(2))
			send(created, "<b>/part-0-a.csv", "<b>/part-1-a.csv")
			w.want(waitingQuery, "<b>")
			w.want(`select count(*) from orderly.manifest`, "0")
			_, page := r.get("/")
			wantIn(t, page, "1 table is waiting for a delivery", "Incomplete deliveries", ">&lt;b&gt;<", "there is no _SUCCESS")

			w.bucket.Put("in/"+marker, nil)
			send(created, marker)
			first := w.files.Rows(model.One)
			w.want(model.RowsQuery, first...)
			if _, page = r.get("/"); strings.Contains(page, "Incomplete deliveries") {
				t.Error("the page shows a delivery that has loaded")
			}

			gone := []string{marker, "<b>/part-0-a.csv", "<b>/part-1-a.csv"}
			for _, path := range gone {
				w.bucket.Delete("in/" + path)
			}
			clear(w.files)
			send(removed, gone...)
			w.put("<b>/part-0-b.csv", order(3))
			send(created, "<b>/part-0-b.csv")
			w.want(model.RowsQuery, first...)

			w.bucket.Put("in/"+marker, nil)
			send(created, marker)
			w.want(model.RowsQuery, w.files.Rows(model.One)...)
			w.want(waitingQuery)
		})
	}
}

func TestEventOfAListLoadsThePartsThatItNames(t *testing.T) {
	w := newWorld(t)
	w.table = `delivery: {listed_in: "**/manifest"}`
	r := w.start()
	w.put("run/0000_part_00", order(1))
	w.put("run/0001_part_00", order(2))
	w.bucket.Put("in/run/0002_part_00", model.CSV([]model.Row{order(9)}))
	r.post(w.event(created, "run/0000_part_00", "run/0001_part_00", "run/0002_part_00"))
	w.awaitIdle()
	w.want(`select count(*) from orderly.manifest`, "0")

	w.bucket.Put("in/run/manifest", fmt.Appendf(nil, `{"entries": [{"url": %q}, {"url": %q}]}`, w.bucket.URL("in/run/0000_part_00"), w.bucket.URL("in/run/0001_part_00")))
	r.post(w.event(created, "run/manifest"))
	w.awaitModel()
	w.want(`select trigger, files_loaded from orderly.runs where files_loaded > 0`, "event|2")
}

func TestServeLooksAgainWhenAQuietTimeEnds(t *testing.T) {
	w := newWorld(t)
	w.table = "delivery: {quiet: 2s}"
	r := w.start()
	// On a busy machine the event's own run may come after the quiet time, which shows nothing.
	for night := 1; len(w.query(`select id from orderly.runs where trigger = 'quiet' and files_loaded > 0`)) == 0; night++ {
		if night > 5 {
			t.Fatal("no run had the trigger quiet")
		}
		w.put(fmt.Sprintf("%d/0.csv", night), order(2*night))
		w.put(fmt.Sprintf("%d/1.csv", night), order(2*night+1))
		r.post(w.event(created, fmt.Sprintf("%d/0.csv", night))) // the other event is lost
		w.awaitModel()
	}
	w.await(`select trigger, status, files_loaded from orderly.runs where files_loaded > 0 order by id desc limit 1`, "quiet|success|2")
	w.want(waitingQuery)
}
