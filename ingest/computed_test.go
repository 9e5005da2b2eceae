package ingest

import (
	"fmt"
	"strings"
	"testing"
)

const computed = `columns:
  shop: {type: text, from_path: "^(\\w+)/", store: false}
  number: integer
  date: {type: text, store: false}
  time: {type: text, store: false}
  total: text
  ref: {type: text, sql: "shop || '-' || number"}
  placed_at: {type: timestamptz, sql: "to_timestamp(date || ' ' || time, 'DD.MM.YYYY HH24:MI')"}
  amount: {type: "numeric(12,2)", sql: "split_part(total, ' ', 1)::numeric * case when total like '% DR' then -1 else 1 end"}
  cents: {type: bigint, sql: amount * 100}
  currency: {type: text, sql: "'EUR'"}
day: placed_at
timezone: Europe/Berlin
key: ref
version: placed_at
drop_rows: {nothing: cents = 0}
`

func TestComputedColumnsMayBeTheDayKeyAndVersion(t *testing.T) {
	for _, unchanged := range []string{"rewrite", "skip"} {
		t.Run(unchanged, func(t *testing.T) {
			s := newShop(t, computed+"unchanged_rows: "+unchanged)
			const header, rows = "number,date,time,total\n", `select ref, placed_at, _day, amount, cents, currency from orders order by 1`
			s.put("eu/a.csv", header+"1,01.03.2026,00:30,12.50 DR\n2,01.03.2026,09:00,3 CR\n3,02.03.2026,09:00,0\n")
			s.put("us/a.csv", header+"1,01.04.2026,00:30,7\n")
			equal(t, "dropped", s.sync().Dropped, map[string]int64{"nothing": 1})
			s.put("eu/b.csv", header+"1,28.02.2026,23:00,99\n2,05.04.2026,09:00,4\n")
			s.sync()
			want := []string{
				"eu-1|2026-02-28 23:30:00+00|2026-03-01|-12.50|-1250|EUR",
				"eu-2|2026-04-05 07:00:00+00|2026-04-05|4.00|400|EUR",
				"us-1|2026-03-31 22:30:00+00|2026-04-01|7.00|700|EUR",
			}
			s.want(rows, want...)
			s.want(`select string_agg(attname, ' ' order by attnum) from pg_attribute where attrelid = 'orders'::regclass and attnum > 0`,
				"number total ref placed_at amount cents currency _day _file_id _line")
			s.verified()

			s.settings = strings.Replace(s.settings, "'EUR'", "'CHF'", 1)
			s.ends(Success, s.trySync(SyncOptions{DryRun: true}))
			s.want(rows, want...)
			s.sync()
			s.want(`select distinct currency from orders`, "CHF")
		})
	}
}

func TestEveryTypeGoesIntoAndComesOutOfAnExpression(t *testing.T) {
	values := map[string]string{
		"text": "é", "boolean": "t", "integer": "-7", "bigint": "5000000000", "numeric": "1.50", "numeric(6,3)": "0.250", "double": "0.1",
		"date": "2026-03-01", "timestamp": "2026-03-01 10:00:00", "timestamptz": "2026-03-01 10:00:00+00",
		"uuid": "0190b3c1-7a00-7000-8000-000000000001", "jsonb": "[1]",
	}
	settings, header, row, same := "columns:\n  day: date\n", "day", "2026-03-01", "true"
	for kind, value := range values {
		n := strings.Count(header, ",")
		settings += fmt.Sprintf("  a%[1]d: %[2]q\n  b%[1]d: {type: %[2]q, sql: a%[1]d}\n", n, kind)
		header, row, same = fmt.Sprintf("%s,a%d", header, n), row+","+value, fmt.Sprintf("%s and a%[2]d::text is not distinct from b%[2]d::text", same, n)
	}
	s := newShop(t, settings+"day: day")
	content := header + "\n" + row + "\n2026-03-02" + strings.Repeat(",", len(values)) + "\n"
	s.put("a.csv", content)
	s.sync()
	s.want(`select b0 is null, `+same+` from orders order by day`, "f|t", "t|t")
	s.put("a.csv", content+"\n")
	s.wrote(s.sync(), 0, 0, 2)
}

func TestRowWhoseExpressionFailsIsADeadLetterThatCanBeRepaired(t *testing.T) {
	s := newShop(t, `columns:
  id: bigint
  day: date
  raw: text
  amount: {type: "numeric(6,2)", sql: "raw::numeric", required: true}
  twice: {type: numeric, sql: amount * 2, required: true}
day: day
max_bad_rows: 10`)
	bad, content := map[int]string{3: "oops", 4100: "1e9", 4101: "NaN", 9000: ""}, "id,day,raw\n"
	for line := 2; line <= 9000; line++ {
		raw, isBad := bad[line]
		if !isBad {
			raw = "1"
		}
		content += fmt.Sprintf("%d,2026-03-01,%s\n", line, raw)
	}
	s.put("a.csv", content)
	equal(t, "bad rows", s.sync().RowsBad, 4)
	s.want(`select line, reasons, details[1], record ->> 'raw' from orderly.dead_letters order by 1`,
		"3|{amount}|column amount: its `sql` failed: invalid input syntax for type numeric: \"oops\"|oops",
		"4100|{amount}|column amount: its `sql` failed: numeric field overflow|1e9",
		"4101|{amount}|column amount: its `sql` gave infinity or NaN|NaN",
		"9000|{amount,twice}|column amount: is empty, but required|")
	s.want(`select count(*), sum(twice), bool_and(id = _line) from orders`, "8995|17990.00|t")

	s.query(`update orderly.dead_letters set fix = case line when 3 then '{"raw": "5"}' else '{"amount": "6"}' end::jsonb where line < 4101`)
	s.sync()
	s.want(`select id, raw, amount, twice from orders where amount <> 1 order by 1`, "3|5|5.00|10.00", "4100|1e9|6.00|12.00")
	s.verified()
}

