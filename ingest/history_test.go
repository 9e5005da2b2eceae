package ingest

import (
	"testing"

	"github.com/jackc/pgx/v5"
)

const recorded = "history: 90d\n"

// now returns the database's time as a literal.
func (s *shop) now() string { return s.query(`select quote_literal(clock_timestamp())`)[0] }

// stoodAt expects these rows, spelled "id|amount".
func (s *shop) stoodAt(moment string, rows ...string) {
	s.t.Helper()
	s.want(`select id, amount from orders_at(`+moment+`) order by 1, 2`, rows...)
}

// fails expects a query to do so, with these words.
func (s *shop) fails(query string, words ...string) {
	s.t.Helper()
	conn, err := pgx.Connect(s.t.Context(), s.database)
	s.check(err)
	defer conn.Close(s.t.Context())
	if _, err = conn.Exec(s.t.Context(), query); err == nil {
		s.t.Fatalf("%s did not fail", query)
	}
	mentions(s.t, err.Error(), words...)
}

const wholeHistory = `select id, amount, _from, _to from orders_history order by 1, 2, 3`

func TestHistoryShowsTheTableAsItStood(t *testing.T) {
	for name, settings := range map[string]string{"no key": plain, "one row": keyed, "many rows": many, "no day": "columns: {id: bigint, amount: \"numeric(12,2)\"}\nkey: id\non_new_column: ignore\n"} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, settings+recorded)
			s.wrote(s.load("a.csv", order(1, 1, 10), order(2, 2, 20), order(3, 2, 30)), 3, 0, 0)
			closed := s.now()
			correction := s.load("a.csv", order(1, 1, 10), order(2, 3, 21), "4,2026-04-01,1,40")
			corrected := s.now()
			s.undoes(correction, "a.csv")

			s.stoodAt(closed, "1|10.00", "2|20.00", "3|30.00")
			s.stoodAt(corrected, "1|10.00", "2|21.00", "4|40.00")
			s.stoodAt("now()", "1|10.00", "2|20.00", "3|30.00")
			s.want(`select id, amount, _to is null from orders_history order by 1, _from`,
				"1|10.00|t", "2|20.00|f", "2|21.00|f", "2|20.00|t", "3|30.00|f", "3|30.00|t", "4|40.00|f")
			s.want(`select count(distinct _from) from orders_history`, "3")
		})
	}
}

func TestWritingTheSameValuesAgainAddsNoHistory(t *testing.T) {
	for name, settings := range map[string]string{"no key": plain, "one row": keyed, "many rows": many} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, settings+recorded)
			s.load("a.csv", order(1, 1, 10), order(2, 2, 20), order(2, 2, 20))
			s.load("a.csv", order(1, 1, 11), order(2, 2, 20), order(2, 2, 20))
			before := s.query(wholeHistory)
			s.ends(Success, s.tryReingest(ReingestOptions{All: true}))
			s.want(wholeHistory, before...)
			s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
			s.want(wholeHistory, before...)
			s.verified()
		})
	}
}

func TestHistoryStartsWhenItIsSetAndIsKeptForSoLong(t *testing.T) {
	s := newShop(t, keyed)
	s.load("a.csv", order(1, 1, 10))
	early := s.now()
	s.settings += recorded
	equal(t, "alterations", s.trySync(SyncOptions{DryRun: true}).Alterations[0], "start the history")
	s.sync()
	s.fails(`select * from orders_at(`+early+`)`, "history starts at")
	s.fails(`select * from orders_at(null)`, "history starts at")
	started := s.now()
	s.load("a.csv", order(1, 1, 11))
	s.stoodAt(started, "1|10.00")

	s.edit("90d", "1ms")
	s.sync()
	s.want(`select id, amount from orders_history`, "1|11.00")
	s.fails(`select * from orders_at(`+started+`)`, "history starts at")

	s.edit("history: 1ms\n", "")
	warns(t, s.sync(), "the history was dropped")
	s.want(`select to_regclass('orders_history'), to_regproc('orders_at')`, "|")
}

