package ingest

import (
	"testing"

	"github.com/orderly/orderly/internal/hold"
)

func (s *shop) tryUndo(options UndoOptions) Result {
	s.t.Helper()
	return s.try(func(w *Worker) ([]Result, error) { return w.Undo(s.t.Context(), options) })
}

// undoes expects that to download nothing, and to leave these held.
func (s *shop) undoes(run Result, names ...string) Result {
	s.t.Helper()
	for i := range names {
		names[i] += "|undone"
	}
	s.bucket.Downloads()
	result := s.isHolding(s.tryUndo(UndoOptions{Run: run.Run}), names...)
	equal(s.t, "downloads", s.bucket.Downloads(), nil)
	return result
}

// ageLoads moves all runs and their loads back in time.
func (s *shop) ageLoads(interval string) {
	s.query(`update orderly.loads set loaded_at = loaded_at - interval '` + interval + `'`)
	s.query(`update orderly.runs set started_at = started_at - interval '` + interval + `', finished_at = finished_at - interval '` + interval + `'`)
}

func TestUndoPutsBackWhatARunReplacedAndHoldsItsContent(t *testing.T) {
	for name, settings := range map[string]string{"no key": plain, "one row": keyed, "many rows": many, "no day": "columns: {id: bigint, amount: \"numeric(12,2)\"}\nkey: id\non_new_column: ignore\n"} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, settings)
			s.load("a.csv", order(1, 1, 10), order(2, 2, 20), order(3, 2, 30))
			s.put("b.csv", csv(order(5, 3, 50)))
			wrong := s.load("a.csv", order(1, 1, 10), order(2, 2, 2000), order(4, 3, 40))
			s.load("c.csv", order(6, 3, 60))

			dry := s.isHolding(s.tryUndo(UndoOptions{Run: wrong.Run, DryRun: true}), "a.csv|undone", "b.csv|undone")
			s.amounts("1|10.00", "2|2000.00", "4|40.00", "5|50.00", "6|60.00")
			s.sync()

			result := s.undoes(wrong, "a.csv", "b.csv")
			s.wrote(result, 2, 3, 0)
			equal(t, "what the dry run said", dry.RowsDeleted, result.RowsDeleted)
			equal(t, "undone and restored", [][]string{result.Undone, result.Restored}, [][]string{{"a.csv", "b.csv"}, {"a.csv"}})
			s.amounts("1|10.00", "2|20.00", "3|30.00", "6|60.00")

			s.isHolding(s.trySync(SyncOptions{}), "a.csv|undone", "b.csv|undone")
			equal(t, "downloads", s.bucket.Downloads(), nil)
			s.isHolding(s.tryReingest(ReingestOptions{All: true}), "a.csv|undone", "b.csv|undone")
			s.amounts("1|10.00", "2|20.00", "3|30.00", "6|60.00")
			s.refused(s.tryUndo(UndoOptions{Run: wrong.Run}), "nothing was undone", "undone already")

			s.delete("b.csv")
			s.load("a.csv", order(1, 1, 10), order(2, 2, 21), order(3, 2, 30))
			s.amounts("1|10.00", "2|21.00", "3|30.00", "6|60.00")
			s.verified()
			equal(t, "faults of origins", s.originFaults(), nil)
		})
	}
}

func TestUndoneContentLoadsAgainOnceItIsAccepted(t *testing.T) {
	s := newShop(t, keyed)
	s.load("a.csv", order(1, 1, 10))
	s.undoes(s.load("a.csv", order(1, 1, 11)), "a.csv")
	s.syncHolds(hold.Undone, "run 2", "`orderly accept a.csv`")
	s.accept("a.csv")
	s.amounts("1|11.00")
	s.isHolding(s.tryUndo(UndoOptions{Path: "a.csv"}), "a.csv|undone")
	s.amounts("1|10.00")
}

func TestUndoOfAPathLeavesTheRestOfItsRun(t *testing.T) {
	s := newShop(t, keyed)
	s.put("a.csv", csv(order(1, 1, 10)))
	s.load("b.csv", order(1, 1, 11), order(2, 1, 20))
	s.isHolding(s.tryUndo(UndoOptions{Path: "b.csv"}), "b.csv|undone")
	s.amounts("1|10.00")
	s.refused(s.tryUndo(UndoOptions{Path: "c.csv"}), "nothing was undone", "c.csv")
}

func TestUndoFromTheMiddleChangesWhatALaterUndoPutsBack(t *testing.T) {
	s := newShop(t, keyed)
	s.load("a.csv", order(1, 1, 10))
	second := s.load("a.csv", order(1, 1, 11))
	third := s.load("a.csv", order(1, 1, 12))
	warns(t, s.ends(Success, s.tryUndo(UndoOptions{Run: second.Run})), "no row changes")
	s.amounts("1|12.00")
	s.undoes(third, "a.csv")
	s.amounts("1|10.00")
}

func TestUndoOfASnapshotBringsBackTheOneBeforeThoughItHasExpired(t *testing.T) {
	s := newShop(t, keyed+"replaces: table\n")
	s.load("all-1.csv", order(1, 1, 10), order(2, 1, 20))
	wrong := s.load("all-2.csv", order(1, 1, 11), order(3, 1, 30))
	s.expire("all-1.csv")
	s.undoes(wrong, "all-2.csv")
	s.amounts("1|10.00", "2|20.00")
}

