package ingest

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

const checked = keyed + `checks:
  positive: amount >= 0
  known: version < 9
  small: {sql: amount < 100, severity: warn}
`

func TestBadRowListsEveryReasonAndItsRecordAsRead(t *testing.T) {
	s := newShop(t, checked+"max_bad_rows: 3")
	s.put("a.csv", csv("1,2026/3/1,9,-£1.5", "2,2026-03-01,9,1.005", "3,2026-03-01,1,1,500", "4,2026-03-01,1,500.00"))
	result := s.sync()
	s.holds("4|2026-03-01|500.00|a.csv")
	s.want(`select line, reasons, record->>'day', record->>'amount' from orderly.dead_letters order by 1`,
		"2|{positive,known}|2026/3/1|-£1.5", "3|{amount,known}|2026-03-01|1.005", "4|{field_count}|2026-03-01|1")
	equal(t, "bad rows", result.RowsBad, 3)
	equal(t, "failed checks", result.FailedChecks, map[string]int64{"positive": 1, "known": 2, "small": 1})
	warns(t, result, "a.csv", "small")
	warns(t, result, "a.csv", "3 bad rows")
}

func TestRepairLoadsOnTheNextSyncAndSurvivesReingest(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, checked)
	content := csv("1,2026-03-01,9,-1", "2,2026-03-01,1,oops", "3,2026-03-01,1,30")
	s.put("a.csv", content)
	s.syncRejects("line 2", "positive", "known", "2 bad rows")
	s.query(`update orderly.dead_letters set fix = '{"amount": "12.50"}' where line = 2`)
	s.syncRejects("line 2", "known")
	s.query(`update orderly.dead_letters set fix = '{"amount": "12.50", "version": 2}' where line = 2;
		update orderly.dead_letters set discard = true where line = 3`)
	repaired := []string{"1|2026-03-01|12.50|a.csv", "3|2026-03-01|30.00|a.csv"}
	s.sync()
	s.holds(repaired...)
	equal(t, "files loaded with no new repair", s.sync().FilesLoaded, 0)

	for _, options := range []ReingestOptions{{All: true}, {Rebuild: true}} {
		s.ends(Success, s.tryReingest(options))
		s.holds(repaired...)
	}

	s.put("a.csv", csv("1,2026-03-01,1,1"))
	s.sync()
	s.holds("1|2026-03-01|1.00|a.csv")
	s.want(`select from orderly.dead_letters`)
	s.put("a.csv", content)
	s.sync()
	s.holds(repaired...)
	s.want(`select line, record->>'amount' from orderly.dead_letters order by 1`, "2|-1", "3|oops")
}

func TestRepairOfAVanishedFileWarns(t *testing.T) {
	s := newShop(t, checked+"max_bad_rows: 50%")
	s.put("a.csv", csv("1,2026-03-01,1,-1", "2,2026-03-01,1,1"))
	s.sync()
	s.delete("a.csv")
	s.sync()
	s.query(`update orderly.dead_letters set fix = '{"amount": "1"}'`)
	warns(t, s.sync(), "a.csv", "gone", "repairs")
}

func TestShareOfBadRowsDecides(t *testing.T) {
	s := newShop(t, checked+"max_bad_rows: 25%")
	s.put("a.csv", csv("1,2026-03-01,1,-1", "2,2026-03-01,1,1", "3,2026-03-01,1,1", "4,2026-03-01,1,1"))
	s.put("b.csv", csv("5,2026-03-01,1,-1", "6,2026-03-01,1,1", "7,2025-01-01,1,1"))
	s.syncRejects("b.csv", "25%")
	s.want(`select id from orders order by 1`, "2", "3", "4")
	s.want(`select relname from pg_class where relkind = 'r' and relname like 'orders_2%'`, "orders_2026_03")
}

func TestDroppedRowIsNotCheckedAndHidesOlderVersions(t *testing.T) {
	s := newShop(t, keyed+"drop_rows: {void: amount = 0, draft: day is null, second: version = 2}\nchecks: {divides: 1 / amount > 0}")
	s.put("a.csv", csv("1,2026-03-01,1,10", "2,2026-03-01,1,20", "3,2026-03-01,1,30"))
	s.sync()
	s.put("b.csv", csv("1,2026-03-01,2,0", "2,,3,20", ",,1,5"))
	equal(t, "dropped", s.sync().Dropped, map[string]int64{"void": 1, "second": 1, "draft": 2})
	s.holds("3|2026-03-01|30.00|a.csv")
	s.verified()

	s.put("b.csv", csv("1,someday,2,0"))
	s.syncRejects("someday")
	s.put("b.csv", csv())
	s.sync()
	s.want(`select id from orders order by 1`, "1", "2", "3")
}

