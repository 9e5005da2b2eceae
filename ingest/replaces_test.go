package ingest

import (
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/hold"
)

const (
	snapshots    = "replaces: table\n"
	windows      = "replaces: days\n"
	accumulating = "on_overwrite: accumulate\n"
	cancelling   = "drop_rows: {cancelled: amount = 0}\n"
)

func TestSnapshotReplacesTheTableAndGivesItBack(t *testing.T) {
	keyModes.times(rowSettings).run(t, snapshots, func(t *testing.T, s *shop) {
		s.load("1.csv", order(1, 1, 10), order(2, 2, 20), "3,2026-04-01,9,30")
		result := s.load("3.csv", order(1, 1, 10), "3,2026-04-01,1,31")
		if equal(t, "warnings", result.Warnings, nil); s.has("skip") {
			s.wrote(result, 1, 2, 1)
		}
		s.wrote(s.load("2.csv", order(4, 1, 40)), 0, 0, 0)
		s.amounts("1|10.00", "3|31.00")
		s.want(`select count(*) from `+s.kept(), "3")
		s.delete("1.csv")
		s.delete("2.csv")
		s.put("4.csv", csv("5,2026-03-01,1,much"))
		s.syncRejects("4.csv")
		s.amounts("1|10.00", "3|31.00")
		s.verified()

		s.load("4.csv")
		s.holds()
		s.verified()
		s.delete("3.csv")
		s.delete("4.csv")
		s.purge("[34].csv")
		s.amounts("4|40.00")
		s.purge("2.csv")
		s.amounts("1|10.00", "2|20.00", "3|30.00")
		s.verified()
	})
}

func TestWindowReplacesItsDays(t *testing.T) {
	keyModes.times(rowSettings).run(t, windows, func(_ *testing.T, s *shop) {
		s.load("1.csv", order(1, 1, 10), order(2, 2, 20), order(3, 2, 30), order(4, 3, 40))
		s.delete("1.csv")
		s.load("2.csv", order(2, 2, 20), order(5, 4, 50))
		s.amounts("1|10.00", "2|20.00", "4|40.00", "5|50.00")
		s.verified()
		s.load("2.csv", order(5, 4, 50))
		s.amounts("1|10.00", "2|20.00", "3|30.00", "4|40.00", "5|50.00")
		s.verified()
	})
}

func TestOrderThatMovedAndWasCancelledDoesNotReturn(t *testing.T) {
	nights := map[string][]string{
		"1.csv": {order(1, 1, 10), order(2, 1, 20), order(3, 1, 30)},
		"2.csv": {order(1, 2, 10), order(4, 2, 40), order(2, 1, 0)},
		"3.csv": {order(4, 2, 40)},
	}
	for _, road := range []string{"123", "321", "132", "231"} {
		t.Run(road, func(t *testing.T) {
			keyedModes.run(t, windows+cancelling, func(t *testing.T, s *shop) {
				for night := range strings.SplitSeq(road, "") {
					s.load(night+".csv", nights[night+".csv"]...)
				}
				s.amounts("3|30.00", "4|40.00")
				equal(t, "order 1", s.explain("1"), []string{"2.csv:2 replaced by a greater path", "1.csv:2 lost to a replaced row from a greater path"})
				equal(t, "order 4", s.explain("4"), []string{"3.csv:2 wins", "2.csv:3 replaced by a greater path"})
				s.verified()
			})
		})
	}
}

func TestFilesReplaceEachOtherOnlyWithinAShop(t *testing.T) {
	settings := strings.Replace(plain, "{", `{shop: {type: integer, from_path: "shop=(\\d+)"}, `, 1) + "replaces_per: shop\n"
	cases{"table": snapshots, "days": windows}.run(t, settings, func(_ *testing.T, s *shop) {
		s.load("1/shop=1.csv", order(1, 1, 10))
		s.load("1/shop=2.csv", order(2, 1, 20))
		s.load("2/shop=01.csv", order(3, 1, 30))
		s.amounts("2|20.00", "3|30.00")
		s.verified()

		s.settings = strings.Replace(s.settings, "replaces_per: shop\n", "", 1)
		s.refused(s.trySync(SyncOptions{}), "replaces_per changed", "--rebuild")
		s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
		s.amounts("3|30.00")
	})
}

func TestAllUnderOneMarkerIsOneSnapshot(t *testing.T) {
	s := newShop(t, plain+snapshots+marked)
	s.put("1/day=1/a.csv", csv(order(1, 1, 10)))
	s.put("1/day=2/a.csv", csv(order(2, 2, 20)))
	s.put("1/_SUCCESS", "")
	s.sync("1/_SUCCESS")
	s.delete("1/_SUCCESS")
	s.put("2/day=1/a.csv", csv(order(3, 1, 30)))
	s.waits("2/day=1")
	s.amounts("1|10.00", "2|20.00")
	s.put("2/_SUCCESS", "")
	equal(t, "waiting", s.sync("2/_SUCCESS").Waiting, nil)
	s.amounts("3|30.00")
	s.verified()
}

