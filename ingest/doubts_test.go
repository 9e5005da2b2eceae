package ingest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/hold"
)

// lineItems spells so many lines of each order from first to last.
func lineItems(first, last, lines int) (rows []string) {
	for id := first; id <= last; id++ {
		for line := range lines {
			rows = append(rows, fmt.Sprintf("%d,2026-03-01,1,%d", id, line+1))
		}
	}
	return rows
}

func TestShrinkingIsCountedInOrdersThatReallyLeave(t *testing.T) {
	for name, c := range map[string]struct {
		settings      string
		before, after []string
		elsewhere     []string
		held          bool
	}{
		"over half":             {settings: plain, before: ordersOn("03-01", 1, 21), after: ordersOn("03-01", 1, 10), held: true},
		"just half":             {settings: plain, before: ordersOn("03-01", 1, 22), after: ordersOn("03-01", 1, 11)},
		"only ten":              {settings: keyed, before: ordersOn("03-01", 1, 10)},
		"every row changed":     {settings: plain, before: ordersOn("03-01", 1, 20), after: ordersOn("03-01", 21, 40)},
		"every key changed":     {settings: keyed, before: ordersOn("03-01", 1, 20), after: ordersOn("03-01", 21, 40), held: true},
		"orders on another day": {settings: keyed, before: ordersOn("03-02", 1, 20), after: ordersOn("03-01", 1, 20)},
		"fewer lines":           {settings: many, before: lineItems(1, 12, 5), after: lineItems(1, 12, 1)},
		"few large orders":      {settings: many, before: lineItems(1, 10, 5)},
		"many small orders":     {settings: many, before: slices.Concat(lineItems(1, 12, 1), lineItems(13, 17, 10)), after: lineItems(13, 17, 10), held: true},
		"another file has most": {settings: keyed, before: ordersOn("03-01", 1, 40), elsewhere: ordersOn("03-01", 1, 25)},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, c.settings)
			s.put("a.csv", csv(c.before...))
			s.load("b.csv", c.elsewhere...)
			const rows = `select id, day, amount from orders order by 1, 3`
			before := s.query(rows)
			if s.put("a.csv", csv(c.after...)); c.held {
				s.syncHolds(hold.Shrinks, "a.csv")
				s.want(rows, before...)
				s.accept("a.csv")
			}
			s.sync()
			s.counts(len(c.after) + len(c.elsewhere))
			s.verified()
		})
	}
}

func TestShrinkingCountsOnlyRowsOfEarlierRuns(t *testing.T) {
	s := newShop(t, keyed+snapshots)
	s.batchFiles = 1
	s.put("1.csv", csv(ordersOn("03-01", 1, 90)...))
	s.load("2.csv", ordersOn("03-01", 1, 30)...)
	s.put("3.csv", csv(ordersOn("03-01", 1, 90)...))
	s.load("4.csv", ordersOn("03-01", 1, 31)...)
	s.put("5.csv", csv(ordersOn("03-01", 1, 90)...))
	s.put("6.csv", csv(ordersOn("03-01", 1, 12)...))
	s.syncHolds(hold.Shrinks, "6.csv", "19 of the 31 orders")
	s.hasOrders(1, 90)
}

func TestOneShopsSnapshotIsJudgedAgainstItsOwnRows(t *testing.T) {
	s := newShop(t, strings.Replace(plain, "}", `, shop: {type: text, from_path: "^([^/]+)/"}}`, 1)+snapshots+"replaces_per: shop\n")
	s.put("big/1.csv", csv(ordersOn("03-01", 101, 200)...))
	s.load("small/1.csv", ordersOn("03-01", 1, 20)...)
	s.put("small/2.csv", csv())
	s.syncHolds(hold.Shrinks, "small/2.csv", "20 of the 20")
	s.hasOrders(1, 20, 101, 200)
}

