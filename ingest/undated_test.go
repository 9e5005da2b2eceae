package ingest

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

const customers = "columns: {id: bigint, name: text}\nkey: id\n"

func customerCSV(rows ...string) string { return "id,name\n" + strings.Join(rows, "\n") + "\n" }

func (s *shop) hasCustomers(rows ...string) {
	s.t.Helper()
	s.want(`select id, name from orders order by 1, 2`, rows...)
}

const constraintsOfOrders = `select pg_get_constraintdef(oid) from pg_constraint where conrelid = 'orders'::regclass and contype <> 'n' order by 1`

func TestTableWithoutADayIsAPlainOneWithAPrimaryKey(t *testing.T) {
	s := newShop(t, customers)
	s.put("1.csv", customerCSV("1,Ann", "2,Bo"))
	equal(t, "days", s.sync().Days, nil)
	s.want(`select relkind from pg_class where relname = 'orders'`, "r")
	s.want(`select attname from pg_attribute where attrelid = 'orders'::regclass and attnum > 0 order by attnum`, "id", "name", "_file_id", "_line")
	s.want(constraintsOfOrders, "PRIMARY KEY (id)")

	s.put("2.csv", customerCSV("2,Bob", "3,Cy"))
	equal(t, "changes", s.ends(Success, s.trySync(SyncOptions{DryRun: true})).Changes, []DayChange{{RowsIn: 2, RowsOut: 1}})
	s.sync()
	s.hasCustomers("1|Ann", "2|Bob", "3|Cy")
	equal(t, "versions", s.explain("2"), []string{"2.csv:2 wins", "1.csv:3 lost to a greater path with the same version"})
	s.verified()

	s.delete("2.csv")
	s.purge("2.csv")
	s.hasCustomers("1|Ann", "2|Bo")
	s.erase("name", "Ann")
	s.ends(Success, s.tryReingest(ReingestOptions{All: true}))
	s.hasCustomers("2|Bo")
	s.verified()

	_, err := s.open().Reingest(t.Context(), ReingestOptions{From: "2026-01-01"})
	testrig.WantError(t, err, "has no `day`")
}

func TestOnlyOneRowPerKeyGivesAPrimaryKey(t *testing.T) {
	for name, settings := range map[string]string{"no key": "columns: {id: bigint, name: text}\n", "many": customers + "rows_per_key: many\n"} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, settings)
			s.put("1.csv", customerCSV("1,Ann", "1,Ann", "1,Bo"))
			s.sync()
			s.hasCustomers("1|Ann", "1|Ann", "1|Bo")
			s.want(constraintsOfOrders)
			s.verified()
		})
	}
}

func TestRowThatAForeignKeyPointsAtCanBeCorrected(t *testing.T) {
	s := newShop(t, customers+"on_delete: remove\n")
	s.put("1.csv", customerCSV("1,Ann", "2,Bo", "3,Cy"))
	s.sync()
	s.query(`create table notes (customer bigint references orders); insert into notes values (1), (2)`)

	s.put("2.csv", customerCSV("1,Anna"))
	s.put("1.csv", customerCSV("1,Ann", "2,Bob"))
	result := s.sync()
	equal(t, "rows in and out", []int64{result.RowsInserted, result.RowsDeleted}, []int64{2, 3})
	s.hasCustomers("1|Anna", "2|Bob")

	s.ends(Success, s.tryReingest(ReingestOptions{All: true}))
	s.delete("2.csv") // the row that had lost returns
	s.sync()
	s.hasCustomers("1|Ann", "2|Bob")
	s.verified()

	s.put("1.csv", customerCSV("1,Ann"))
	s.syncRejects("violates foreign key constraint")
	s.hasCustomers("1|Ann", "2|Bob")
}

