package ingest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func (s *shop) verify(options VerifyOptions) Audit {
	s.t.Helper()
	worker := s.borrow()
	audits, err := worker.Verify(s.t.Context(), options)
	s.giveBack(worker)
	s.check(err)
	return audits[0]
}

func (s *shop) verified() Audit {
	s.t.Helper()
	audit := s.verify(VerifyOptions{})
	equal(s.t, "differences", audit.Differences, nil)
	equal(s.t, "status", audit.Status, Success)
	return audit
}

func (s *shop) explain(key ...string) []string {
	s.t.Helper()
	worker := s.borrow()
	explanations, err := worker.Explain(s.t.Context(), "", key)
	s.giveBack(worker)
	s.check(err)
	var lines []string
	for _, v := range explanations[0].Versions {
		lines = append(lines, fmt.Sprintf("%s:%d %s", v.Path, v.Line, v.Reason))
	}
	return lines
}

func TestVerifyFindsAndMendsEveryKindOfDamage(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, keyed+totals)
	s.put("a.csv", csv("1,2026-03-01,1,10", "2,2026-03-01,1,20", "3,2026-03-02,1,30", "4,2026-04-01,1,1"))
	s.put("b.csv", csv("4,2026-04-02,2,40"))
	s.sync()
	s.verified()
	for damage, days := range map[string][]string{
		`update orders set amount = 30 - amount where id in (1, 2)`:               {"2026-03-01"}, // same count, same sum
		`delete from orders where id = 4`:                                         {"2026-04-02"},
		`update orders set day = '2026-04-09', _day = '2026-04-09' where id = 3`:  {"2026-03-02", "2026-04-09"},
		`update orders set day = '2026-04-09' where id = 3`:                       {"2026-03-02", "2026-04-09"},
		`insert into orders values (4, '2026-03-05', 9, 1, '2026-03-05', 999, 1)`: {"2026-03-05"},
		`update totals set total = 0 where day = '2026-03-02'`:                    {"2026-03-02"},
		`insert into totals values ('2020-01-01', 1)`:                             {"2020-01-01"},
		`update orderly.days set rows = 7 where day = '2026-03-02'`:               {"2026-03-02"},
		`drop table orders_2026_03`:                                               {"2026-03-01", "2026-03-02"},
	} {
		s.query(damage)
		audit := s.verify(VerifyOptions{})
		equal(t, damage, audit.Days, days)
		equal(t, "status", audit.Status, Attention)

		audit = s.verify(VerifyOptions{Rewrite: true})
		equal(t, "rewritten after "+damage, audit.Rewritten, days)
		equal(t, "differences after mending "+damage, audit.Differences, nil)
		s.holds("1|2026-03-01|10.00|a.csv", "2|2026-03-01|20.00|a.csv", "3|2026-03-02|30.00|a.csv", "4|2026-04-02|40.00|b.csv")
		s.want(`select * from totals order by 1`, "2026-03-01|30.00", "2026-03-02|30.00", "2026-04-02|40.00")
	}
}

func TestVerifyNeverRemovesRowsOfMissingOrRejectedFiles(t *testing.T) {
	s := newShop(t, keyed)
	s.put("a.csv", csv("1,2026-03-01,1,10", "4,2026-03-01,1,40"))
	s.put("gone.csv", csv("1,2026-03-01,2,11", "2,2026-03-01,1,20"))
	s.put("spoilt.csv", csv("3,2026-03-01,1,30"))
	s.sync()
	s.delete("gone.csv")
	s.put("spoilt.csv", csv("3,2026-03-01,1,x"))
	equal(t, "unverifiable", s.verified().Unverifiable, []string{"gone.csv", "spoilt.csv"})
	s.entries("a.csv|loaded", "gone.csv|loaded", "spoilt.csv|loaded")

	s.put("new.csv", csv("4,2026-03-01,2,41"))
	equal(t, "rewritten", s.verify(VerifyOptions{Rewrite: true}).Rewritten, []string{"2026-03-01"})
	s.holds("1|2026-03-01|11.00|gone.csv", "2|2026-03-01|20.00|gone.csv", "3|2026-03-01|30.00|spoilt.csv", "4|2026-03-01|41.00|new.csv")
}

func TestVerifyLetsLoadsGoOnMeanwhile(t *testing.T) {
	s := newShop(t, keyed)
	s.put("a.csv", csv("1,2026-03-01,1,10"))
	s.sync()
	other := s.open()
	defer other.Close()
	s.bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "a.csv") {
			s.bucket.Intercept(nil)
			s.put("b.csv", csv("1,2026-03-02,2,20"))
			if _, err := other.Sync(t.Context(), SyncOptions{}); err != nil {
				t.Error(err)
			}
		}
		next.ServeHTTP(w, r)
	})
	equal(t, "unverifiable", s.verified().Unverifiable, []string{"b.csv"})
}

// everything shows any write to the database.
const everything = `
	select query_to_xml(format('select xmin, t::text from %s t order by 2', oid::regclass), false, true, '')::text from pg_class
	where relkind = 'r' and relnamespace::regnamespace::text in ('public', 'orderly') order by relname;
	select sequencename, last_value from pg_sequences order by 1`

func TestDryRunPredictsTheSyncAndLeavesNoTrace(t *testing.T) {
	s := newEmptyShop(t, keyed+totals)
	s.put("a.csv", csv("1,2026-03-01,1,10", "2,2026-03-01,1,20"))
	result := s.ends(Success, s.trySync(SyncOptions{DryRun: true}))
	equal(t, "changes", result.Changes, []DayChange{{"2026-03-01", 2, 0}})
	s.want(`select to_regnamespace('orderly'), to_regclass('orders'), to_regclass('totals')`, "||")

	s.sync()
	s.put("b.csv", csv("1,2026-05-01,2,11"))
	s.put("c.csv", csv("3,2026-05-01,2,x"))
	before := s.query(everything)
	result = s.ends(Attention, s.trySync(SyncOptions{DryRun: true}))
	equal(t, "files", result.Files, []string{"b.csv"})
	equal(t, "rejected", result.Rejections[0].Path, "c.csv")
	equal(t, "changes", result.Changes, []DayChange{{"2026-03-01", 0, 1}, {"2026-05-01", 1, 0}})
	s.want(everything, before...)
	equal(t, "days of the real run", s.syncRejects("c.csv").Days, result.Days)
}

func TestExplainGivesTheReasonForEachVersion(t *testing.T) {
	s := newShop(t, keyed+unjudged+"drop_rows: {void: amount = 0}")
	s.put("a.csv", csv("1,2026-03-01,2,10", "1,2026-03-01,,11", "2,2026-03-01,1,20"))
	s.put("b.csv", csv("1,2026-03-01,2,12", "1,2026-04-01,2,13", "2,2026-03-01,2,0"))
	s.sync()
	equal(t, "order 1", s.explain("1"), []string{
		"b.csv:3 wins",
		"b.csv:2 lost to a later line with the same version",
		"a.csv:2 lost to a greater path with the same version",
		"a.csv:3 lost to a newer version",
	})
	equal(t, "order 2", s.explain("2"), []string{"b.csv:4 wins, but drop_rows leaves it out", "a.csv:4 lost to a newer version"})
	equal(t, "order 3", s.explain("3"), nil)
}