func TestUndoOfARewrittenDeliveryBringsBackItsOldParts(t *testing.T) {
	s := newShop(t, plain+marked)
	s.put("d/part-0-a.csv", csv(order(1, 1, 10)))
	s.put("d/part-1-a.csv", csv(order(2, 2, 20)))
	s.put("d/_SUCCESS", "")
	s.sync()
	s.delete("d/part-0-a.csv")
	s.delete("d/part-1-a.csv")
	s.put("d/part-0-b.csv", csv(order(2, 2, 20), order(1, 1, 1000)))
	s.put("d/_SUCCESS", "")
	wrong := s.sync()
	s.amounts("1|1000.00", "2|20.00")

	s.undoes(wrong, "d")
	s.amounts("1|10.00", "2|20.00")
	s.syncHolds(hold.Undone, "`orderly accept d`")
	s.amounts("1|10.00", "2|20.00")
	s.accept("d")
	s.amounts("1|1000.00", "2|20.00")
}

func TestPartThatWasPutBackCanBePurgedWhileItsDeliveryIsHeld(t *testing.T) {
	s := newShop(t, plain+marked)
	s.putInOrder([2]string{"d/1.csv", csv(order(1, 1, 10))}, [2]string{"d/2.csv", csv(order(2, 1, 20))}, [2]string{"d/_SUCCESS", ""})
	s.sync()
	s.delete("d/1.csv")
	s.delete("d/2.csv")
	s.putInOrder([2]string{"d/3.csv", csv(order(3, 1, 30))}, [2]string{"d/_SUCCESS", ""})
	s.undoes(s.sync(), "d")
	s.isHolding(s.try(func(w *Worker) ([]Result, error) {
		return w.Purge(t.Context(), PurgeOptions{Globs: []string{"d/2.csv"}})
	}), "d|undone")
	s.amounts("1|10.00")
}

func TestRunThatIsTooOldIsNotUndoneAndLeavesNothingStored(t *testing.T) {
	s := newWatched(t, people)
	s.put("a.csv", peopleCSV("1,2026-03-01,1,ALICE,10"))
	s.sync()
	s.put("a.csv", peopleCSV("1,2026-03-01,1,BOB,11"))
	second := s.sync()
	s.ageLoads("7 days")
	s.refused(s.tryUndo(UndoOptions{Run: second.Run}), "nothing was undone", "too old", "`undo_within` is 7d")
	s.want(peopleRows, "1|11")
	s.sync()
	s.hasNoTraceOf(alice)
	s.want(`select count(*) from orderly.files`, "1")
}

func TestNothingIsRememberedWithoutTimeToUndo(t *testing.T) {
	s := newWatched(t, people+"undo_within: 0s")
	s.put("a.csv", peopleCSV("1,2026-03-01,1,ALICE,10"))
	s.sync()
	s.put("a.csv", peopleCSV("1,2026-03-01,1,BOB,11"))
	s.refused(s.tryUndo(UndoOptions{Run: s.sync().Run}), "too old", "`undo_within` is 0s")
	s.hasNoTraceOf(alice)
}

func TestFormerContentCostsOnlyTheRowsThatChanged(t *testing.T) {
	s := newShop(t, keyed)
	s.load("a.csv", orderRange(1, 100)...)
	s.load("a.csv", append(orderRange(1, 99), order(100, 1, 7))...)
	s.want(`select id from `+s.kept(), "100")
}

func TestNoUndoBringsBackAnErasedValue(t *testing.T) {
	for name, settings := range map[string]string{"no key": "", "key": "key: id\nversion: version\n"} {
		t.Run(name, func(t *testing.T) {
			s := newWatched(t, people+settings+"history: forever")
			s.put("a.csv", peopleCSV("1,2026-03-01,1,ALICE,10", "2,2026-03-01,1,BOB,20", "3,2026-03-01,1,BOB,30"))
			s.sync()
			s.put("a.csv", peopleCSV("2,2026-03-01,1,BOB,21", "3,2026-03-01,1,BOB,30"))
			second := s.sync()
			s.erase("email", alice)
			s.hasNoTraceOf(alice, "Quixley")
			s.undoes(second, "a.csv")
			s.want(peopleRows, "2|20", "3|30")
			s.hasNoTraceOf(alice, "Quixley")
		})
	}
}

func TestPurgeReachesFormerContents(t *testing.T) {
	s := newWatched(t, people)
	s.put("b.csv", peopleCSV("2,2026-03-01,1,BOB,20"))
	s.put("a.csv", peopleCSV("1,2026-03-01,1,ALICE,10"))
	s.sync()
	s.put("a.csv", peopleCSV("1,2026-03-01,1,BOB,11"))
	s.sync()
	s.delete("a.csv")
	s.purge("a.csv")
	s.hasNoTraceOf(alice)
}

func TestFormerContentsFollowARenameAndARebuild(t *testing.T) {
	s := newShop(t, keyed)
	s.load("a.csv", order(1, 1, 10), order(2, 2, 20))
	wrong := s.load("a.csv", order(1, 1, 11), order(2, 2, 20))
	s.edit(`amount: "numeric(12,2)"`, `total: {type: "numeric(12,2)", from: amount, renamed_from: amount}`)
	s.sync()
	s.edit("id: bigint", "id: text")
	rebuild := s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
	s.refused(s.tryUndo(UndoOptions{Run: rebuild.Run}), "loaded no new content")
	s.undoes(wrong, "a.csv")
	s.want(`select id || '', total from orders order by 1`, "1|10.00", "2|20.00")
}

func TestUndoNeedsOneThingToUndo(t *testing.T) {
	s := newShop(t, keyed)
	worker := s.open()
	defer worker.Close()
	for options, words := range map[UndoOptions]string{{}: "say what to undo", {Run: 1, Path: "a.csv"}: "in one way", {Run: 9}: "there is no run 9"} {
		_, err := worker.Undo(t.Context(), options)
		if err == nil {
			t.Fatalf("%+v was not refused", options)
		}
		mentions(t, err.Error(), words)
	}
}
