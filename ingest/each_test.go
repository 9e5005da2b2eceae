package ingest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/hold"
)

const (
	itemized = `columns:
  id: bigint
  day: date
  version: integer
  sku: {type: text, from: line_items.sku, required: true}
  qty: {type: integer, from: line_items.qty}
  recipient: {type: text, from: line_items.to}
day: day
read: {each: line_items}
`
	itemizedByKey = itemized + "key: id\nversion: version\nrows_per_key: many\n"
)

// basket spells a record. Each item is like "sku:qty" or "sku:qty:recipient".
func basket(id, version int, items ...string) string {
	for i, item := range items {
		parts := strings.Split(item, ":")
		if items[i] = fmt.Sprintf(`{"sku": %q, "qty": %q`, parts[0], parts[1]); len(parts) > 2 {
			items[i] += fmt.Sprintf(`, "to": %q`, parts[2])
		}
		items[i] += "}"
	}
	return fmt.Sprintf(`{"id": %d, "day": "2026-03-01", "version": %d, "line_items": [%s]}`+"\n", id, version, strings.Join(items, ", "))
}

// hasItems expects exactly these rows, spelled "id|sku|qty|line".
func (s *shop) hasItems(rows ...string) {
	s.t.Helper()
	s.want(`select id, sku, qty, _line from orders order by 1, 2, 3, 4`, rows...)
}

func (s *shop) fixesLine(line int, fix string) {
	s.t.Helper()
	s.query(fmt.Sprintf(`update orderly.dead_letters set fix = '%s' where line = %d`, fix, line))
}

func TestOneRecordSuppliesAnOrdersItems(t *testing.T) {
	s := newShop(t, itemizedByKey)
	s.put("a.jsonl", basket(1, 1, "a:1", "b:1")+basket(2, 1, "a:1", "a:1")+basket(1, 2, "a:1", "c:1")+basket(3, 1, "a:1")+basket(4, 1))
	equal(t, "rows read", s.sync().RowsRead, 7)
	first := []string{"1|a|1|3", "1|c|1|3", "2|a|1|2", "2|a|1|2", "3|a|1|4"}
	s.hasItems(first...)
	s.want(`select rows_loaded from orderly.manifest`, "7")

	s.put("b.jsonl", basket(3, 2)+basket(2, 1, "a:1")+basket(4, 0, "z:1"))
	rehearsed := s.ends(Success, s.trySync(SyncOptions{DryRun: true}))
	s.hasItems(first...)
	result := s.sync()
	s.wrote(result, rehearsed.RowsInserted, rehearsed.RowsDeleted, 0)
	equal(t, "dropped", result.Dropped, nil)
	s.hasItems("1|a|1|3", "1|c|1|3", "2|a|1|2")
	equal(t, "order 3", s.explain("3"), []string{"b.jsonl:1 wins, but drop_rows leaves it out, or its array is empty", "a.jsonl:4 lost to a newer version"})
	equal(t, "order 1", s.explain("1"), []string{"a.jsonl:3 wins", "a.jsonl:3 wins", "a.jsonl:1 lost to a newer version", "a.jsonl:1 lost to a newer version"})
	s.verified()

	s.delete("a.jsonl")
	s.expire("b.jsonl")
	s.purge("b.jsonl")
	s.hasItems(first...)
	s.verified()
}

func TestRecordsThatTieAreHeld(t *testing.T) {
	s := newShop(t, itemizedByKey)
	s.edit("line_items.to", "id")
	s.put("a.jsonl", basket(1, 1, "a:1", "b:1")+basket(1, 1, "a:1", "b:1"))
	equal(t, "warnings of a repeat", s.sync().Warnings, nil)
	s.put("a.jsonl", basket(2, 1, "a:1")+basket(1, 1, "a:1", "b:2")+basket(3, 1, "a:1"))
	equal(t, "warnings of a correction", s.sync().Warnings, nil)
	s.put("b.jsonl", basket(4, 1, "a:1")+basket(4, 1, "b:1"))
	s.syncHolds(hold.Ties, "b.jsonl", "line 1 and line 2 differ", "one record gives all")
	s.accept("b.jsonl")
	s.want(`select sku from orders where id = 4`, "b")
}

