package serve_test

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

var (
	notShown = regexp.MustCompile(`(?s)<(style|svg).*?</(style|svg)>|</?(code|a)\b[^>]*>`)
	tag      = regexp.MustCompile(`<[^>]*>`)
)

// awaitPage returns the page's text, without what needs a hover, once it has all the parts.
func (r *replica) awaitPage(parts ...string) (text string) {
	r.t.Helper()
	complete := eventually(func() bool {
		_, page := r.get("/")
		text = html.UnescapeString(strings.Join(strings.Fields(tag.ReplaceAllString(notShown.ReplaceAllString(page, ""), " ")), " "))
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
	})
	if wantIn(r.t, text, parts...); !complete {
		r.t.FailNow()
	}
	return text
}

// awaitStory has the page and `status` say the same.
func (w *world) awaitStory(r *replica, exit int, parts ...string) (both string) {
	w.t.Helper()
	page := r.awaitPage(parts...)
	terminal := strings.ReplaceAll(w.run(exit, "status"), "`", "")
	wantIn(w.t, terminal, parts...)
	return page + terminal
}

func TestPageKeepsTheLastFileAndLoadInViewWhileEmptySweepsPass(t *testing.T) {
	w := newWorld(t)
	r := w.start()
	r.awaitPage("Last new file never")
	w.put("a.csv", order(1), order(2))
	r.post(w.event(created, "a.csv"))
	w.awaitModel()
	w.query(`update orderly.last_files set loaded_at = now() - interval '75 hours'`)
	for range 9 {
		w.run(0, "sync")
	}
	w.awaitStory(r, 0, "3d 3h ago", "files_due is not set", "by event: 1 file, 2 rows read, 2 inserted, 0 deleted", "a.csv")
}

func TestPageNamesTheUnhealthyTableFirstWithItsErrorAndRemedy(t *testing.T) {
	w := newWorld(t)
	w.tables = fmt.Sprintf("refunds: {source: %q, day: day, columns: {day: date}}", t.TempDir()+"/absent")
	r := w.start()
	text := w.awaitStory(r, 3, "its latest run failed", "/absent", "Mend the cause")
	wantIn(t, text, "1 table needs attention: refunds")
	wantNone(t, text, "All is well")
	_, page := r.get("/")
	wantIn(t, page, `<a href="#refunds">refunds</a>`, "<code>orderly sync</code>")
	wantNone(t, page, "`")
	if strings.Index(page, `<section id="refunds">`) > strings.Index(page, `<section id="orders">`) {
		t.Error("the healthy table comes first")
	}
}

func TestPageGivesEachBadRowUntilItIsRepaired(t *testing.T) {
	w := newWorld(t)
	content := "id,day,version,amount,status\n1,2026-03-01,one,ten,paid\n"
	for id := 2; id <= 30; id++ {
		content += fmt.Sprintf("%d,2026-03-01,1,%d,paid\n", id, id-8)
	}
	w.bucket.Put("in/it's.csv", []byte(content))
	r := w.start()
	text := w.awaitStory(r, 0, "Loaded without 7 bad rows", `"one"`, `"ten"`, "ine 6: fails check amount_ok", "are 5 of 7")
	wantNone(t, text, "ine 7:")
	query := regexp.MustCompile(`select line, .*? order by line`).FindString(text)
	w.want(`select count(*), max(line) from (`+query+`) q`, "7|8")

	w.query(`update orderly.dead_letters set fix = '{"amount": "5"}' where line > 2`)
	w.query(`update orderly.dead_letters set fix = '{"version": "1", "amount": "-1"}' where line = 2`)
	wantNone(t, w.awaitStory(r, 0, "Loaded without 1 bad row.", "ine 2: fails check amount_ok"), "ine 3:")

	w.query(`update orderly.dead_letters set fix = '{"version": "1", "amount": "1"}' where line = 2`)
	wantNone(t, r.awaitPage("Rows 30 ", "Dead letters 0 "), "need attention")
	wantIn(t, w.run(0, "status", "--json"), `"dead_letters":{},"rows_bad":0`, `"problems":[]`)

	w.query(`update orderly.dead_letters set fix = null where line = 8`)
	w.awaitStory(r, 0, "Loaded without 1 bad row.", "ine 8:")
}