func TestHistoryLeavesAloneWhatHasItsNames(t *testing.T) {
	for name, create := range map[string]string{
		"orders_history": `create view orders_history as select 7 as mine`,
		"orders_at":      `create function orders_at(timestamptz) returns integer return 7`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, keyed)
			s.load("a.csv", order(1, 1, 10))
			s.query(create)
			s.settings += recorded
			s.put("a.csv", csv(order(1, 1, 11)))
			s.refused(s.trySync(SyncOptions{}), name, "orderly did not create")
			s.amounts("1|10.00")
			s.want(map[string]string{"orders_history": `table orders_history`, "orders_at": `select orders_at(now())`}[name], "7")
		})
	}
}

func TestHistoryFollowsColumnsThatAreAddedRenamedAndRetyped(t *testing.T) {
	s := newShop(t, keyed+recorded+"on_new_column: add\n")
	s.load("a.csv", order(1, 1, 10))
	first := s.now()
	s.query(`create view mine as select id, amount, _to from orders_history`)
	s.put("a.csv", "id,day,version,amount,stars\n1,2026-03-01,1,11,5\n")
	s.sync()
	second := s.now()
	s.want(`select amount, stars from orders_history order by _from`, "10.00|", "11.00|5")

	s.edit(`amount: "numeric(12,2)"`, `total: {type: "numeric(12,2)", from: amount, renamed_from: amount}, stars: integer`)
	s.sync()
	s.want(`select total, stars + 1 from orders_at(`+second+`)`, "11.00|6")

	s.edit("id: bigint", "id: integer", "day: date", "day: timestamptz")
	s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
	s.want(`select pg_typeof(id), total from orders_at(`+first+`)`, "integer|10.00")
	s.want(`select amount, _to is null from mine order by 1`, "10.00|f", "11.00|t")
}

func TestHistoryFollowsARenamedTable(t *testing.T) {
	s := newShop(t, keyed+recorded)
	s.load("a.csv", order(1, 1, 10))
	first := s.now()
	s.query(`alter table orders rename to sales`)
	s.name = "sales"
	s.load("a.csv", order(1, 1, 11))
	s.want(`select amount from sales_at(`+first+`)`, "10.00")
	s.want(`select amount from sales_history order by _from`, "10.00", "11.00")
	s.want(`select to_regclass('orders_history'), to_regproc('orders_at')`, "|")
}

func TestHistoryIsNoMoreOpenThanTheTable(t *testing.T) {
	s := newShop(t, keyed)
	s.load("a.csv", order(1, 1, 10), order(2, 1, 20))
	reader, asReader := s.otherRole("reader", "")
	stranger, asStranger := s.otherRole("stranger", "")
	s.query(`grant select on orders to ` + reader)
	s.query(`alter default privileges grant select on tables to ` + stranger)
	s.settings += recorded
	s.load("a.csv", order(1, 1, 11), order(2, 1, 20))

	s.readableBy(stranger)
	asStranger.fails(`select * from orders_at(now())`, "permission denied")
	s.query(`grant select on orders_history to ` + reader)
	s.readableBy(reader, "orders", "orders_history")
	asReader.stoodAt("now()", "1|11.00", "2|20.00")

	s.query(`alter table orders enable row level security; create policy own on orders using (id = 2)`)
	asReader.want(`select id from orders_history`)
	asReader.stoodAt("now()")
}

func TestHistoryTakesInWritesByHandAndTheirMending(t *testing.T) {
	s := newShop(t, keyed+recorded)
	s.load("a.csv", order(1, 1, 10), order(2, 1, 20))
	s.query(`update orders set amount = 0 where id = 1; delete from orders where id = 2`)
	s.ends(Attention, s.trySync(SyncOptions{}))
	s.stoodAt("now()", "1|0.00")
	s.verify(VerifyOptions{Rewrite: true})
	s.stoodAt("now()", "1|10.00", "2|20.00")
}
