package ingest

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/dev/testrig"
)

const monthsQuery = `select inhrelid::regclass::text from pg_inherits where inhparent = 'orders'::regclass order by 1`

func TestMonthThatWasTamperedWithIsMendedFromTheFiles(t *testing.T) {
	const march = `for values from ('2025-03-01') to ('2025-04-01')`
	for name, sql := range map[string]string{
		"dropped":   `drop table orders_2025_03`,
		"detached":  `alter table orders detach partition orders_2025_03`,
		"truncated": `truncate orders_2025_03`,
		"all gone":  `truncate orders`,
		"refilled":  `truncate orders_2025_03; insert into orders values (1, '2025-03-02', 2, 99, '2025-03-02', 2, 2)`,
		"emptied":   `drop table orders_2025_03; create table mine partition of orders ` + march,
		"altered": `create table mine as select * from orders_2025_03; update mine set amount = 99; drop table orders_2025_03;
			alter table mine alter _day set not null, alter _file_id set not null, alter _line set not null;
			alter table orders attach partition mine ` + march,
	} {
		for _, settings := range oneIfShort(t, []string{keyed + rewriting, keyed}) {
			t.Run(name, func(t *testing.T) {
				s := newShop(t, settings+`summaries: {daily: "select day, sum(amount) from orders group by 1"}`)
				s.put("a.csv", csv("1,2025-02-01,1,10", "2,2025-03-01,1,20"))
				s.put("b.csv", csv("1,2025-03-02,2,11", "3,2025-04-01,1,30"))
				s.put("c.csv", csv("4,2025-05-01,1,40"))
				s.sync()
				s.query(sql)
				warns(t, s.sync(), "2025-03", "by hand")
				s.holds("1|2025-03-02|11.00|b.csv", "2|2025-03-01|20.00|a.csv", "3|2025-04-01|30.00|b.csv", "4|2025-05-01|40.00|c.csv")
				s.verified()

				s.bucket.Downloads()
				s.put("d.csv", csv("2,2025-05-01,2,21"))
				equal(t, "warnings", s.sync().Warnings, nil)
				equal(t, "downloads", s.bucket.Downloads(), []string{"in/d.csv"})
				s.holds("1|2025-03-02|11.00|b.csv", "2|2025-05-01|21.00|d.csv", "3|2025-04-01|30.00|b.csv", "4|2025-05-01|40.00|c.csv")
			})
		}
	}
}

func TestMonthThatWasOnlyVacuumedInFullIsNotLoadedAgain(t *testing.T) {
	s := newShop(t, keyed)
	s.put("a.csv", csv("1,2025-03-01,1,10"))
	s.sync()
	s.query(`vacuum full orders`)
	s.bucket.Downloads()
	equal(t, "warnings", s.sync().Warnings, nil)
	equal(t, "downloads", s.bucket.Downloads(), nil)
	s.want(`select filenode = pg_relation_filenode(relation) from orderly.months`, "t")
}

func TestLostMonthOfExpiredFilesIsNamedUntilItIsDealtWith(t *testing.T) {
	content := csv("1,2025-03-01,1,10", "2,2025-04-01,1,20")
	for name, remedy := range map[string]func(*shop){
		"a backup": func(s *shop) { s.query(`insert into orders select * from backup where id = 1`) },
		"the file": func(s *shop) {
			s.put("a.csv", content)
			s.ends(Success, s.tryReingest(ReingestOptions{From: "2025-03-01", To: "2025-03-01"}))
		},
		"giving up": func(s *shop) {
			equal(s.t, "given up", s.verify(VerifyOptions{Rewrite: true}).GivenUp, []EditedDay{{Day: "2025-03-01", RowsMissing: 1}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, keyed)
			s.put("a.csv", content)
			s.put("b.csv", csv("3,2025-03-02,1,30"))
			s.sync()
			s.delete("a.csv")
			s.query(`create table backup as select * from orders_2025_03; drop table orders_2025_03`)
			for range 2 {
				warns(t, s.ends(Attention, s.trySync(SyncOptions{})), "2025-03 lacks 1 row", "backup", "verify --rewrite")
			}
			equal(t, "days that differ", s.verify(VerifyOptions{}).Days, []string{"2025-03-01"})

			remedy(s)
			s.sync()
			s.verified()
			rows := []string{"1|2025-03-01|10.00|a.csv", "2|2025-04-01|20.00|a.csv", "3|2025-03-02|30.00|b.csv"}
			if name == "giving up" {
				rows = rows[1:]
			}
			s.holds(rows...)
		})
	}
}

