package ingest

import (
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// newShopWithExpiredRows has a visible and a kept row of a file that has expired, and one of a file that has not.
func newShopWithExpiredRows(t *testing.T) *shop {
	s := newShop(t, keyed)
	s.put("a.csv", csv("1,2025-03-01,1,10.25", "2,2025-03-02,1,20"))
	s.put("b.csv", csv("2,2025-03-02,2,21"))
	s.sync()
	s.delete("a.csv")
	return s
}

func TestTableThatWasRenamedByHandIsRefusedAndForgetsNothing(t *testing.T) {
	for away, back := range map[string]string{
		`alter table orders rename to orders_old`:              `alter table orders_old rename to orders`,
		`create schema old; alter table orders set schema old`: `alter table old.orders set schema public`,
	} {
		t.Run(back, func(t *testing.T) {
			s := newShopWithExpiredRows(t)
			s.query(away)
			s.refused(s.trySync(SyncOptions{}), "was renamed to", "old", "rename it back")
			s.refused(s.trySync(SyncOptions{AllowMassDelete: true}), "was renamed to")
			s.refused(s.tryReingest(ReingestOptions{Rebuild: true, KeepMissing: true}), "was renamed to")
			worker := s.borrow()
			_, err := worker.Verify(t.Context(), VerifyOptions{Rewrite: true})
			s.giveBack(worker)
			testrig.WantError(t, err, "was renamed to")

			s.query(back)
			s.put("b.csv", csv("3,2025-03-03,1,30"))
			s.sync()
			s.holds("1|2025-03-01|10.25|a.csv", "2|2025-03-02|20.00|a.csv", "3|2025-03-03|30.00|b.csv")
		})
	}
}

func TestTableThatIsRenamedInTheSettingsTooKeepsAllItsRecords(t *testing.T) {
	s := newShopWithExpiredRows(t)
	s.erase("id", "9")
	s.query(`alter table orders enable row level security`)
	s.sync()
	s.query(`create schema shop; alter table orders rename to sales; alter table sales set schema shop`)
	s.name = "shop.sales"
	s.bucket.Downloads()
	warns(t, s.sync(), "renamed from orders")
	equal(t, "downloads", s.bucket.Downloads(), nil)
	s.want(`select count(*) from orderly.files where table_name <> 'shop.sales'`, "0")
	s.want(`select count(*) from pg_policies where qual like '%''orders''%'`, "0")

	s.put("b.csv", csv("3,2025-04-03,1,30", "9,2025-04-03,1,90"))
	s.sync()
	s.want(`select id, amount from shop.sales order by 1`, "1|10.25", "2|20.00", "3|30.00")
	s.verified()
	s.query(`delete from shop.sales where id = 1`)
	s.edited(EditedDay{Day: "2025-03-01", RowsMissing: 1})
}

func TestDroppedTableWithExpiredFilesNeedsTheUsersWord(t *testing.T) {
	s := newShopWithExpiredRows(t)
	s.query(`drop table orders`)
	for _, options := range []SyncOptions{{}, {Paths: []string{"b.csv"}}, {DryRun: true}} {
		s.refused(s.trySync(options), "was dropped", "a.csv", "orderly sync --allow-mass-delete")
	}
	s.entries("a.csv|loaded", "b.csv|loaded")
	warns(t, s.ends(Success, s.trySync(SyncOptions{AllowMassDelete: true})), "a.csv", "given up")
	s.holds("2|2025-03-02|21.00|b.csv")

	s.query(`drop table orders`) // all of which can load again
	s.sync()
	s.holds("2|2025-03-02|21.00|b.csv")
}

func TestColumnThatWasRetypedByHandLoadsNothingUnlessItHoldsEveryValue(t *testing.T) {
	s := newShopWithExpiredRows(t)
	s.query(`alter table orders alter amount type numeric(14,2)`)
	s.sync()
	s.put("c.csv", csv("4,2025-03-04,1,40.75"))
	for _, narrower := range []string{"numeric(12,1)", "real", "bigint"} {
		s.query(`alter table orders alter amount type ` + narrower)
		s.refused(s.trySync(SyncOptions{}), "column amount", "from numeric(12,2) to "+narrower)
	}
	s.query(`alter table orders alter amount type numeric(12,2)`)
	s.edited(EditedDay{Day: "2025-03-01", RowsChanged: 1})
	s.want(`select amount from orders where id = 4`, "40.75")
}

func TestEveryDeclaredTypeIsTakenForItself(t *testing.T) {
	s := newShop(t, "day: d\ncolumns: {d: date, a: text, b: boolean, c: integer, e: bigint, f: numeric, g: \"numeric(5)\", h: double, i: timestamp, j: timestamptz, k: uuid, l: jsonb}")
	s.sync()
	s.sync()
	for _, column := range []string{"i type timestamp(0)", "j type timestamptz(0)", "a type varchar(5)"} {
		s.query(`alter table orders alter ` + column)
		s.refused(s.trySync(SyncOptions{}), "changed by hand")
		s.query(`alter table orders alter i type timestamp, alter j type timestamptz, alter a type text`)
	}
}

func TestKeepMissingCarriesAColumnThatReadsTheSameHeaderUnderAnotherName(t *testing.T) {
	s := newShopWithExpiredRows(t)
	const amount = `amount: "numeric(12,2)"`
	for _, name := range []string{"total", "price", "amount"} {
		s.settings = strings.Replace(keyed, amount, name+`: {type: "numeric(12,2)", from: Amount}`, 1)
		s.carries(Success)
		s.want(`select id, `+name+` from orders order by 1`, "1|10.25", "2|21.00")
		s.want(`select `+name+` from `+s.kept(), "20.00")
	}
}
