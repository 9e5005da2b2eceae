package faults

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// The expression itself brings the fault about, at its nth call. One row does fail,
// so the later calls are those that compute row by row to find it.
func TestFaultWhileComputingIsRetriedAndMakesNoBadRow(t *testing.T) {
	t.Parallel()
	const function = `create sequence calls;
		create function fragile(ref text) returns text immutable language plpgsql as $$ begin
			if nextval('public.calls') = %d then perform %s(pg_backend_pid()), pg_sleep(60); end if;
			return ref;
		end $$`
	for _, pooled := range []bool{false, true} {
		for _, fault := range []string{"pg_terminate_backend", "pg_cancel_backend"} {
			for _, call := range []int{1, 3, 4, 5}[scale(2, 0):scale(3, 4)] {
				t.Run(fmt.Sprintf("%s at call %d, pooled %t", fault, call, pooled), func(t *testing.T) {
					t.Parallel()
					w := newWorld(t, modes[dice(t).IntN(3)].mode)
					if pooled {
						w.workerURL = testrig.PgBouncer(t, w.database)
					}
					w.rules.Layout = model.Computed
					w.query(fmt.Sprintf(function, call, fault))
					w.configure(strings.Replace(w.rules.Settings(), "ltrim(ref, '#')", "ltrim(case when ref is not null then fragile(ref) end, '#')", 1))
					flawed := order(2, "2024-01-10", 1, 20)
					flawed.Flaw = "id"
					w.put("a.csv", order(1, "2024-01-10", 1, 10), flawed, order(3, "2024-02-10", 1, 30))
					w.converge().wantRetries(1)
					w.wantQuery(`select line, reasons, details from orderly.dead_letters`, "3|{id}|{\"column id: its `sql` failed: SQLSTATE 22P02\"}")
				})
			}
		}
	}
}

func TestConnectionLostWhileComputingRejectsNothing(t *testing.T) {
	t.Parallel()
	computing := saying("generate_series(1, ")
	withRows := func(t *testing.T) *world {
		w := newWorld(t, model.One)
		w.follow(model.Rules{Mode: model.One, Layout: model.Computed, Strict: true})
		w.putOrders()
		return w
	}
	atEachOf(t, withRows(t).start(computing), 2, func(t *testing.T, n int) {
		w := withRows(t)
		p := w.start(nth(n, computing), "--attempts=1")
		p.stopped().cut()
		p.finish().wantExit(exitTemporary)
		w.wantQuery(`select path from orderly.manifest union all select path from orderly.dead_letters`)
		w.wantCounted(w.converge(), 2, 4, 0)
	})
}

func TestHistoriesOfCrashesWithComputedColumnsAndErasuresEndAsTheModelSays(t *testing.T) {
	t.Parallel()
	struck := newScore(t)
	inRounds(t, scale(3, 12), never, func(t *testing.T, n int) {
		w := newWorld(t, modes[n%3].mode)
		if w.rules.Layout = []model.Layout{model.Computed, model.Computed, model.Computed, model.Untidy}[(n+1)%4]; n%2 == 1 {
			w.workerURL = testrig.PgBouncer(t, w.database)
		}
		h := newHistory(w, n, struck)
		for range scale(2, 5) {
			// Where no bad row is tolerated, an expired file's stored rows are all that reading it again would give.
			if h.play(scale(2, 4)); h.rules.Strict {
				h.erase()
			}
		}
		h.converge()
		h.wantNoTraceInDump(h.rules.Secrets()...)
	})
}

// erase disturbs an erasure, and runs it again if that ended it.
func (h *history) erase() {
	var rows []model.Row
	for _, path := range slices.Sorted(maps.Keys(h.stored)) {
		rows = append(rows, h.contents[h.stored[path]]...)
	}
	e, stopAt := model.AnyErasure(h.dice, rows), erasureCommit()
	if somewhere, commit := h.anywhere(), stopAt; h.dice.IntN(2) == 0 {
		stopAt = first(func(s *statement) bool { return commit(s) || somewhere(s) })
	}
	rules := func() int {
		n, err := strconv.Atoi(h.query(`select count(*) from orderly.erasures`)[0])
		must(h.t, err)
		return n
	}
	before, p := rules(), h.startErasing(e, stopAt, persist, "--allow-mass-delete")
	s := p.stopped()
	if anyCommit(s) && h.dice.IntN(2) == 0 {
		s.deliver()
	}
	if h.dice.IntN(2) == 0 {
		p.kill()
	}
	s.cut()
	o := p.finish()
	h.struck.add("erasure cut short", o.killed, false)
	if h.outwaitPooler(); rules() == before {
		h.wantUnchanged()
	}
	if h.rules.Erasures = append(h.rules.Erasures, e); o.killed {
		o = h.startErasing(e, nil, "--allow-mass-delete").finish()
	}
	o.wantExit(h.dueExit())
	h.wantCurrent()
	h.wantStoredOnce()
}
