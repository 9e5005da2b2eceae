package ingest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

const (
	rewriting = "unchanged_rows: rewrite\n"
)

// cases are settings by the name of their subtest.
type cases map[string]string

var (
	keyModes    = cases{"no key": plain, "one": keyed, "many": many}
	keyedModes  = cases{"one": keyed, "many": many}
	rowSettings = cases{"skip": "", "rewrite": rewriting}
	tolerances  = cases{"strict": "", "tolerant": "max_bad_rows: 5\n"}
)

// times pairs each case with each of the others.
func (c cases) times(others cases) cases {
	pairs := cases{}
	for name, settings := range c {
		for other, more := range others {
			pairs[name+", "+other] = settings + more
		}
	}
	return pairs
}

// run gives the test a shop for each case, with more settings added.
func (c cases) run(t *testing.T, more string, test func(*testing.T, *shop)) {
	t.Parallel()
	for _, name := range oneIfShort(t, slices.Sorted(maps.Keys(c))) {
		t.Run(name, func(t *testing.T) { test(t, newShop(t, c[name]+more)) })
	}
}

func (s *shop) has(settings string) bool { return strings.Contains(s.settings, settings) }

// load uploads a file and syncs.
func (s *shop) load(path string, rows ...string) Result {
	s.t.Helper()
	s.put(path, csv(rows...))
	return s.sync()
}

// wrote expects these counters, in the result and in the record of the latest run.
func (s *shop) wrote(result Result, inserted, deleted, unchanged int64) {
	s.t.Helper()
	equal(s.t, "rows inserted, deleted and unchanged",
		[]int64{result.RowsInserted, result.RowsDeleted, result.RowsUnchanged}, []int64{inserted, deleted, unchanged})
	s.want(`select rows_inserted, rows_deleted, rows_unchanged from orderly.runs order by id desc limit 1`,
		fmt.Sprintf("%d|%d|%d", inserted, deleted, unchanged))
}

// amounts expects exactly these rows, spelled "id|amount".
func (s *shop) amounts(rows ...string) {
	s.t.Helper()
	s.want(`select id, amount from orders order by 1, 2`, rows...)
}

// origins expects exactly these rows, spelled "id|path|line".
func (s *shop) origins(rows ...string) {
	s.t.Helper()
	s.want(`select o.id, path, _line from orders o left join orderly.files f on f.id = _file_id order by 1, 2, 3`, rows...)
}

// tonight is where a repeated export arrives. Without a key, only an overwrite repeats rows.
func (s *shop) tonight() string {
	if s.has("key:") {
		return "b.csv"
	}
	return "a.csv"
}

// Three orders, each on a day of its own.
const (
	order1 = "1,2026-03-01,1,10"
	order2 = "2,2026-03-02,1,20"
	order3 = "3,2026-04-03,1,30"
)

const daysAndTotals = `select xmin, * from orderly.days where day < '2026-04-01' order by day;
	select xmin, * from totals where day < '2026-04-01' order by day`

func TestSkippedRowFiresNoTriggerAndMovesNoDay(t *testing.T) {
	keyModes.times(tolerances).run(t, totals, func(t *testing.T, s *shop) {
		s.wrote(s.load("a.csv", order1, order2), 2, 0, 0)
		s.query(`create table fired (what text, id bigint);
			create function fire() returns trigger language plpgsql as
				'begin insert into fired values (tg_op, coalesce(new.id, old.id)); return null; end';
			create trigger fire after insert or update or delete on orders for each row execute function fire()`)
		const untouched = daysAndTotals + `; select xmin, ctid, * from orders where id < 3 order by id`
		before := s.query(untouched)

		result := s.load(s.tonight(), order2, order1)
		s.wrote(result, 0, 0, 2)
		equal(t, "days", result.Days, nil)
		s.want(`select * from fired`)

		result = s.load(s.tonight(), order3, order1, order2)
		s.wrote(result, 1, 0, 2)
		equal(t, "days", result.Days, []string{"2026-04-03"})
		s.want(`select * from fired`, "INSERT|3")
		s.want(untouched, before...)
		s.want(`select rows_loaded from orderly.manifest where path = '`+s.tonight()+`'`, "3")
		s.verified()
	})
}

