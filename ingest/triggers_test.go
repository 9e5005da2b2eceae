package ingest

import (
	"testing"
)

// statementLog has each statement on the table note its kind and the orders that it touched.
const statementLog = `create table fired (n serial, entry text);
	create function note() returns trigger language plpgsql as $$ begin
		insert into fired (entry) select tg_op || ' ' || coalesce(string_agg(id::text, ',' order by id), 'nothing') from touched;
		return null; end $$;
	create trigger deletes after delete on orders referencing old table as touched execute function note();
	create trigger updates after update on orders referencing new table as touched execute function note();
	create trigger inserts after insert on orders referencing new table as touched execute function note()`

func (s *shop) firedStatements(entries ...string) {
	s.t.Helper()
	s.want(`select entry from fired order by entry; truncate fired`, entries...)
}

func TestStatementTriggersSeeEveryDeleteAndNoEmptyOne(t *testing.T) {
	s := newShop(t, keyed)
	s.load("a.csv", "1,2026-03-01,1,10", "2,2026-04-01,1,20", "3,2026-04-01,1,30")
	s.query(statementLog)

	s.load("b.csv", "2,2026-03-02,2,21") // a newer version
	s.firedStatements("DELETE 2", "INSERT 2")
	s.load("a.csv", "1,2026-03-01,1,11") // a corrected file
	s.firedStatements("DELETE 1", "DELETE 3", "INSERT 1")
	s.load("c.csv", "2,2026-03-05,0,1")
	s.load("c.csv", "2,2026-03-05,0,2") // its row lost, so the table has none to delete
	s.firedStatements()

	s.query(`update orderly.days set rows = 7 where day = '2026-03-01'`)
	s.verify(VerifyOptions{Rewrite: true})
	s.firedStatements()
	s.verified()
}

func TestRowThatPassesToAnotherFileFiresNoTrigger(t *testing.T) {
	s := newShop(t, keyed)
	s.load("a.csv", "1,2026-03-01,1,10", "2,2026-03-01,1,20")
	s.load("b.csv", "1,2026-03-01,1,10")
	s.query(statementLog)
	s.load("a.csv", "2,2026-03-01,1,20")
	s.firedStatements()
	s.holds("1|2026-03-01|10.00|a.csv", "2|2026-03-01|20.00|a.csv")
}

func TestCorrectionLocksOnlyItsOwnMonth(t *testing.T) {
	s := newShop(t, keyed+totals)
	s.load("a.csv", "1,2026-03-01,1,10", "2,2026-04-01,1,20", "3,2026-05-01,1,30")
	s.query(`create table locked (name text);
		create function note() returns trigger language plpgsql as $$ begin
			insert into locked select relation::regclass from pg_locks where pid = pg_backend_pid(); return null; end $$;
		create trigger deletes after delete on orders execute function note();
		create trigger totals after insert on totals execute function note()`)
	s.load("b.csv", "2,2026-04-02,2,21")
	s.load("b.csv", "2,2026-04-02,2,22")
	s.want(`select distinct name from locked where name ~ '^orders_\d+_\d+$'`, "orders_2026_04")
}

func TestTriggerAddedDuringAFirstSweepSeesTheLaterRows(t *testing.T) {
	s := newShop(t, keyed)
	s.sync()
	s.query(`create function mask() returns trigger language plpgsql as 'begin new.amount := 0; return new; end';
		create function add_mask() returns trigger language plpgsql as $$ begin
			create or replace trigger mask before insert on orders for each row execute function mask(); return null; end $$;
		create trigger add_mask after insert on orderly.manifest for each row execute function add_mask()`)
	s.batchFiles = 1
	s.put("a.csv", csv("1,2026-03-01,1,10"))
	s.put("b.csv", csv("2,2026-04-01,1,20"))
	s.sync()
	s.want(`select amount from orders order by 1 limit 1`, "0.00")
}
