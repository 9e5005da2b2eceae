package serve_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"syscall"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

func TestAcknowledgedEventSurvivesAKill(t *testing.T) {
	w := newWorld(t)
	victim := w.spawn().started()
	reached, _ := w.stall("a.csv")
	w.put("a.csv", order(1))
	victim.post(w.event(created, "a.csv"))
	<-reached

	// The survivor comes once the victim has the job. Its sweep must not find the file.
	w.hideFromListings()
	w.start()

	w.put("b.csv", order(2))
	victim.post(w.event(created, "b.csv"))
	victim.kill()
	w.awaitModel()
	w.awaitIdle()
	w.want(loadsQuery, "event|2")
}

func (w *world) hideFromListings() {
	w.bucket.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("list-type") {
			fmt.Fprint(out, "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>")
			return
		}
		next.ServeHTTP(out, r)
	})
}

func TestShuffledEventsAndSweepsOnTwoReplicasEndAsTheModelSays(t *testing.T) {
	w := newWorld(t)
	w.table = "accept: all\n" + `sweep: "@every 2s"`
	replicas := []*replica{w.spawn(), w.spawn()} // at once, so they also race to migrate
	replicas[0].started()
	replicas[1].started()
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 12 {
		var events []string
		for range 4 {
			path := fmt.Sprintf("%d.csv", random.IntN(8))
			w.put(path, randomRows(random)...)
			events = append(events, w.event(created, path), w.event(removed, path), w.event(created, path))
		}
		for _, event := range slices.Backward(events) {
			replicas[random.IntN(len(replicas))].post(event)
		}
		switch round {
		case 3:
			w.await(`select count(*) > 0 from orderly.runs where trigger = 'sweep'`, "t")
		case 7:
			replicas[0].kill()
			replicas = replicas[1:]
		}
	}
	w.awaitIdle()
	w.want(model.RowsQuery, w.files.Table(model.One).RowsLike(w.query(model.RowsQuery))...)
	w.want(model.DaysQuery, w.files.Days(model.One)...)
	w.want(model.TotalsQuery, w.files.Totals(model.One)...)
}

func randomRows(random *rand.Rand) (rows []model.Row) {
	for range 5 {
		rows = append(rows, model.Row{
			ID: random.Int64N(15), Day: fmt.Sprintf("2026-0%d-01", 1+random.IntN(3)), Version: random.IntN(4),
			Amount: random.IntN(100) - 10, Status: []string{"paid", "paid", "cancelled"}[random.IntN(3)],
		})
	}
	return rows
}

func TestSIGTERMFinishesTheRunAndExitsZero(t *testing.T) {
	w := newWorld(t)
	r := w.spawn().started()
	reached, release := w.stall("a.csv")
	w.put("a.csv", order(1))
	r.post(w.event(created, "a.csv"))
	<-reached
	must(t, r.cmd.Process.Signal(syscall.SIGTERM))
	r.awaitLog("msg=stopping")
	release()
	must(t, r.cmd.Wait())
	w.want(model.RowsQuery, w.files.Rows(model.One)...)
	w.want(`select distinct status from orderly.runs`, "success")
}

func TestRefusedSettingsEndTheStartWithExit2(t *testing.T) {
	w := newWorld(t)
	w.spawn().started().kill()
	w.table = "timezone: Asia/Tokyo"
	r := w.spawn()
	if err := r.cmd.Wait(); r.cmd.ProcessState.ExitCode() != 2 {
		t.Errorf("ended with %v", err)
	}
	wantIn(t, r.log.String(), "reingest --rebuild")
}

func TestRidesOutACrashOfPostgreSQL(t *testing.T) {
	w := newWorld(t)
	postgres, err := testrig.StartPostgres(t.Context(), testrig.PostgresOptions{})
	must(t, err)
	t.Cleanup(func() { must(t, postgres.Close()) })
	w.database, err = postgres.NewDatabase(t.Context())
	must(t, err)
	r := w.start()
	reached, release := w.stall("a.csv")
	w.put("a.csv", order(1))
	r.post(w.event(created, "a.csv"))
	<-reached
	must(t, postgres.Restart(t.Context(), testrig.Crash))
	release()

	w.put("b.csv", order(2))
	r.postUntilTaken(w.event(created, "b.csv"))
	w.awaitModel()
	w.awaitIdle()
}

func TestWaitsForADatabaseThatIsDown(t *testing.T) {
	w := newWorld(t)
	w.pooler = "postgres://nobody@" + testrig.FreeAddress(t) + "/absent"
	r := w.spawn()
	r.url = r.awaitLog(`msg=serving url=(\S+)`)[1]
	r.awaitLog(`(?s)cannot start yet.*cannot start yet`)
	for path, want := range map[string]int{"/healthz": 200, "/readyz": 503, "/": 503} {
		if status, _ := r.get(path); status != want {
			t.Errorf("%s: %d", path, status)
		}
	}
	r.awaitMetrics("orderly_database_up 0")
	must(t, r.cmd.Process.Signal(syscall.SIGTERM))
	must(t, r.cmd.Wait())
}

func TestServesThroughPgBouncerInTransactionMode(t *testing.T) {
	w := newWorld(t)
	w.pooler = testrig.PgBouncer(t, w.database)
	w.table = `sweep: "@every 2s"`
	r := w.start()
	w.put("a.csv", order(1))
	r.post(w.event(created, "a.csv"))
	w.awaitIdle()
	w.awaitModel()
	w.await(`select distinct trigger, status from orderly.runs order by 1`, "event|success", "start|success", "sweep|success")
}
