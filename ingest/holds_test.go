package ingest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/hold"
)

// ordersOn spells the orders from first to last, each with version 1 and an amount of 10.
func ordersOn(day string, first, last int) (rows []string) {
	for id := first; id <= last; id++ {
		rows = append(rows, fmt.Sprintf("%d,2026-%s,1,10", id, day))
	}
	return rows
}

// hasOrders expects each order from first to last once, for each such pair, and no other.
func (s *shop) hasOrders(bounds ...int) {
	s.t.Helper()
	var ids []int
	for pair := range slices.Chunk(bounds, 2) {
		for id := pair[0]; id <= pair[1]; id++ {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	s.want(`select id from orders order by 1`, strings.Fields(strings.Trim(fmt.Sprint(ids), "[]"))...)
}

// isHolding expects just these to stand held, each spelled "name|kind".
func (s *shop) isHolding(result Result, held ...string) Result {
	s.t.Helper()
	var got []string
	for _, h := range s.ends(Attention, result).Held {
		got = append(got, h.Name+"|"+h.Kind)
	}
	equal(s.t, "held", got, held)
	return result
}

// syncHolds syncs, and expects one content to stand held with these words.
func (s *shop) syncHolds(kind hold.Kind, words ...string) Result {
	s.t.Helper()
	result := s.ends(Attention, s.trySync(SyncOptions{}))
	if len(result.Held) != 1 || result.Held[0].Kind != string(kind) {
		s.t.Fatalf("held: %v, want one for %s", result.Held, kind)
	}
	mentions(s.t, result.Held[0].Name+": "+result.Held[0].Reason, words...)
	return result
}

func (s *shop) tryAccept(options AcceptOptions) Result {
	s.t.Helper()
	return s.try(func(w *Worker) ([]Result, error) { return w.Accept(s.t.Context(), options) })
}

func (s *shop) accept(paths ...string) {
	s.t.Helper()
	s.ends(Success, s.tryAccept(AcceptOptions{Paths: paths}))
}

// emptiedShop has 20 orders, whose file has been overwritten by its header.
func emptiedShop(t *testing.T, settings string) *shop {
	s := newShop(t, settings)
	s.load("a.csv", ordersOn("03-01", 1, 20)...)
	s.put("a.csv", csv())
	s.syncHolds(hold.Shrinks, "a.csv: it would take 20 of the 20 orders", "`orderly accept a.csv`")
	s.bucket.Downloads()
	return s
}

func TestHeldFileKeepsItsRowsAndIsReadAgainOnlyAfterAChange(t *testing.T) {
	s := emptiedShop(t, keyed)
	s.syncHolds(hold.Shrinks)
	s.isHolding(s.trySync(SyncOptions{Paths: []string{"a.csv"}}), "a.csv|shrinks")
	equal(t, "downloads", s.bucket.Downloads(), nil)
	equal(t, "unverifiable", s.verified().Unverifiable, []string{"a.csv"})

	s.put("b.csv", csv(ordersOn("03-02", 21, 22)...))
	s.syncHolds(hold.Shrinks)
	equal(t, "downloads", s.bucket.Downloads(), []string{"in/b.csv", "in/a.csv"})
	s.hasOrders(1, 22)

	s.put("c.csv", csv(ordersOn("03-01", 1, 15)...))
	s.sync("c.csv")
	s.hasOrders(1, 15, 21, 22)
	s.verified()
}

func TestHoldEndsWhenTheContentIsPutBackOrCorrected(t *testing.T) {
	s := emptiedShop(t, plain)
	s.put("a.csv", csv(ordersOn("03-01", 1, 20)...))
	s.sync()
	equal(t, "downloads", s.bucket.Downloads(), nil)

	s.put("a.csv", csv("1,2026-03-01,1,x"))
	s.syncRejects("a.csv")
	s.put("a.csv", csv())
	equal(t, "rejections", s.syncHolds(hold.Shrinks).Rejections, nil)
	s.load("a.csv", ordersOn("03-01", 1, 19)...)
	s.hasOrders(1, 19)
	s.want(`select name from orderly.holds`)
}

func TestAcceptedContentLoadsForGoodAndNoOtherDoes(t *testing.T) {
	s := emptiedShop(t, plain)
	before := s.query(everything)
	equal(t, "rows deleted", s.ends(Success, s.tryAccept(AcceptOptions{Paths: []string{"a.csv"}, DryRun: true})).RowsDeleted, 20)
	s.want(everything, before...)
	s.refused(s.tryAccept(AcceptOptions{Paths: []string{"b.csv"}}), "nothing is held at b.csv")

	s.put("a.csv", csv(ordersOn("03-01", 1, 2)...))
	s.isHolding(s.tryAccept(AcceptOptions{Paths: []string{"a.csv"}}), "a.csv|shrinks")
	s.hasOrders(1, 20)
	s.accept("*.csv")
	s.hasOrders(1, 2)

	s.load("a.csv", ordersOn("03-01", 1, 20)...)
	s.load("a.csv", ordersOn("03-01", 1, 2)...)
	s.hasOrders(1, 2)
}

func TestSettingsAnswerAHold(t *testing.T) {
	for _, answer := range []string{"accept: shrinks", "accept: [ties, shrinks]", "accept: all"} {
		t.Run(answer, func(t *testing.T) {
			s := emptiedShop(t, plain)
			s.settings += answer
			s.sync()
			s.hasOrders()
		})
	}
}

func TestAllowingAMassDeleteAnswersOnlyThat(t *testing.T) {
	s := emptiedShop(t, plain)
	s.putTwice("b.csv", "c.csv", ordersOn("03-05", 31, 32))
	s.isHolding(s.trySync(SyncOptions{AllowMassDelete: true}), "c.csv|overlap")
	s.hasOrders(31, 32)
}

// putTwice uploads the same rows twice.
func (s *shop) putTwice(path, copied string, rows []string) {
	s.put(path, csv(rows...))
	s.put(copied, csv(rows...))
}

func TestContentThatHasLoadedIsNeverHeld(t *testing.T) {
	s := newShop(t, plain+"accept: overlap\n")
	s.putTwice("a.csv", "b.csv", ordersOn("03-01", 1, 2))
	s.sync()
	s.settings = plain
	s.ends(Success, s.tryReingest(ReingestOptions{All: true}))
	s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
	s.hasOrders(1, 2, 1, 2)
}

func TestRebuildLetsNoDestructiveContentPast(t *testing.T) {
	s := emptiedShop(t, keyed)
	s.refused(s.tryReingest(ReingestOptions{Rebuild: true}), "a.csv is held", "--keep-missing")
	s.isHolding(s.tryReingest(ReingestOptions{Rebuild: true, KeepMissing: true}), "a.csv|shrinks")
	s.hasOrders(1, 20)
}

func TestAtomicRunLoadsNothingWhileAnythingIsHeld(t *testing.T) {
	s := emptiedShop(t, keyed)
	s.put("b.csv", csv(ordersOn("03-02", 21, 22)...))
	warns(t, s.isHolding(s.trySync(SyncOptions{Atomic: true}), "a.csv|shrinks"), "nothing was loaded")
	s.hasOrders(1, 20)
	s.put("c.csv", csv(ordersOn("03-01", 1, 15)...))
	s.ends(Success, s.trySync(SyncOptions{Atomic: true}))
	s.hasOrders(1, 15, 21, 22)
}

func TestDryRunPredictsAHoldAndRecordsNone(t *testing.T) {
	s := newShop(t, plain)
	s.putTwice("a.csv", "b.csv", ordersOn("03-01", 1, 2))
	predicted := s.isHolding(s.trySync(SyncOptions{DryRun: true}), "b.csv|overlap")
	equal(t, "files", predicted.Files, []string{"a.csv"})
	s.want(`select name from orderly.holds`)
	equal(t, "held", s.syncHolds(hold.Overlap).Held, predicted.Held)
}

const goneHolds = `select name from orderly.holds where gone`

func TestHeldFileThatIsDeletedIsRememberedUntilPurged(t *testing.T) {
	s := newShop(t, plain)
	s.load("a.csv", ordersOn("03-01", 1, 2)...)
	s.put("b.csv", csv(ordersOn("03-01", 2, 3)...))
	s.put("c.csv", csv(ordersOn("03-01", 2, 4)...))
	s.isHolding(s.trySync(SyncOptions{}), "b.csv|overlap", "c.csv|overlap")
	s.delete("b.csv")
	s.settings += "exclude: c.csv\n"
	s.sync()
	s.want(goneHolds, "b.csv")
	equal(t, "warnings", s.purge("b.csv").Warnings, nil)
	s.want(`select name from orderly.holds`)
	s.hasOrders(1, 2)
}

func TestBadSnapshotStopsMatteringOnceALaterOneReplacesIt(t *testing.T) {
	s := newShop(t, plain+snapshots)
	s.load("all-1.csv", ordersOn("03-01", 1, 30)...)
	s.put("all-2.csv", csv(ordersOn("03-01", 1, 3)...))
	s.put("all-3.csv", csv(ordersOn("03-01", 1, 4)...))
	s.isHolding(s.trySync(SyncOptions{}), "all-2.csv|shrinks", "all-3.csv|shrinks")
	s.delete("all-3.csv")
	s.syncHolds(hold.Shrinks, "all-2.csv")
	s.want(goneHolds, "all-3.csv")
	s.hasOrders(1, 30)

	s.load("all-4.csv", ordersOn("03-01", 2, 31)...)
	s.want(`select name from orderly.holds`)
	s.hasOrders(2, 31)
	s.verified()
}

func TestDeliveryIsHeldWhileSomeOfItsPartsExpire(t *testing.T) {
	s := newShop(t, keyed+marked)
	s.putInOrder([2]string{"d/1.csv", csv(ordersOn("03-01", 1, 2)...)}, [2]string{"d/2.csv", csv(ordersOn("03-01", 3, 4)...)}, [2]string{"d/_SUCCESS"})
	s.sync()
	s.delete("d/1.csv")
	s.putInOrder([2]string{"d/3.csv", csv("5,2026-03-01,1,10", "5,2026-03-01,1,11")}, [2]string{"d/_SUCCESS"})
	s.syncHolds(hold.Ties, "d: ")
	s.hasOrders(1, 4)
	s.accept("d")
	s.hasOrders(1, 5)
}