func TestRewrittenRowNamesWhereItWasRead(t *testing.T) {
	keyedModes.run(t, rewriting, func(_ *testing.T, s *shop) {
		s.load("a.csv", order1, order2)
		s.wrote(s.load("b.csv", order2, order1), 2, 2, 0)
		s.origins("1|b.csv|3", "2|b.csv|2")
		s.want(`select count(*) from `+s.kept(), "0")

		s.wrote(s.load("b.csv", order2), 1, 1, 0)
		s.origins("1|b.csv|3", "2|b.csv|2")
	})
}

func TestRowsAreTheSameIfTheyPrintTheSame(t *testing.T) {
	const columns = "columns: {id: bigint, day: date, exact: numeric, money: \"numeric(12,2)\", extra: jsonb, at: timestamptz, a: text, b: text}\nday: day\n"
	cases{"no key": "", "one": "key: id\n", "many": "key: id\nrows_per_key: many\n"}.run(t, columns, func(_ *testing.T, s *shop) {
		file := func(rows ...string) string {
			text := "id,day,exact,money,extra,at,a,b\n"
			for i, row := range rows {
				text += fmt.Sprintf("%d,2026-03-01,%s\n", i+1, row)
			}
			return text
		}
		s.put("a.csv", file(
			`1.0,,,,,`, `,,"{""a"":1.0}",,,`, `,,,,xy,z`, `,,,,x,`, `,,"[1,2]",,,`,
			`,1.0,,,,`, `,,"{""a"":1,""b"":[2,3]}",,,`, `,,"{""b"":2,""a"":1}",,,`, `,,,2026-03-01T09:00:00+09:00,,`))
		s.sync()
		s.put(s.tonight(), file(
			`1.00,,,,,`, `,,"{""a"":1.00}",,,`, `,,,,x,yz`, `,,,,,x`, `,,"[2,1]",,,`,
			`,1.00,,,,`, `,,"{ ""a"" : 1, ""b"": [2, 3] }",,,`, `,,"{""a"":1,""b"":2}",,,`, `,,,2026-03-01T00:00:00Z,,`))
		s.wrote(s.sync(), 5, 5, 4)
		s.want(`select id, exact, extra, a, b from orders where id <= 5 order by 1`,
			"1|1.00|||", `2||{"a": 1.00}||`, "3|||x|yz", "4||||x", "5||[2, 1]||")
		s.verified()
	})
}

func TestIdenticalRowsInAFileEachCount(t *testing.T) {
	cases{"no key": plain, "many": many}.run(t, "", func(_ *testing.T, s *shop) {
		s.wrote(s.load("a.csv", order1, order1), 2, 0, 0)
		s.wrote(s.load(s.tonight(), order1, order2, order1, order1), 2, 0, 2)
		s.amounts("1|10.00", "1|10.00", "1|10.00", "2|20.00")
		s.wrote(s.load(s.tonight(), order2, order1), 0, 2, 2)
		s.amounts("1|10.00", "2|20.00")
		s.verified()
	})
}

func TestExplainListsEveryPathAndLineOfARepeatedRow(t *testing.T) {
	rowSettings.run(t, keyed, func(t *testing.T, s *shop) {
		s.load("a.csv", order1, order2, order1)
		s.load("b.csv", order2, order1)
		s.load("b.csv", order3, order2, order1)
		equal(t, "order 1", s.explain("1"), []string{
			"b.csv:4 wins", "a.csv:4 lost to a greater path with the same version", "a.csv:2 lost to a greater path with the same version",
		})
		s.want(`select id from ` + s.kept()) // only one copy could win, so one is stored
	})
}