func TestItemsOfARecordChangeTogetherAndUnchangedRecordsAreSkipped(t *testing.T) {
	for name, settings := range map[string]string{"no key": itemized, "key": itemizedByKey} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, settings)
			s.put("a.jsonl", basket(1, 1, "a:1", "a:1", "b:1", "c:1")+basket(2, 1, "a:1"))
			s.sync()
			s.put("a.jsonl", basket(2, 1, "a:1")+basket(1, 1, "c:1", "a:1", "b:2"))
			s.wrote(s.sync(), 3, 4, 1)
			s.want(`select id, sku, qty from orders order by 1, 2`, "1|a|1", "1|b|2", "1|c|1", "2|a|1")
			s.verified()

			// An item that was deleted by hand does not take its neighbours when it is due to go.
			s.query(`delete from orders where sku = 'c'`)
			s.put("a.jsonl", basket(2, 1, "a:1")+basket(1, 1, "a:1", "b:2"))
			s.sync()
			s.want(`select id, sku, qty from orders order by 1, 2`, "1|a|1", "1|b|2", "2|a|1")
		})
	}
}

// The rows of a record are known by their digests alone, so the table must give each value back as it was digested.
func TestItemsOfEveryTypeAreToldApart(t *testing.T) {
	for kind, values := range map[string][]string{
		"numeric":       {"0", "0.00", `"-0.0"`, "1e3", "1000.0", "10000", "0.00001", "-1.50", "1.5e-7", "100000000.0001"},
		"numeric(12,2)": {"0", `"-0.01"`, "1e3", "10000", "0.5", "-7", "1.5e1", "20000.10"},
		"double":        {"0", "-0.0", "0.1", "1e300", "5e-324", "3"},
		"jsonb":         {`{"b": 1, "a": [1.0, 1e2]}`, `"\u00e9"`, "1.50", `{"a": 1, "a": 2}`, "-0", "true", "[]", "1e-2"},
		"timestamptz":   {`"2026-03-01T10:00:00.1234567Z"`, `"2026-03-01 10:00:00+02"`, `"1969-12-31"`, `"2026-03-02"`},
		"text":          {`""`, `" a "`, `"é"`, "1.0", `{"a": 1}`, "true"},
	} {
		t.Run(kind, func(t *testing.T) {
			s := newShop(t, `columns: {day: date, n: {type: integer, from: items.n}, v: {type: "`+kind+`", from: items.v}}
day: day
read: {each: items}
`)
			var items, left []string
			for n, value := range values {
				items, left = append(items, fmt.Sprintf(`{"n": %d, "v": %s}`, n, value)), append(left, fmt.Sprint(n))
			}
			for ; len(items) > 0; items, left = items[1:], left[1:] {
				s.put("a.json", `{"day": "2026-03-01", "items": [`+strings.Join(items, ",")+"]}")
				s.sync()
				s.want(`select n from orders order by n`, left...)
				// Were the first two left over, they would now be taken for each other.
				s.query(`update orders set n = n where n = ` + left[0])
			}
		})
	}
}

func TestVerifyMendsAnItem(t *testing.T) {
	s := newShop(t, itemizedByKey)
	s.put("a.jsonl", basket(1, 1, "a:1", "a:1", "b:1", "c:1"))
	s.sync()
	s.query(`update orders set qty = 9 where sku = 'b'`)
	s.query(`delete from orders where ctid = (select min(ctid) from orders where sku = 'a')`)
	equal(t, "days", s.verify(VerifyOptions{}).Days, []string{"2026-03-01"})
	equal(t, "mended", s.verify(VerifyOptions{Rewrite: true}).Rewritten, []string{"2026-03-01"})
	s.hasItems("1|a|1|1", "1|a|1|1", "1|b|1|1", "1|c|1|1")
	s.verified()
}