func TestRuleThatRaisesRejectsOnlyItsFile(t *testing.T) {
	s := newShop(t, keyed+"checks: {fine: id > 0, divides: 1 / amount > 0}")
	s.put("a.csv", csv("1,2026-03-01,1,10"))
	s.put("b.csv", csv("2,2026-03-01,1,10", "3,2026-04-01,1,0", "4,2026-03-01,1,10"))
	s.put("c.csv", csv("5,2026-04-01,1,10"))
	s.syncRejects("b.csv", "line 3", "divides", "division by zero")
	s.holds("1|2026-03-01|10.00|a.csv", "5|2026-04-01|10.00|c.csv")
	equal(t, "downloads", len(s.bucket.Downloads()), 3)
}

func TestRowsThatTheDatabaseRefusesRejectOnlyTheirFile(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, strings.Replace(keyed, "id: bigint", "id: text", 1))
	var long string // too long to index, even compressed
	for range 400 {
		long += rand.Text()
	}
	s.put("a.csv", csv("1,2026-03-01,1,10"))
	s.put("b.csv", csv(long+",2026-03-01,1,10"))
	s.syncRejects("b.csv", "index")

	s.delete("b.csv")
	s.query(`alter table orders add constraint modest check (amount < 50)`)
	s.put("c.csv", csv("3,2026-05-01,1,99"))
	s.put("d.csv", csv("4,2026-05-01,1,40"))
	mentions(t, s.ends(Failed, s.trySync(SyncOptions{Atomic: true})).Error, "modest")
	s.entries("a.csv|loaded")
	s.syncRejects("c.csv", "modest")
	s.holds("1|2026-03-01|10.00|a.csv", "4|2026-05-01|40.00|d.csv")
}

func TestBadRowHoldsBackItsWholeOrder(t *testing.T) {
	s := newShop(t, many+"checks: {positive: amount >= 0}\nmax_bad_rows: 5")
	s.put("a.csv", csv("1,2026-03-01,1,10", "1,2026-03-01,1,11"))
	s.put("b.csv", csv("1,2026-03-01,2,20", "2,2026-03-01,1,5", "1,2026-03-01,2,x", "3,2026-03-01,1,1", "3,2026-03-01,1,-1"))
	warns(t, s.sync(), "b.csv", "2 good rows left out with the bad")
	s.holds("1|2026-03-01|10.00|a.csv", "1|2026-03-01|11.00|a.csv", "2|2026-03-01|5.00|b.csv")

	s.query(`update orderly.dead_letters set discard = true where line = 4`)
	s.sync()
	s.holds("1|2026-03-01|20.00|b.csv", "2|2026-03-01|5.00|b.csv")
}

func TestHopelessFileWritesBoundedDeadLetters(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, keyed)
	var rows []string
	for i := range 3000 {
		rows = append(rows, fmt.Sprint(i, ",2026-03-01,1,", strings.Repeat("x", 2000)))
	}
	s.put("a.csv", csv(rows...))
	equal(t, "bad rows", s.syncRejects("3000 bad rows", "cut to the first 1000").RowsBad, 3000)
	s.want(`select count(record), max(line) from orderly.dead_letters`, "1000|1001")
}

func TestAtomicRunLoadsAllOrNothing(t *testing.T) {
	s := newShop(t, checked)
	s.batchFiles = 1
	s.put("a.csv", csv("1,2026-03-01,1,10"))
	s.put("b.csv", csv("2,2026-04-01,1,-1"))
	s.put("c.csv", csv("3,2026-05-01,1,30"))
	for range 2 { // the rejection still stands the second time
		warns(t, s.ends(Attention, s.trySync(SyncOptions{Atomic: true})), "nothing was loaded")
		s.holds()
		s.entries("b.csv|rejected")
		s.want(`select path, line from orderly.dead_letters`, "b.csv|2")
	}
	s.want(`select relname from pg_class where relkind = 'r' and relname like 'orders_2%'`)

	s.put("b.csv", csv("2,2026-04-01,1,20"))
	s.ends(Success, s.trySync(SyncOptions{Atomic: true}))
	s.want(`select id from orders order by 1`, "1", "2", "3")
	s.want(`select status, batches, files_loaded, files_rejected from orderly.runs order by id`, "attention|1|0|1", "attention|1|0|0", "success|1|3|0")
}