func TestOverwriteThatShiftsLinesWritesOnlyWhatChanged(t *testing.T) {
	keyModes.run(t, "", func(_ *testing.T, s *shop) {
		s.load("a.csv", order1, order2)
		s.wrote(s.load("a.csv", order3, "2,2026-03-02,1,21", order1), 2, 1, 1)
		s.amounts("1|10.00", "2|21.00", "3|30.00")
		s.origins("1|a.csv|2", "2|a.csv|3", "3|a.csv|2")
		s.wrote(s.load("a.csv", order1), 0, 2, 1)
		s.holds("1|2026-03-01|10.00|a.csv")
		s.verified()
	})
}

func TestRowsThatShareAFileAndLineAreToldApart(t *testing.T) {
	testrig.SkipIfShort(t)
	widen := func(s *shop) { s.settings = strings.Replace(s.settings, "(12,2)", "(14,3)", 1) }
	for name, c := range map[string]struct{ first, then func(*shop) }{
		"as loaded": {},
		"altered by a trigger": {first: func(s *shop) {
			s.query(`create function mend() returns trigger language plpgsql as 'begin new.amount := abs(new.amount); return new; end';
				create trigger mend before insert on orders for each row execute function mend()`)
		}},
		"widened earlier":      {then: func(s *shop) { widen(s); s.sync() }},
		"widened in that sync": {then: widen},
	} {
		t.Run(name, func(t *testing.T) {
			keyModes.run(t, "", func(_ *testing.T, s *shop) {
				row := func(n int) string {
					id := 1 // so that not even the key tells them apart
					if s.has("key:") && !s.has("many") {
						id = n
					}
					return fmt.Sprintf("%d,2026-03-01,1,-%d", id, n)
				}
				if s.sync(); c.first != nil {
					c.first(s)
				}
				s.load("a.csv", row(1), row(2))
				s.load("a.csv", row(3), row(4), row(1), row(2))
				if c.then != nil {
					c.then(s)
				}
				const left = `select abs(amount)::integer from orders order by 1`
				s.load("a.csv", row(1), row(4)) // the newer row of one line, and the older of the other, go
				s.want(left, "1", "4")
				s.load("a.csv", row(4))
				s.want(left, "4")
				s.want(`select rows from orderly.days`, "1")
			})
		})
	}
}

func TestRowThatPassesToAnotherFileIsNotTouchedAndKeepsItsOrigin(t *testing.T) {
	keyedModes.run(t, "undo_within: 0s\n"+totals, func(t *testing.T, s *shop) {
		s.load("a.csv", order1, order2)
		s.load("b.csv", order3, order2, order1)
		s.origins("1|a.csv|2", "2|a.csv|3", "3|b.csv|2")
		const untouched = daysAndTotals + `; select xmin, ctid, * from orders order by id`
		const readings = `select path, former <> 0 from orderly.files order by id`
		before := s.query(untouched)

		s.wrote(s.load("a.csv", order2), 0, 0, 1)
		s.want(readings, "a.csv|t", "b.csv|f", "a.csv|f")

		s.delete("a.csv")
		result := s.purge("a.csv")
		s.wrote(result, 0, 0, 0)
		equal(t, "days", result.Days, nil)
		s.want(untouched, before...)
		s.want(readings, "a.csv|t", "b.csv|f")
		equal(t, "order 1", s.explain("1"), []string{"b.csv:4 wins"})
		s.verified()

		s.load("b.csv", order3)
		s.want(readings, "b.csv|t", "b.csv|f")
	})
}

func TestSwitchingUnchangedRowsReadsNothing(t *testing.T) {
	keyModes.run(t, rewriting, func(t *testing.T, s *shop) {
		s.put("0.csv", csv(order3))
		s.load("a.csv", order1, order2)
		switchTo := func(from, to string) {
			s.bucket.Downloads()
			s.edit(from, to)
			s.wrote(s.sync(), 0, 0, 0)
			equal(t, "downloads", s.bucket.Downloads(), nil)
		}
		switchTo("rewrite", "skip")
		s.wrote(s.load(s.tonight(), order2, order1), 0, 0, 2)
		switchTo("skip", "rewrite")
		s.wrote(s.load(s.tonight(), order1, order2), 2, 2, 0)
		s.verified()
	})
}