func TestFileCutInItsLastRowIsHeld(t *testing.T) {
	s := newShop(t, plain)
	whole := csv("1,2026-03-01,1,10", "2,2026-03-01,1,1234.50")
	s.put("a.csv", whole)
	s.sync()
	s.put("a.csv", strings.TrimSuffix(whole, "34.50\n"))
	s.syncHolds(hold.Cut, "without a line end")
	s.amounts("1|10.00", "2|1234.50")

	s.put("a.csv", whole+"3,2026-03-01,1,30")
	s.sync()
	s.put("a.csv", strings.TrimSuffix(whole, "\n"))
	s.sync()
	s.amounts("1|10.00", "2|1234.50")
}

func TestWindowThatStartsWithinADayIsHeld(t *testing.T) {
	reversed := func(rows []string) []string {
		rows = slices.Clone(rows)
		slices.Reverse(rows)
		return rows
	}
	asIs := func(rows []string) []string { return rows }
	for name, c := range map[string]struct {
		settings string
		arrange  func([]string) []string
	}{
		"no key": {plain, asIs}, "one": {keyed, asIs}, "many": {many, asIs}, "newest first": {plain, reversed},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, c.settings+windows)
			s.load("1.csv", c.arrange(slices.Concat(ordersOn("03-01", 1, 12), ordersOn("03-02", 13, 14)))...)
			s.put("2.csv", csv(c.arrange(slices.Concat(ordersOn("03-01", 4, 12), ordersOn("03-02", 13, 15)))...))
			s.syncHolds(hold.Cut, "2.csv", "the first 3 orders", "2026-03-01", "`key` in place of `replaces`")
			s.hasOrders(1, 14)

			s.load("2.csv", c.arrange(slices.Concat(ordersOn("03-01", 3, 8), ordersOn("03-02", 13, 15)))...)
			s.hasOrders(3, 8, 13, 15)
		})
	}
}

func TestFirstOrdersOfADayAreThoseWithTheEarliestTimes(t *testing.T) {
	s := newShop(t, strings.Replace(plain, "day: date", "day: timestamptz", 1)+windows)
	at := func(hours ...int) (rows []string) {
		for _, hour := range hours {
			rows = append(rows, fmt.Sprintf("%d,2026-03-01T%02[1]d:00:00Z,1,10", hour))
		}
		return rows
	}
	s.load("1.csv", at(14, 15, 16, 3, 17, 1, 18, 2)...)
	s.put("2.csv", csv(at(14, 15, 16, 17, 18)...))
	s.syncHolds(hold.Cut, "the first 3 orders")
	s.load("2.csv", at(3, 17, 1, 18, 2)...)
	s.hasOrders(1, 3, 17, 18)
}

func TestNameThatIsReusedForTheNextDayIsHeld(t *testing.T) {
	for answer, want := range map[string][]int{"on_overwrite: replace": {12, 13}, "on_overwrite: accumulate": {1, 13}} {
		t.Run(answer, func(t *testing.T) {
			s := newShop(t, keyed)
			s.load("today.csv", slices.Concat(ordersOn("03-01", 1, 5), ordersOn("03-02", 6, 11))...)
			s.put("today.csv", csv(slices.Concat(ordersOn("03-02", 6, 11), ordersOn("03-03", 12, 13))...))
			s.syncHolds(hold.Window, "2026-03-01", "2026-03-03", "`on_overwrite: accumulate`", "`on_overwrite: replace`")
			s.hasOrders(1, 11)
			s.settings += answer
			s.sync()
			s.hasOrders(min(want[0], 6), want[1])
		})
	}
}

func TestSmallFileMayMoveOnToAnotherDayOnce(t *testing.T) {
	s := newShop(t, plain)
	s.load("today.csv", ordersOn("03-01", 1, 10)...)
	s.load("today.csv", ordersOn("03-02", 11, 12)...)
	s.put("today.csv", csv(ordersOn("03-03", 13, 14)...))
	s.syncHolds(hold.Window)
	s.hasOrders(11, 12)
}