func TestRecordHasOneDeadLetter(t *testing.T) {
	s := newShop(t, itemizedByKey+"checks: {positive: qty > 0}\ndrop_rows: {deleted: version = 9}\n")
	s.put("a.jsonl", basket(1, 1, "a:1")+basket(2, 1, "a:x", "b:1", "c:y", "d:0")+
		`{"id": 3, "day": "2026-03-01"}`+"\n"+strings.Replace(basket(4, 1, "a:1", "b:1"), "2026-03-01", "soon", 1)+`{"id": 1, "version": 9}`)
	s.syncRejects("line 2", "column qty (line_items.0.qty)", "(line_items.2.qty)", "line_items.3 fails check positive", "6 bad rows", "see orderly.dead_letters")
	s.want(`select line, reasons::text, cardinality(details), record ->> 'id' from orderly.dead_letters order by 1`, "2|{qty,positive}|2|2", "3|{line_items}|1|3", "4|{day}|1|4")

	s.fixesLine(2, `{"line_items.0.qty": 5, "line_items.2.qty": "6", "line_items.3": null}`)
	s.fixesLine(3, `{"line_items": [{"sku": "n", "qty": 1}]}`)
	s.query(`update orderly.dead_letters set discard = true where line = 4`)
	equal(t, "dropped", s.sync().Dropped, map[string]int64{"deleted": 1})
	s.hasItems("2|a|5|2", "2|b|1|2", "2|c|6|2", "3|n|1|3")
	s.verified()
}

func TestBadItemHoldsBackOnlyAnOrderThatHasAKey(t *testing.T) {
	for name, c := range map[string]struct {
		settings string
		want     []string
	}{"no key": {itemized, []string{"1|a|1|1", "2|a|1|2"}}, "key": {itemizedByKey, []string{"2|a|1|2"}}} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, c.settings+"max_bad_rows: 2\n")
			s.put("a.jsonl", basket(1, 1, "a:1", "b:x", "c:x")+basket(2, 1, "a:1"))
			warns(t, s.sync(), "2 bad rows left out; see orderly.dead_letters")
			s.hasItems(c.want...)
			s.verified()
		})
	}
}

func TestRuleThatRaisesNamesTheRecordsLine(t *testing.T) {
	s := newShop(t, itemized+"checks: {odd: 1 / qty > 0}\n")
	s.put("a.jsonl", basket(1, 1, "a:1", "b:1", "c:1")+basket(2, 1, "a:1", "b:0"))
	s.syncRejects("line 2", "rule odd raised")
}

func TestItemsAreComputedAndKeptPrivate(t *testing.T) {
	w := newWatched(t, strings.Replace(itemizedByKey, "line_items.to}", `line_items.to, store: false}
  digest: {type: text, sql: "left(md5(coalesce(recipient, '')), 4)"}
  share: {type: integer, sql: "12 / coalesce(qty, 0)", required: true}`, 1))
	w.put("a.jsonl", basket(1, 1, "a:2:ann@example.com", "b:0:ann@example.com")+basket(2, 1)+
		`{"id": 3, "day": "2026-03-01", "line_items": "ann@example.com"}`)
	w.hear(w.syncRejects("line 1", "column share (line_items.1.share)", "2 bad rows"))
	w.want(`select line, (record -> 'line_items' -> 0)::text from orderly.dead_letters where record is not null`, `1|{"qty": "2", "sku": "a"}`)
	w.fixesLine(1, `{"line_items.1.share": 0}`)
	w.fixesLine(3, `{"line_items": []}`)
	w.hear(w.sync())
	w.want(`select sku, share, digest = left(md5('ann@example.com'), 4) from orders order by 1`, "a|6|t", "b|0|t")
	w.hasNoTraceOf("ann@example.com")
}

func TestErasedItemTakesItsOrder(t *testing.T) {
	w := newWatched(t, itemizedByKey+"max_bad_rows: 5\n")
	w.put("a.jsonl", basket(1, 1, "old:1")+basket(2, 1, "a:1", "b:1"))
	w.put("b.jsonl", basket(1, 2, "a:1", "b:1:ann@example.com")+basket(3, 1, "a:x", "b:1:ann@example.com"))
	w.hear(w.sync())
	w.hear(w.erase("recipient", "ann@example.com"))
	w.put("c.jsonl", basket(4, 1, "a:x", "b:1", "c:1:ann@example.com"))
	equal(t, "dropped", w.hear(w.sync()).Dropped, map[string]int64{"erased": 3})
	w.hasItems("2|a|1|2", "2|b|1|2")
	w.want(`select from orderly.dead_letters`)
	w.hasNoTraceOf("ann@example.com")
	w.verified()
}

