package serve_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

func TestPageWithoutATokenAnswersOnlyAsLocalhost(t *testing.T) {
	w := newWorld(t)
	w.tokenless = true
	r := w.start()
	for host, want := range map[string]int{
		"localhost:8080": http.StatusOK, "127.0.0.1": http.StatusOK, "[::1]:80": http.StatusOK,
		"rebound.example:8080": http.StatusForbidden, "localhost.example": http.StatusForbidden, "10.0.0.1": http.StatusForbidden,
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, r.url+"/", nil)
		must(t, err)
		request.Host = host
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		must(t, response.Body.Close())
		if response.StatusCode != want {
			t.Errorf("as %s: got %d, want %d", host, response.StatusCode, want)
		}
	}
}

func TestFileThatCouldNotBeReadIsAProblemUntilItLoads(t *testing.T) {
	w := newWorld(t)
	w.put("a.csv", order(1))
	w.put("b.csv", order(2))
	deny := func(part string) {
		w.bucket.Intercept(func(out http.ResponseWriter, in *http.Request, next http.Handler) {
			if strings.Contains(in.URL.String(), part) {
				http.Error(out, "no", http.StatusForbidden)
				return
			}
			next.ServeHTTP(out, in)
		})
	}
	deny("/a.csv")
	w.run(1, "sync", "a.csv")
	w.run(0, "sync", "b.csv")
	wantIn(t, w.run(3, "status", "--strict"), "1 file could not be read", "a.csv")
	w.bucket.Intercept(nil)
	w.run(0, "sync", "a.csv")
	w.run(0, "status", "--strict")

	deny("list-type=2")
	w.run(1, "sync")
	w.run(0, "sync", "b.csv")
	wantIn(t, w.run(3, "status", "--strict"), "could not list the source")
	w.bucket.Intercept(nil)
	w.run(0, "sync")
	w.run(0, "status", "--strict")
}

func TestRejectedFileThatExpiresIsAProblemUntilItIsReplacedOrPurged(t *testing.T) {
	w := newWorld(t)
	for _, path := range []string{"a.csv", "b.csv", "c.csv"} {
		w.bucket.Put("in/"+path, []byte("not,a\nheader,"+path+"\n"))
	}
	wantIn(t, w.run(3, "sync")+w.run(3, "status"), "under the same name")
	w.table = "exclude: c.csv"
	w.bucket.Delete("in/a.csv")
	w.bucket.Delete("in/b.csv")
	wantIn(t, w.run(0, "sync"), "a.csv, b.csv: left the source while rejected")
	wantIn(t, w.run(3, "status"), "2 rejected files have left the source", "orderly purge b.csv")
	w.put("a.csv", order(1))
	w.run(0, "sync")
	wantIn(t, w.run(3, "status"), "1 rejected file has left")
	w.run(0, "purge", "b.csv")
	w.run(0, "status", "--strict")
}

func TestWriteByHandIsAProblemAtOnce(t *testing.T) {
	w := newWorld(t)
	w.put("a.csv", order(1), order(2))
	r := w.start()
	w.awaitModel()
	w.query(`delete from orders where id = 1`)
	w.awaitStory(r, 3, "changed by hand after the last run")
	w.run(3, "sync")
	w.awaitStory(r, 3, "differs in 1 row from what orderly wrote", "orderly verify --rewrite")
	r.awaitMetrics(`orderly_table_problem{reason="edited",table="orders"} 1`)
	w.run(0, "verify", "--rewrite")
	w.run(0, "status", "--strict")
}

func TestLastDayIsSummedUpAndRunsThatDidNothingGiveWay(t *testing.T) {
	w := newWorld(t)
	for id := range 3 {
		path := fmt.Sprint(id, ".csv")
		w.put(path, order(10+id), order(20+id))
		w.run(0, "sync", path)
	}
	w.run(0, "reingest", "--all")
	for range 9 {
		w.run(0, "sync")
	}
	w.query(`update orderly.arrivals set loaded_at = now() - interval '25 hours' where loaded_at = (select min(loaded_at) from orderly.arrivals)`)
	wantIn(t, w.run(0, "status"), "last 24 hours 2 files, 4 rows")
	report := w.run(0, "status", "--json")
	if loads := strings.Count(report, `"files_loaded":1,`); loads != 3 {
		t.Errorf("%d of the loads are among the runs: %s", loads, report)
	}
}