func TestRotatedFileIsNotHeld(t *testing.T) {
	s := newShop(t, plain)
	s.load("today.csv", ordersOn("03-01", 1, 20)...)
	s.put("archive/03-01.csv", csv(ordersOn("03-01", 1, 20)...))
	s.wrote(s.load("today.csv", ordersOn("03-02", 21, 40)...), 20, 0, 20)
	s.hasOrders(1, 40)
	s.verified()
}

func TestRowsThatWouldCountTwiceAreHeld(t *testing.T) {
	s := newShop(t, plain)
	s.put("export-9.csv", csv(ordersOn("03-01", 1, 30)...))
	s.put("export-10.csv", csv(ordersOn("03-01", 30, 60)...))
	s.put("export-11.csv", csv(ordersOn("03-01", 61, 62)...))
	s.syncHolds(hold.Overlap, "export-10.csv: 1 of its 31 rows", "export-9.csv", "`key`")
	s.hasOrders(1, 30, 61, 62)

	s.settings = keyed
	s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
	s.hasOrders(1, 62)
}

func TestSalesThatMerelyLookAlikeAreNotHeld(t *testing.T) {
	s := newShop(t, plain)
	s.load("till-1.csv", ordersOn("03-01", 1, 3)...)
	s.load("till-2.csv", slices.Concat(ordersOn("03-01", 3, 12), ordersOn("03-01", 12, 12))...)
	s.put("till-3.csv", csv(slices.Concat(ordersOn("03-01", 11, 20), ordersOn("03-01", 20, 20))...))
	s.syncHolds(hold.Overlap, "till-3.csv: 2 of its 11 rows")
	s.hasOrders(1, 3, 3, 12, 12, 12)
}

func TestLineItemsUnderAOneRowKeyAreHeld(t *testing.T) {
	s := newShop(t, keyed)
	s.put("a.csv", csv(lineItems(1, 2, 2)...))
	s.put("b.csv", csv("5,2026-03-01,1,1", "5,2026-03-01,1,1", "6,2026-03-01,,1", "6,2026-03-01,2,2"))
	s.syncHolds(hold.Ties, "a.csv: line 2 and line 3 differ", "`rows_per_key: many`", "`accept: [ties]`")
	s.amounts("5|1.00", "6|2.00")

	s.settings = many
	s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
	s.want(`select id, amount from orders where id < 5 order by 1, 2`, "1|1.00", "1|2.00", "2|1.00", "2|2.00")
}

func TestChangeThatLosesOnlyForItsNullVersionIsHeld(t *testing.T) {
	for name, settings := range map[string]string{"one": keyed, "many": many} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, settings)
			s.load("2.csv", "1,2026-03-01,1,10")
			s.load("1.csv", "1,2026-03-01,,5")
			s.load("3.csv", "1,2026-03-01,,10")
			s.put("4.csv", csv("1,2026-03-01,,-10"))
			s.syncHolds(hold.Ties, "4.csv", "line 2", "2.csv", "version is null")
			s.amounts("1|10.00")
		})
	}
}

func TestRenamedHeaderIsHeld(t *testing.T) {
	s := newShop(t, keyed)
	renamed := func(rows ...string) string { return strings.Replace(csv(rows...), "amount", "total", 1) }
	s.put("1.csv", csv("1,2026-03-01,1,10"))
	s.put("2.csv", renamed("2,2026-03-02,1,20"))
	s.put("3.csv", renamed("3,2026-03-03,1,30"))
	held := s.isHolding(s.trySync(SyncOptions{}), "2.csv|columns", "3.csv|columns").Held
	mentions(t, held[0].Reason, "no field for amount, which 1.csv filled", "`from: [\"amount\", \"total\"]`")
	s.amounts("1|10.00")

	s.edit(`amount: "numeric(12,2)"`, `amount: {type: "numeric(12,2)", from: ["amount", "total"]}`)
	s.sync()
	s.amounts("1|10.00", "2|20.00", "3|30.00")
}