func TestRebuildGivesATableADayAndTakesItAway(t *testing.T) {
	s := newShop(t, strings.Replace(keyed, "day: day\n", "", 1))
	s.put("1.csv", csv("1,2026-03-01,1,10", "2,2026-04-01,1,20"))
	s.put("2.csv", csv("1,2026-03-02,2,11"))
	s.sync()
	s.query(`create index theirs on orders (amount); create view total as select sum(amount) from orders`)
	s.expire("1.csv")
	for _, c := range []struct{ settings, kind string }{{s.settings, "r"}, {keyed, "p"}, {s.settings, "r"}} {
		if c.settings != s.settings {
			s.settings = c.settings
			s.refused(s.trySync(SyncOptions{}), "day changed from", "--rebuild")
		}
		result := s.carries(Success)
		equal(t, "what was not carried over", slices.DeleteFunc(result.Warnings, func(w string) bool { return !strings.Contains(w, "carry over") }), nil)
		s.want(`select relkind from pg_class where relname = 'orders'`, c.kind)
		s.holds("1|2026-03-02|11.00|2.csv", "2|2026-04-01|20.00|1.csv")
		s.want(`table total`, "31.00")
		s.verified()
	}
	s.want(constraintsOfOrders, "PRIMARY KEY (id)")
	s.want(`select count(*), count(*) filter (where indexname = 'theirs') from pg_indexes where tablename = 'orders'`, "3|1")
}

func TestWritesByHandToATableWithoutADayAreNoticed(t *testing.T) {
	s := newShop(t, customers)
	s.put("1.csv", customerCSV("1,Ann", "2,Bo"))
	s.sync()
	s.query(`truncate orders`)
	warns(t, s.sync(), "the table was truncated by hand")
	s.hasCustomers("1|Ann", "2|Bo")

	s.query(`update orders set name = 'X' where id = 1; insert into orders values (9, 'Y', 0, 0)`)
	result := s.ends(Attention, s.trySync(SyncOptions{}))
	warns(t, result, "the table has other values in 1 row and has 1 row that no file gave")
	equal(t, "edited", result.Edited, []EditedDay{{RowsChanged: 1, RowsExtra: 1}})
	equal(t, "status", s.verify(VerifyOptions{Rewrite: true}).Status, Success)
	s.hasCustomers("1|Ann", "2|Bo")

	s.query(`alter table orders rename to people`)
	s.refused(s.trySync(SyncOptions{}), "was renamed to people")
	s.name = "people"
	equal(t, "files loaded", s.sync().FilesLoaded, 0)
}

func TestMirrorOfATableWithoutADayIsOneObject(t *testing.T) {
	testrig.SkipIfShort(t)
	w := newWatched(t, customers+"replaces: table")
	w.put("1.csv", customerCSV("1,Ann", "2,Bo"))
	w.sync()
	w.put("2.csv", customerCSV("2,Bob"))
	w.sync()
	mirrored := w.mirrored()
	equal(t, "objects", len(mirrored), 1)
	for path, rows := range mirrored {
		equal(t, "path", strings.TrimPrefix(path, w.mirror+"/"), "data.parquet")
		mentions(t, rows, "Bob")
	}
	equal(t, "traces", strings.Contains(fmt.Sprint(mirrored), "Ann"), false)
	w.verified()
}

func TestSubscriberOfATableWithoutADayEndsEqual(t *testing.T) {
	testrig.SkipIfShort(t)
	p := newPublisher(t, startLogicalPostgres(t, os.Getenv("ORDERLY_TEST_POSTGRES_BIN")), customers)
	p.put("1.csv", customerCSV("1,Ann", "2,Bo"))
	p.sync()
	p.subscribe("tables in schema public")
	p.put("2.csv", customerCSV("2,Bob"))
	p.sync()
	p.ends(Success, p.tryReingest(ReingestOptions{Rebuild: true}))
	p.put("3.csv", customerCSV("1,Anna"))
	p.sync()
	p.hasCustomers("1|Anna", "2|Bob")
	p.subscriberIsEqual()
}