func TestRhythmIsLearntAndACorrectionIsNoNewExport(t *testing.T) {
	w := newWorld(t)
	export := func(days int, amount int) {
		day := time.Now().AddDate(0, 0, days-30).Format(time.DateOnly)
		w.put(day+".csv", model.Row{ID: int64(days), Day: day, Version: 1, Amount: amount, Status: "paid"})
		w.run(0, "sync")
	}
	pass := func(days int) {
		w.query(fmt.Sprintf(`update orderly.export_days set written = written - interval '%[1]d days';
			update orderly.last_files set loaded_at = loaded_at - interval '%[1]d days'`, days))
	}
	for days := 1; days <= 17; days += 4 {
		export(days, 10)
		pass(4)
	}
	pass(3)
	wantIn(t, w.run(0, "status"), "by its rhythm, one is due within 8d")
	pass(2)
	export(1, 11)
	wantIn(t, w.run(3, "status"), "no export has come for 9d, and the longest gap before was 4d", "last new file 9d")
	w.table = "files_due: never"
	w.run(0, "status")
	w.table = ""
	export(21, 10)
	w.run(0, "status")
}

func TestEachReasonOfAFilesBadRowsIsShownThoughItHasExpired(t *testing.T) {
	w := newWorld(t)
	w.tables = fmt.Sprintf("refunds: {source: %q, day: day, max_bad_rows: 99, columns: {day: date, n: integer}}", w.bucket.URL("refunds/"))
	w.bucket.Put("refunds/a.csv", []byte("day,n\n"+strings.Repeat("2026-03-01,x\n", 7)+"never,1\n2026-03-01,1\n"))
	r := w.start()
	w.awaitStory(r, 0, "column day", "are 5 of 8 (n 7, day 1)")
	w.bucket.Delete("refunds/a.csv")
	w.run(0, "sync")
	const remedy = "delete from orderly.dead_letters where table_name = 'refunds' and path = 'a.csv'"
	w.awaitStory(r, 0, "had loaded without 8 bad rows", "column day", remedy)
	w.query(remedy)
	wantNone(t, w.run(0, "status"), "bad row")
}

func TestReceiverIsLeftAloneAsItAsksAndStatusKnows(t *testing.T) {
	for says, answer := range map[string]http.HandlerFunc{
		"left alone for 1h": func(out http.ResponseWriter, _ *http.Request) {
			out.Header().Set("Retry-After", "3600")
			out.WriteHeader(http.StatusTooManyRequests)
		},
		"left alone for 1h5": func(out http.ResponseWriter, _ *http.Request) {
			out.Header().Set("Retry-After", time.Now().Add(119*time.Minute).UTC().Format(http.TimeFormat))
			out.WriteHeader(http.StatusServiceUnavailable)
		},
		"is sent nothing more": func(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(http.StatusGone) },
	} {
		t.Run(says, func(t *testing.T) {
			w := newWorld(t)
			receiver := w.notify()
			receiver.answers(answer)
			w.put("a.csv", order(1))
			wantIn(t, w.run(0, "sync"), says)
			receiver.answers(nil)
			w.run(0, "sync")
			receiver.want()
			w.run(0, "status")
			wantIn(t, w.run(3, "status", "--strict"), "1 message has not been taken")

			w.query(`update orderly.river_job set scheduled_at = scheduled_at - interval '2 hours'`)
			w.run(0, "sync")
			if says == "is sent nothing more" {
				wantIn(t, w.run(3, "status", "--strict"), "410 Gone")
				receiver.want()
				return
			}
			receiver.want(loadedFirst)
			w.run(0, "status", "--strict")
		})
	}
}

func TestInvalidIndexThatAReindexLeftIsDropped(t *testing.T) {
	w := newWorld(t)
	w.notify()
	w.run(0, "sync")
	w.query(`insert into orderly.river_job (kind, args, queue, max_attempts) values ('x', '{}', 'x', 1), ('x', '{}', 'x', 1)`)
	w.run(1, "query", `create unique index concurrently river_job_kind_ccnew on orderly.river_job (kind)`)
	const invalid = `select count(*) from pg_index where not indisvalid`
	w.want(invalid, "1")
	w.run(0, "sync")
	w.want(invalid, "0")
}