func TestShortSnapshotOrWindowIsHeldUntilItIsAllowed(t *testing.T) {
	cases{"table": snapshots, "days": windows}.run(t, keyed, func(t *testing.T, s *shop) {
		whole, short := orderRange(1, 30), orderRange(1, 14)
		s.load("1.csv", whole...)
		s.put("2.csv", csv(append(whole, order(31, 1, 1))...))
		s.put("3.csv", csv(short...))
		for _, options := range []SyncOptions{{DryRun: true}, {Atomic: true}} {
			s.isHolding(s.trySync(options), "3.csv|shrinks")
			s.counts(30)
		}
		s.syncHolds(hold.Shrinks, "3.csv: ", "it would take")
		s.counts(31)
		equal(t, "unverifiable", s.verified().Unverifiable, []string{"3.csv"})

		s.ends(Success, s.trySync(SyncOptions{AllowMassDelete: true}))
		s.counts(14)
		s.load("3.csv", whole...)
		s.load("3.csv", short...)
		s.counts(14)

		s.load("4.csv", whole...)
		s.put("5.csv", csv(whole[0]))
		s.syncHolds(hold.Shrinks, "5.csv: ")
		s.load("6.csv", whole...) // which replaces it
		s.want(`select name from orderly.holds where not accepted`)
		s.delete("6.csv")
		s.purge("6.csv")
		s.counts(1)
	})
}

func TestGuardLeavesAFirstLoadAndARebuildAlone(t *testing.T) {
	s := newShop(t, plain+snapshots)
	s.batchFiles = 1
	s.put("1.csv", csv(orderRange(1, 30)...))
	s.load("2.csv", order(1, 1, 1))
	s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
	s.counts(1)
}

func TestOverwrittenFileAccumulates(t *testing.T) {
	cases{"key": keyed, "days": plain + windows}.times(rowSettings).run(t, accumulating, func(t *testing.T, s *shop) {
		purge := func(etag string) Result {
			return s.ends(Success, s.try(func(w *Worker) ([]Result, error) {
				return w.Purge(t.Context(), PurgeOptions{Globs: []string{"last.csv"}, ETag: etag})
			}))
		}
		s.load("last.csv", order(1, 1, 10), order(2, 2, 20))
		first := s.query(`select etag from orderly.manifest`)[0]
		s.put("last.csv", csv("2,2026-03-02,1,much"))
		s.syncRejects("last.csv")
		s.want(`select line from orderly.dead_letters`, "2")
		s.put("last.csv", csv(order(2, 2, 21), order(3, 3, 30)))
		equal(t, "days that differ", s.verify(VerifyOptions{}).Days, []string{"2026-03-02", "2026-03-03"})
		equal(t, "rows in, by a dry run", s.trySync(SyncOptions{DryRun: true}).RowsInserted, 2)
		equal(t, "warnings", s.sync().Warnings, nil)
		s.ends(Success, s.tryReingest(ReingestOptions{All: true}))
		s.holds("1|2026-03-01|10.00|last.csv", "2|2026-03-02|21.00|last.csv", "3|2026-03-03|30.00|last.csv")
		s.entries("last.csv|loaded")
		equal(t, "unverifiable", s.verified().Unverifiable, []string{"last.csv@" + first})
		s.refused(s.tryReingest(ReingestOptions{Rebuild: true}), "--etag")
		if s.has("key:") {
			worker := s.open()
			explanations, err := worker.Explain(t.Context(), "", []string{"2"})
			s.check(worker.Close())
			s.check(err)
			equal(t, "etags", []string{explanations[0].Versions[0].ETag, explanations[0].Versions[1].ETag}, []string{"", first})
		}

		warns(t, s.purge("last.csv"), "not purged")
		warns(t, purge(s.query(`select etag from orderly.manifest`)[0]), "not purged")
		s.counts(3)
		s.load("last.csv", order(4, 4, 40))
		purge(first)
		s.amounts("2|21.00", "3|30.00", "4|40.00")
		s.delete("last.csv")
		s.purge("last.csv")
		s.holds()
		s.want(`select count(*) from orderly.files`, "0")
	})
}

func TestDeleteThatLosesForWantOfAVersionIsHeld(t *testing.T) {
	s := newShop(t, keyed+cancelling)
	s.load("LOAD1.csv", order(1, 1, 10), order(2, 1, 20))
	s.put("2026.csv", csv("1,2026-03-01,,0"))
	s.syncHolds(hold.Ties, "2026.csv: 1 changed order", "would lose to LOAD1.csv only because version is null")
	s.load("2026.csv", "1,2026-03-01,2,0")
	s.amounts("2|20.00")
}