func TestErasedItemLeavesNoRecordAndSparesTheOthers(t *testing.T) {
	const ann, bob = "ann@example.com", "bob@example.com"
	w := newWatched(t, itemized+"max_bad_rows: 9\n")
	w.put("a.jsonl", basket(1, 1, "a:x", "b:1", "c:1:"+ann)+basket(2, 1, "a:x", "b:1:"+ann)+basket(3, 1, "a:x", "b:x")+basket(4, 1, "a:x")+
		basket(5, 1, "a:1", "b:1:"+ann, "c:x")+`{"id": 6, "day": "2026-03-01", "line_items": {"to": "`+ann+`"}}`)
	w.sync()
	w.fixesLine(2, `{"line_items.0.qty": 2}`)
	w.fixesLine(3, `{"line_items.0.qty": 3, "line_items.1.qty": 3, "line_items.1.to": "`+ann+`"}`)
	w.fixesLine(4, `{"line_items": [{"sku": "a", "to": "`+ann+`"}, {"sku": "b", "qty": 4}]}`)
	w.fixesLine(5, `{"line_items.2.to": "`+bob+`"}`)
	w.sync()
	w.hear(w.erase("recipient", ann))
	want := []string{"1|b|1|1", "2|a|2|2", "3|a|3|3", "4|b|4|4", "5|a|1|5"}
	w.hasItems(want...)
	w.hasNoTraceOf(ann)

	w.hear(w.erase("recipient", bob)) // it is in a fix alone, of a letter that has no record
	w.put("b.jsonl", basket(7, 1, "a:x", "b:1:"+ann, "c:7"))
	w.hear(w.sync())
	w.hasItems(append(want, "7|c|7|1")...)
	w.want(`select line, record is null from orderly.dead_letters where path = 'b.jsonl'`, "1|t")
	w.hasNoTraceOf(ann, bob)
	w.verified()
}

func TestChangesThatEachCannotFollowNeedARebuild(t *testing.T) {
	s := newShop(t, strings.Replace(itemizedByKey, "type: integer, from", `type: "numeric(6,1)", from`, 1))
	s.put("a.jsonl", basket(1, 1, "a:1", "b:2"))
	s.sync()
	s.edit("numeric(6,1)", "numeric(9,1)")
	s.sync()
	s.edit("numeric(9,1)", "numeric(12,2)")
	s.sync()
	s.hasItems("1|a|1.00|1", "1|b|2.00|1")
	s.verified()

	s.edit("read: {each: line_items}\n", "", "line_items.", "line_items.0.")
	s.refused(s.trySync(SyncOptions{}), "`each` was removed", "--rebuild")
	s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
	s.hasItems("1|a|1.00|1")
	s.edit("day: day\n", "day: day\nread: {each: line_items}\n", "line_items.0.", "line_items.")
	s.refused(s.trySync(SyncOptions{}), "`each` was added", "--rebuild")
}

func TestEachFollowsRowsThatATriggerHasChanged(t *testing.T) {
	s := newShop(t, itemized)
	s.put("a.jsonl", basket(1, 1, "a:1"))
	s.sync()
	s.query(`create function shout() returns trigger language plpgsql as 'begin new.sku = upper(new.sku); return new; end'`)
	s.query(`create trigger shout before insert on orders for each row execute function shout()`)
	s.put("b.jsonl", basket(2, 1, "a:1"))
	s.sync()
	s.put("b.jsonl", basket(2, 1, "a:1", "b:1"))
	s.sync()
	s.hasItems("1|a|1|1", "2|A|1|1", "2|B|1|1")
}

// Its rows are more than a run may count, and than Rank fetches at a time.
func TestRecordWithVeryManyItems(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, itemizedByKey)
	record := func(count int) string {
		items := make([]string, count)
		for i := range items {
			items[i] = fmt.Sprintf("s%d:1", i/2)
		}
		return basket(1, 1, items...)
	}
	s.put("a.jsonl", record(70_000))
	s.sync()
	s.put("b.jsonl", record(69_997))
	s.wrote(s.sync(), 69_997, 70_000, 0)
	s.want(`select count(*), count(distinct sku), max(_line) from orders`, "69997|34999|1")
	s.verified()
}