func TestPageListsTheNewestProblemFilesAndCountsTheRest(t *testing.T) {
	w := newWorld(t)
	for i := range 22 {
		w.bucket.Put(fmt.Sprintf("in/m%02d.csv", i), nil)
	}
	r := w.start()
	w.bucket.Put("in/a-newest.csv", nil)
	r.post(w.event(created, "a-newest.csv"))
	text := w.awaitStory(r, 3, "23 files are rejected", "a-newest.csv", "m21.csv", "m03.csv", "nd 3 more")
	wantNone(t, text, "m02.csv")
	w.want(`select count(*) from (`+regexp.MustCompile(`select path, .*? unresolved\)\)`).FindString(text)+`) q`, "23")
}

func TestPageNamesMissingTinyAndMistypedDays(t *testing.T) {
	w := newWorld(t)
	ago := func(days int) string { return time.Now().UTC().AddDate(0, 0, -days).Format(time.DateOnly) }
	missing, tiny, mistyped := ago(4), ago(6), ago(365)
	rows := []model.Row{orderOn(tiny, 1), orderOn(mistyped, 2)}
	for _, days := range []int{0, 1, 2, 3, 5, 7, 8} {
		for range 20 {
			rows = append(rows, orderOn(ago(days), len(rows)+1))
		}
	}
	w.put("a.csv", rows...)
	r := w.start()
	text := w.awaitStory(r, 0, missing+": no rows", tiny+": only 1 row, where about 20 are usual", mistyped+" (1 row)")
	wantIn(t, text, "1 day without rows")
	_, page := r.get("/")
	wantIn(t, page, `class="small"><title>`+tiny, `class="gap"><title>`+missing)
}

func TestPageShowsHoldsAndDeliveriesThatWait(t *testing.T) {
	w := newWorld(t)
	w.table = "delivery: {marker: _SUCCESS}"
	var rows []model.Row
	for id := range 30 {
		rows = append(rows, order(id))
	}
	w.put("march/0.csv", rows...)
	w.bucket.Put("in/march/_SUCCESS", nil)
	r := w.start()
	w.put("march/0.csv", order(1))
	w.bucket.Put("in/march/_SUCCESS", nil)
	w.put("april/0.csv", order(40))
	r.post(w.event(created, "march/_SUCCESS", "april/0.csv"))
	w.awaitStory(r, 3, "1 export is held", "orderly accept march", "29 of the 30 orders out of the delivery", "april", "there is no _SUCCESS")
	wantIn(t, w.run(3, "status", "--strict", "--json"), `"reasons":["held"]`, `"held":[{"name":"march"`)

	w.run(0, "sync", "--allow-mass-delete")
	wantNone(t, r.awaitPage("1 table is waiting for a delivery", "Incomplete deliveries"), "All is well")
	w.query(`update orderly.deliveries set since = now() - interval '25 hours' where reason is not null`)
	w.awaitStory(r, 0, "a delivery has been incomplete for 25h")
	wantIn(t, w.run(3, "status", "--strict", "--json"), `"reasons":["waiting"]`)
}

func TestPageShowsABucketAndSourcesOfEventsThatCannotBeReached(t *testing.T) {
	testrig.RequireMinIO(t)
	w := newWorld(t)
	w.serve = fmt.Sprintf(", minio_listen: true, sqs: 'http://%s/1/orders'", testrig.FreeAddress(t))
	w.bucket.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Get("prefix") != "in/" || r.URL.Query().Has("events") { // sweeps go on succeeding
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(out, r)
	})
	r := w.start()
	const bucket, stream, queue = "its bucket cannot be reached", "MinIO's stream of events cannot be reached", "the SQS queue cannot be reached"
	r.awaitPage("1 table needs attention", bucket, stream, queue, "connection refused")

	w.bucket.Intercept(nil)
	w.put("a.csv", order(1))
	var text string
	eventually(func() bool {
		text = r.awaitPage(queue)
		return !strings.Contains(text, bucket) && !strings.Contains(text, stream)
	})
	wantNone(t, text, bucket, stream)
}

func TestPageSaysThatTheDatabaseIsDownOrFrozenAndRecovers(t *testing.T) {
	w := newWorld(t)
	v := w.newValve()
	r := w.start()
	down := func(says string) {
		t.Helper()
		status, page := r.get("/")
		if wantIn(t, page, "The database is down", says, `<meta http-equiv="refresh" content="5; url=./">`); status != http.StatusServiceUnavailable {
			t.Errorf("answered %d", status)
		}
	}
	v.set(true)
	down("")
	v.set(false)
	r.awaitPage("All is well")

	v.flow.Lock()
	down("it did not answer within 5s")
	v.flow.Unlock()
	r.awaitPage("All is well")
}