func TestFileThatWouldPutNullsInPlaceOfValuesIsHeld(t *testing.T) {
	s := newShop(t, keyed)
	s.put("orders-1.csv", csv("1,2026-03-01,1,10", "2,2026-03-01,1,20"))
	s.put("shipments-1.csv", "id,day,version\n1,2026-03-04,2\n")
	s.syncHolds(hold.Columns, "shipments-1.csv", "nulls in place of values")
	s.amounts("1|10.00", "2|20.00")

	s.accept("shipments-1.csv")
	s.put("orders-2.csv", "id,day,version\n2,2026-03-04,2\n")
	s.sync()
	s.amounts("1|", "2|")
}

func TestColumnThatNewOrdersMerelyLackIsNotHeld(t *testing.T) {
	s := newShop(t, keyed)
	s.put("1.csv", csv("1,2026-03-01,1,10"))
	s.put("2.csv", "id,day,version\n2,2026-03-01,1\n")
	s.sync()
	s.amounts("1|10.00", "2|")
}

func TestRewrittenFolderWithoutDeliveryIsHeld(t *testing.T) {
	for _, road := range []string{"sweep", "event"} {
		t.Run(road, func(t *testing.T) {
			s := newShop(t, plain)
			s.put("_SUCCESS", "")
			s.put("dt=1/a.csv", csv("1,2026-03-01,1,10"))
			s.load("dt=2/a.csv", "2,2026-03-02,1,20")
			s.load("dt=2/b.csv", "3,2026-03-02,1,30")
			s.delete("dt=1/a.csv")
			s.put("dt=1/b.csv", csv("1,2026-03-01,1,11"))
			if road == "event" {
				s.isHolding(s.trySync(SyncOptions{Paths: []string{"dt=1/b.csv"}}), "dt=1/b.csv|rewritten")
			}
			s.syncHolds(hold.Rewritten, "`delivery: {marker: _SUCCESS}`")
			s.amounts("1|10.00", "2|20.00", "3|30.00")

			s.put("_SUCCESS", "")
			s.settings += marked
			s.sync()
			s.amounts("1|11.00", "2|20.00", "3|30.00")
		})
	}
}

func TestSnapshotInSiblingFoldersIsHeld(t *testing.T) {
	for name, settings := range keyModes {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, settings+snapshots+marked)
			s.putInOrder([2]string{"d/1/p.csv", csv(ordersOn("03-01", 1, 11)...)}, [2]string{"d/1/_SUCCESS"},
				[2]string{"d/2/p.csv", csv(ordersOn("03-01", 12, 22)...)}, [2]string{"d/2/_SUCCESS"})
			s.syncHolds(hold.Disjoint, "d/2: it shares no key or row with d/1", "`group`")
			s.hasOrders(1, 11)
			s.accept("d/2/p.csv")
			s.hasOrders(12, 22)
		})
	}
}

func TestSnapshotWhoseRowsAllChangedIsKnownByItsKeys(t *testing.T) {
	s := newShop(t, keyed+snapshots)
	s.put("1.csv", csv(ordersOn("03-01", 1, 11)...))
	s.load("2.csv", ordersOn("03-02", 1, 11)...)
	s.load("3.csv", ordersOn("03-03", 1, 11)...)
	s.load("3.csv", ordersOn("03-04", 1, 12)...)
	s.hasOrders(1, 12)
}

func TestRowsThatAReaderWouldLeaveOutAreHeld(t *testing.T) {
	s := newShop(t, plain+"read: {footer: ^TOTAL}\n")
	s.put("a.csv", csv("1,2026-03-01,1,10", "TOTAL,,,10", "2,2026-03-01,1,20"))
	s.put("b.csv", csv("3,2026-03-01,1,$30", "4,2026-03-01,1,€40"))
	s.put("c.csv", csv("5,2026-03-01,1,$50", "TOTAL,,,50"))
	s.isHolding(s.trySync(SyncOptions{}), "a.csv|left_out", "b.csv|currencies")
	s.amounts("5|50.00")
}