func TestExpressionThatMayNotBeUsedIsRefusedWithItsLine(t *testing.T) {
	s := newEmptyShop(t, "")
	s.put("a.csv", "day,note,later\n2026-03-01,now,1\n")
	s.query(`create function fickle(text) returns text stable language sql as 'select $1';
		create function steady(text) returns text immutable language sql as 'select upper($1)'`)
	use := func(sql string) Result {
		s.settings = fmt.Sprintf("columns:\n  day: date\n  note: text\n  made: {type: text, sql: %q}\n  later: text\nday: day", sql)
		return s.trySync(SyncOptions{})
	}
	for sql, words := range map[string]string{
		"lower(": "does not compile", "later": "declared before", "made": "declared before", "_line": "declared before", "1 / 0": "division by zero",
		"(select 1)": "subquery", "note in (select usename::text from pg_user)": "subquery",
		"now()": "now", "current_date": "clock", "current_user": "session", "age(day)": "age", "random()": "random", "gen_random_uuid()": "gen_random_uuid",
		"'now'::timestamptz": "clock", "day < 'Today'": "clock", "'today'::text::date": "clock", "current_setting('timezone')": "current_setting",
		"fickle(note)": "fickle", "max(note)": "aggregate", "row_number() over ()": "window", "unnest(array[1, 2])": "returns a set", "to_json(orders)": "whole row",
	} {
		s.refused(use(sql), "line 9", "made", words)
	}
	s.want(`select to_regnamespace('orderly'), to_regclass('orders')`, "|")

	s.query(`do $$ begin execute format('alter database %I set datestyle = ''German, DMY''', current_database()); end $$`)
	closeSparePool(s.database)
	for sql, want := range map[string]string{
		"note = 'now'": "true", "steady(note)": "NOW", "day || '!'": "2026-03-01!", "concat(note, 1.5, day) -- why": "now1.52026-03-01",
		"to_char(day::timestamptz + interval '1 day', 'DD Mon')": "02 Mar", "'01/02/2026'::date": "2026-01-02",
		"left(encode(sha256(convert_to(orders.note, 'UTF8')), 'hex'), 8)": "ed5eb9a3",
	} {
		s.ends(Success, use(sql))
		s.want(`select made from orders`, want)
	}
}

func TestKeyThatIsComputedFillsDownAndWithholdsLikeOneThatIsRead(t *testing.T) {
	s := newShop(t, `columns:
  number: {type: text, fill_down: true}
  day: {type: date, fill_down: true}
  item: text
  id: {type: bigint, sql: "ltrim(number, '#')"}
day: day
key: id
rows_per_key: many
max_bad_rows: 5`)
	s.put("a.csv", "number,day,item\n#1,2026-03-01,a\n,,b\n#2,,c\n#3,2026-03-03,d\n#3,2026-03-03,e,surplus\n")
	s.sync()
	s.want(`select id, day, item from orders order by item`, "1|2026-03-01|a", "1|2026-03-01|b")
	s.want(`select line, reasons from orderly.dead_letters order by 1`, "4|{day}", "6|{field_count}")
}

func TestValueThatACastWouldTakeFromTheClockIsABadRow(t *testing.T) {
	s := newShop(t, `columns:
  id: integer
  day: date
  due: text
  cast: {type: date, sql: due}
  loud: {type: text, sql: "upper(due) || ' update'"}
day: day
max_bad_rows: 10`)
	s.put("a.csv", "id,day,due\n1,2026-03-01,today\n2,2026-03-01,03/04/2026\n3,2026-03-01, NOW\n4,2026-03-01,10:00 Tomorrow\n5,2026-03-01,\n")
	s.trySync(SyncOptions{})
	s.want(`select id, "cast" from orders order by 1`, "2|2026-03-04", "5|")
	s.want(`select line from orderly.dead_letters where reasons::text like '%cast%' order by 1`, "2", "4", "5")

	s.settings = strings.Replace(s.settings, "sql: due}", `sql: "nullif(due, 'unknown today')"}`, 1)
	s.put("a.csv", "id,day,due\n1,2026-03-01,unknown today\n")
	s.sync()
	s.want(`select id, "cast", loud from orders`, "1||UNKNOWN TODAY update")
}