func TestClearedEntryMendsRowsThatWereChangedByHand(t *testing.T) {
	testrig.SkipIfShort(t)
	keyModes.times(rowSettings).run(t, "", func(_ *testing.T, s *shop) {
		s.load("a.csv", order1, order2, order3)
		s.load(s.tonight(), order3, order2, order1)
		s.query(`update orders set amount = 99 where id = 1; delete from orderly.manifest where path = '` + s.tonight() + `'`)
		s.wrote(s.sync(), 3, 3, 0)
		s.amounts("1|10.00", "2|20.00", "3|30.00")

		s.query(`update orders set version = 7 where id = 1; delete from orders where id = 2`)
		s.ends(Success, s.tryReingest(ReingestOptions{All: true}))
		s.want(`select id, version, amount from orders order by 1`, "1|1|10.00", "2|1|20.00", "3|1|30.00")
	})
}

func TestRowDeletedByHandNeverLeadsToADoubledKey(t *testing.T) {
	testrig.SkipIfShort(t)
	keyedModes.times(rowSettings).run(t, "", func(_ *testing.T, s *shop) {
		const doubled = `select id from orders group by 1 having count(*) > 1`
		s.load("a.csv", order1, order2)
		s.query(`delete from orders`)
		s.put("b.csv", csv(order1, "2,2026-01-01,0,19"))
		s.ends(Attention, s.trySync(SyncOptions{}))
		s.want(doubled)
		s.load("c.csv", "1,2026-05-01,2,11", order2)
		s.want(doubled)
		s.want(`select amount from orders where id = 1`, "11.00")
		s.load("c.csv")
		s.want(doubled)
		s.ends(Success, s.tryReingest(ReingestOptions{All: true}))
		s.amounts("1|10.00", "2|20.00")
	})
}

func TestOrderOfSeveralRowsLosesTheLinesThatTheWinnerLacks(t *testing.T) {
	s := newShop(t, many)
	const line2, line3 = "1,2026-03-02,1,11", "1,2026-03-03,1,12"
	s.load("a.csv", order1, line2, line3)
	result := s.load("b.csv", line3, order1)
	s.wrote(result, 0, 1, 2)
	equal(t, "days", result.Days, []string{"2026-03-02"})
	s.amounts("1|10.00", "1|12.00")
	s.want(`select amount from `+s.kept(), "11.00")

	s.delete("a.csv")
	s.wrote(s.load("b.csv"), 1, 0, 0)
	s.holds("1|2026-03-01|10.00|a.csv", "1|2026-03-02|11.00|a.csv", "1|2026-03-03|12.00|a.csv")
}

func TestDryRunPredictsWhatSkipSpares(t *testing.T) {
	keyModes.run(t, "", func(t *testing.T, s *shop) {
		s.load("a.csv", order1, order2)
		s.put(s.tonight(), csv(order3, "2,2026-03-02,2,21", order1))
		before := s.query(everything)
		predicted := s.ends(Success, s.trySync(SyncOptions{DryRun: true}))
		equal(t, "changes", predicted.Changes, []DayChange{{"2026-03-02", 1, 1}, {"2026-04-03", 1, 0}})
		s.want(everything, before...)
		s.wrote(s.sync(), 2, 1, 1)
		s.wrote(predicted, 2, 1, 1)
	})
}

func TestAtomicRunSkipsRowsAcrossItsBatches(t *testing.T) {
	keyedModes.run(t, "", func(_ *testing.T, s *shop) {
		s.batchFiles = 1
		s.load("a.csv", order1)
		s.put("b.csv", csv(order1, order2))
		s.put("c.csv", csv(order1, order2, "3,2026-04-03,1,x"))
		s.wrote(s.ends(Attention, s.trySync(SyncOptions{Atomic: true})), 0, 0, 0)
		s.amounts("1|10.00")

		s.put("c.csv", csv(order1, order2, order3))
		s.wrote(s.ends(Success, s.trySync(SyncOptions{Atomic: true})), 2, 0, 3)
		s.amounts("1|10.00", "2|20.00", "3|30.00")
		s.verified()
	})
}
