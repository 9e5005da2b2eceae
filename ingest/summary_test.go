package ingest

import (
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

const totals = `summaries: {totals: "select _day as day, sum(amount) as total from orders group by 1 having sum(amount) > 0"}`

func TestCancelledSaleLeavesNoSummaryRow(t *testing.T) {
	for _, how := range []string{"together", "apart"} {
		t.Run(how, func(t *testing.T) {
			s := newShop(t, plain+totals)
			s.put("sale.csv", csv("1,2026-03-01,,100", "2,2026-03-02,,5"))
			if how == "apart" {
				s.sync()
				s.want(`select * from totals order by 1`, "2026-03-01|100.00", "2026-03-02|5.00")
			}
			s.put("cancellation.csv", csv("1,2026-03-01,,-100"))
			s.sync()
			s.want(`select * from totals`, "2026-03-02|5.00")
		})
	}
}

func TestSummaryIsRewrittenOnlyOnTheDaysTouched(t *testing.T) {
	s := newShop(t, plain+`summaries: {shares: "select _day as day, sum(amount) / (select sum(amount) from public.orders) as share from orders group by 1"}`)
	s.put("a.csv", csv("1,2026-03-01,,10", "2,2026-03-02,,30"))
	s.sync()
	written := s.query(`select xmin from shares order by day`)
	s.put("b.csv", csv("3,2026-03-03,,60"))
	s.sync()
	s.want(`select xmin from shares where day < '2026-03-03' order by day`, written...)
	s.want(`select distinct share::integer from shares`, "1") // each day saw only itself
}

func TestSummaryKeepsTheTablesNameWhereItIsOnlyText(t *testing.T) {
	s := newShop(t, plain+`summaries:
  sources: |
    select _day as day, -- it's public.orders
      'public.orders' as plain, 'it''s public.orders' as doubled, E'it\'s public.orders' as escaped,
      $$public.orders$$ as dollars, $tag$ $$ public.orders$tag$ as tagged,
      /* it's /* nested */ public.orders' */ (select count(*) from public.orders) as "it's public.orders",
      (select count(*) from "public"."orders") as quoted
    from public.orders group by 1`)
	s.put("a.csv", csv("1,2026-03-01,,10", "2,2026-03-02,,20"))
	s.sync()
	// Each count saw only its own day, so those names were taken for the table.
	s.want(`select distinct plain, doubled, escaped, dollars, tagged, "it's public.orders", quoted from sources`,
		"public.orders|it's public.orders|it's public.orders|public.orders| $$ public.orders|1|1")
	s.verified()
}

func TestNewOrChangedSummaryIsBuiltWhole(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, plain)
	s.put("a.csv", csv("1,2026-03-01,,10", "2,2026-04-01,,20"))
	s.sync()
	s.settings = plain + totals
	equal(t, "files loaded", s.sync().FilesLoaded, 0)
	s.query(`create view v as select day, total from totals`)

	s.settings = plain + `summaries: {totals: "select day, count(*), -sum(amount) as total from orders group by 1"}`
	s.sync()
	s.want(`select * from v order by 1`, "2026-03-01|-10.00", "2026-04-01|-20.00")
	s.query(`drop table totals cascade`)
	s.sync()
	s.want(`select count(*) from totals`, "2")

	s.settings = plain
	warns(t, s.sync(), "totals", "no longer kept up")
}

func TestSummaryOfAnotherDayIsRefused(t *testing.T) {
	s := newShop(t, plain+`summaries: {months: "select date_trunc('month', day)::date as day, count(*) from orders group by 1"}`)
	s.put("a.csv", csv("1,2026-03-02,,10"))
	s.refused(s.trySync(SyncOptions{}), "line 8", "months")
	s.holds()
}

func TestRejectionThatOtherRowsCausedEndsWithItsCause(t *testing.T) {
	s := newShop(t, plain+`summaries: {inverse: "select _day as day, 1 / sum(amount) from orders group by 1"}`)
	s.put("a.csv", csv("1,2026-03-01,,100"))
	s.put("b.csv", csv("2,2026-03-01,,-100"))
	s.syncRejects("b.csv", "summary inverse", "division by zero")
	s.put("c.csv", csv("3,2026-03-01,,5"))
	s.sync()
	s.want(`select id from orders order by 1`, "1", "2", "3")
}
