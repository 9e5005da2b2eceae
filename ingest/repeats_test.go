package ingest

import (
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestRulesCountRepeatedRows(t *testing.T) {
	const rules = "drop_rows: {void: amount = 0}\nchecks: {small: {sql: amount < 20, severity: warn}}\n"
	keyModes.times(rowSettings).times(tolerances).run(t, rules, func(t *testing.T, s *shop) {
		const void = "4,2026-03-01,1,0"
		s.load("a.csv", order1, order2, void)
		result := s.load(s.tonight(), void, order2, void, order1, order3)
		equal(t, "rows read", result.RowsRead, 5)
		equal(t, "dropped", result.Dropped, map[string]int64{"void": 2})
		equal(t, "failed checks", result.FailedChecks, map[string]int64{"small": 2})
		warns(t, result, s.tonight(), "2 rows failed check small")
		s.amounts("1|10.00", "2|20.00", "3|30.00")
	})
}

func TestCheckJudgesARowThatIsAlreadyStored(t *testing.T) {
	testrig.SkipIfShort(t)
	// Each check passes order 2 in a.csv, and fails it in b.csv.
	for name, c := range map[string]struct{ before, after string }{
		"new":                  {"", "checks: {fine: amount < 20}"},
		"changed":              {"checks: {fine: amount < 30}", "checks: {fine: amount < 20}"},
		"reads another table":  {before: `checks: {fine: "id not in (select id from blocked)"}`},
		"calls a function":     {before: `checks: {fine: "not is_blocked(id)"}`},
		"reads the row's line": {before: "checks: {fine: id = 1 or _line = 2}"},
	} {
		t.Run(name, func(t *testing.T) {
			tolerances.run(t, keyed+c.before, func(t *testing.T, s *shop) {
				s.query(`create table blocked (id bigint);
					create function is_blocked(bigint) returns boolean stable language sql as 'select $1 in (select id from blocked)'`)
				s.load("a.csv", order2, order1)
				s.delete("a.csv") // so that its rows stay as they were judged
				s.query(`insert into blocked values (2)`)
				if c.after != "" {
					s.settings = strings.TrimSuffix(s.settings, c.before) + c.after
				}
				if s.put("b.csv", csv(order1, order2)); s.has("max_bad_rows") {
					s.sync()
				} else {
					s.syncRejects("b.csv", "line 3", "fine")
				}
				s.want(`select path, line, reasons from orderly.dead_letters`, "b.csv|3|{fine}")
				s.check(s.try(func(w *Worker) ([]Result, error) { return w.Purge(t.Context(), PurgeOptions{Globs: []string{"a.csv"}}) }).Err)
				s.want(`select from orders where id = 2`)
			})
		})
	}
}

func TestSameRowMayBeDroppedInOneFileAndNotInAnother(t *testing.T) {
	keyedModes.times(rowSettings).run(t, `drop_rows: {hidden: "id in (select id from hidden)"}`, func(t *testing.T, s *shop) {
		s.query(`create table hidden (id bigint)`)
		s.load("a.csv", order1, order2)
		s.query(`insert into hidden values (2)`)
		equal(t, "dropped", s.load("b.csv", order1, order2).Dropped, map[string]int64{"hidden": 1})
		s.amounts("1|10.00")
		s.load("b.csv", order1)
		s.amounts("1|10.00", "2|20.00")
	})
}

func TestVerifyFindsAndMendsDamageOutsideTheTable(t *testing.T) {
	testrig.SkipIfShort(t)
	keyedModes.times(rowSettings).run(t, "", func(t *testing.T, s *shop) {
		s.load("a.csv", order1, order2)
		s.load("b.csv", order2, "1,2026-04-01,2,11")
		explain := func() []string { return append(s.explain("1"), s.explain("2")...) }
		explained := explain()
		const ofA = `file_id = (select id from orderly.files where path = 'a.csv')`
		for damage, day := range map[string]string{
			`delete from ` + s.kept():                                          "2026-03-01",
			`update ` + s.kept() + ` set amount = 99`:                          "2026-03-01",
			`update ` + s.kept() + ` set _dropped = true`:                      "2026-03-01",
			`delete from orderly.holdings where day = '2026-03-01'`:            "2026-03-01",
			`delete from orderly.holdings where day = '2026-03-02'`:            "2026-03-02",
			`delete from orderly.holdings where day = '2026-03-02' and ` + ofA: "2026-03-02",
		} {
			s.query(damage)
			equal(t, damage, s.verify(VerifyOptions{}).Days, []string{day})
			audit := s.verify(VerifyOptions{Rewrite: true})
			equal(t, "rewritten after "+damage, audit.Rewritten, []string{day})
			equal(t, "differences after mending "+damage, audit.Differences, nil)
			equal(t, "explanations after mending "+damage, explain(), explained)
			s.amounts("1|11.00", "2|20.00")
			s.want(`select id, amount from `+s.kept(), "1|10.00")
		}
		s.delete("a.csv")
		s.load("b.csv")
		s.holds("1|2026-03-01|10.00|a.csv", "2|2026-03-02|20.00|a.csv")
	})
}