func TestMonthMadeAheadByHandIsUsed(t *testing.T) {
	s := newShop(t, strings.Replace(keyed, "day: date", "day: timestamptz", 1)+"timezone: Europe/Berlin")
	s.put("a.csv", csv("1,2025-02-01T12:00:00Z,1,10"))
	s.sync()
	s.query(`create table march partition of orders for values from ('2025-03-01 00:00+01') to ('2025-04-01 00:00+02');
		create table june partition of orders for values from ('2025-06-01 00:00+02') to ('2025-07-01 00:00+02');
		create table rest partition of orders default`)
	s.put("b.csv", csv("2,2025-03-01T12:00:00Z,1,20", "3,2025-04-01T12:00:00Z,1,30"))
	equal(t, "warnings", s.sync().Warnings, nil)
	s.put("c.csv", csv("2,2025-04-02T12:00:00Z,2,21"))
	s.sync()
	s.want(`select tableoid::regclass, id, amount from orders order by id`, "orders_2025_02|1|10.00", "orders_2025_04|2|21.00", "orders_2025_04|3|30.00")
	s.want(monthsQuery, "june", "march", "orders_2025_02", "orders_2025_04", "rest")
	s.want(`select count(*) from pg_indexes where tablename = 'march'`, "2")
}

func TestPartitionThatIsNoMonthIsNamedAndRejectsNoFile(t *testing.T) {
	s := newShop(t, keyed)
	s.put("a.csv", csv("1,2025-02-01,1,10"))
	s.sync()
	s.query(`create table spring partition of orders for values from ('2025-03-01') to ('2025-06-01')`)
	warns(t, s.sync(), "spring", "detach or drop")
	s.put("b.csv", csv("2,2025-04-01,1,20"))
	s.refused(s.trySync(SyncOptions{}), "2025-04", "spring", "detach or drop")
	s.entries("a.csv|loaded")
	s.query(`drop table spring`)
	s.sync()
	s.holds("1|2025-02-01|10.00|a.csv", "2|2025-04-01|20.00|b.csv")
}

// monthly has an order in each of so many months.
func monthly(year, months int) string {
	rows := make([]string, months)
	for i := range rows {
		rows[i] = fmt.Sprintf("%d,%d-%02d-01,1,1", year*12+i, year+i/12, i%12+1)
	}
	return csv(rows...)
}

func TestFileThatSpansCenturiesIsRejectedAndLeavesNoMonth(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, keyed)
	s.put("a.csv", csv("1,2025-03-01,1,10"))
	s.put("b.csv", monthly(1900, 3600))
	s.syncRejects("b.csv", "3600 months", "limit of 600")
	s.want(monthsQuery, "orders_2025_03")

	s.settings += `drop_rows: {stray: "day <> '2025-04-01'  and id > 1"}`
	s.sync()
	s.want(monthsQuery, "orders_2025_03", "orders_2025_04")
}

func TestTableTakesNoMoreThan1200Months(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, plain)
	s.put("a.csv", monthly(2025, 1))
	s.sync()
	// Bare partitions, on record as the user's, are much quicker to make.
	s.query(`do $$ declare m date; begin
		for m in select generate_series('1900-01-01'::date, '1999-10-01', '1 month') loop
			execute format('create table %I partition of orders for values from (%L) to (%L)', m, m, m + interval '1 month');
			insert into orderly.months (table_name, month, relation, filenode, by_hand, settled)
			values ('orders', m, quote_ident(m::text)::regclass, pg_relation_filenode(quote_ident(m::text)), true, true);
		end loop; end $$`)
	s.put("b.csv", monthly(2100, 2))
	s.put("c.csv", monthly(2110, 1))
	s.syncRejects("b.csv", "1201 months", "limit of 1200")
	s.query(`drop table "1900-01-01", "1900-02-01"`)
	s.sync()
	s.want(`select day from orders order by 1`, "2025-01-01", "2100-01-01", "2100-02-01", "2110-01-01")
}

// dropsMonths syncs until the months are these. A snapshot in the database, such
// as another sync's, may put that off.
func (s *shop) dropsMonths(left ...string) {
	s.t.Helper()
	for try := 0; try < 20 && len(s.query(monthsQuery)) > len(left); try++ {
		s.sync()
	}
	s.want(monthsQuery, left...)
}

func TestEmptyMonthsAreDroppedWhenNoReaderIsInTheWay(t *testing.T) {
	s := newShop(t, keyed)
	s.put("a.csv", monthly(1990, 30))
	s.put("b.csv", csv("1,2025-02-01,1,10"))
	s.put("c.csv", csv("1,2025-03-01,2,11"))
	s.sync()
	s.query(`create view watched as select * from orders_1990_01`)

	reader, err := pgx.Connect(t.Context(), s.database)
	s.check(err)
	defer reader.Close(context.Background())
	read := func(sql string) (n int) {
		s.check(reader.QueryRow(t.Context(), sql).Scan(&n))
		return n
	}
	run := func(sql string) {
		_, err := reader.Exec(t.Context(), sql)
		s.check(err)
	}

	run(`begin isolation level repeatable read; select 1`)
	s.delete("a.csv")
	s.purge("a.csv")
	equal(t, "rows in an older snapshot", read(`select count(*) from orders`), 31)
	run(`commit; begin; select from orders`)
	s.sync()
	equal(t, "months while it reads", len(s.query(monthsQuery)), 32)
	run(`commit`)
	s.dropsMonths("orders_1990_01", "orders_2025_02", "orders_2025_03") // the second for its kept row

	s.put("c.csv", csv("2,1991-01-01,1,20"))
	s.sync()
	s.holds("1|2025-02-01|10.00|b.csv", "2|1991-01-01|20.00|c.csv")
	s.verified()
}
