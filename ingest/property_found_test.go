package ingest

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

// These are the least cases of faults that random histories have found.

func TestSourceThatHasLoadedNothingCanLoseItsName(t *testing.T) {
	s := newShop(t, keyed+"sources: {a: {source: $IN, replaces: table}}\n")
	s.sync()
	s.settings = keyed + "replaces: table\n"
	s.put("1.csv", csv("1,2026-03-01,1,5"))
	s.put("2.csv", csv("1,2026-03-01,1,6"))
	s.sync()
	s.holds("1|2026-03-01|6.00|2.csv")
}

func TestTableWithoutADayComputesAColumnFromStoredOnes(t *testing.T) {
	s := newShop(t, "columns: {id: bigint, name: text, loud: {type: text, sql: upper(name)}}\nkey: id\n")
	s.put("a.csv", "id,name\n1,ann\n2,bob\n")
	s.sync()
	s.put("a.csv", "id,name\n1,ann\n2,bo\n")
	equal(t, "rows unchanged", s.sync().RowsUnchanged, 1)
	s.want(`select id, loud from orders order by 1`, "1|ANN", "2|BO")
}

func TestFileThatIsReadAgainKeepsItsRowThoughATwinIsRemembered(t *testing.T) {
	s := newShop(t, plain+unjudged)
	s.put("a.csv", csv("1,2026-03-01,1,5"))
	s.put("b.csv", csv("1,2026-03-01,1,5"))
	s.sync()
	s.put("a.csv", csv("2,2026-03-01,1,6"))
	s.sync()
	equal(t, "the differences", s.verify(VerifyOptions{}).Differences, nil)
	s.put("b.csv", csv("1,2026-03-01,1,5", "3,2026-03-01,1,7"))
	equal(t, "rows deleted", s.sync().RowsDeleted, 0)
}

func TestAcceptedRewriteLeavesItsPartBehindOnceMore(t *testing.T) {
	s := newShop(t, keyed+unjudged+"delivery: {marker: _SUCCESS}\n")
	s.source = t.TempDir()
	folder := model.Folder{Dir: s.source, Source: model.Source{}, Written: model.Archive{}}
	export := func(other, row string) int64 {
		folder.Put("d/same.csv", model.File{Text: csv("1,2026-03-01,1,5")})
		folder.Put(other, model.File{Text: csv(row)})
		folder.Put("d/_SUCCESS", model.File{})
		s.check(folder.Err())
		return s.sync().Run
	}
	export("d/old.csv", "2,2026-03-01,1,6")
	folder.Delete("d/old.csv")
	run := export("d/new.csv", "3,2026-03-01,1,7")
	s.try(func(w *Worker) ([]Result, error) { return w.Undo(t.Context(), UndoOptions{Run: run}) })
	s.ends(Attention, s.trySync(SyncOptions{}))
	s.want(`select id from orders order by 1`, "1", "2")
	s.try(func(w *Worker) ([]Result, error) { return w.Accept(t.Context(), AcceptOptions{Paths: []string{"d"}}) })
	s.want(`select id from orders order by 1`, "1", "3")
}

func TestUndoWarnsOfAnOrderThatABadRowInAnotherPartHeldBack(t *testing.T) {
	s := newShop(t, many+unjudged+"max_bad_rows: 100%\ndelivery: {marker: _SUCCESS}\n")
	s.put("d/1.csv", csv("1,2026-03-01,1,5"))
	s.put("d/2.csv", csv("1,2026-03-01,1,oops", "2,2026-03-01,1,5"))
	s.put("d/_SUCCESS", "")
	s.sync()
	s.put("d/2.csv", csv("1,2026-03-01,1,6", "2,2026-03-01,1,5"))
	s.put("d/_SUCCESS", "")
	run := s.sync().Run
	undone := s.try(func(w *Worker) ([]Result, error) { return w.Undo(t.Context(), UndoOptions{Run: run}) })
	warns(t, undone, "d/1.csv", "incomplete")
}

func TestPartThatIsOnlyReadAgainDoesNotHideAMove(t *testing.T) {
	cases := map[string]struct{ settings, before string }{
		"as bad rows are tolerated": {settings: "max_bad_rows: 100%\n", before: "select 1"},
		"as its entry was cleared":  {before: "delete from orderly.manifest where path = 'a/1.csv'"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, many+unjudged+c.settings+"delivery: {marker: _SUCCESS}\n")
			s.put("a/1.csv", csv("1,2026-03-01,1,5"))
			s.put("b/1.csv", csv("2,2026-03-01,1,6"))
			s.put("c/1.csv", csv("2,2026-03-01,1,7"))
			for _, folder := range []string{"a", "b", "c"} {
				s.put(folder+"/_SUCCESS", "")
			}
			s.sync()

			s.query(c.before)
			s.delete("c/1.csv")
			s.put("a/2.csv", csv("2,2026-03-01,1,7"))
			s.put("a/_SUCCESS", "")
			equal(t, "files moved", s.sync().FilesMoved, 1)
			s.holds("1|2026-03-01|5.00|a/1.csv", "2|2026-03-01|6.00|b/1.csv")
		})
	}
}

func TestDeliveriesMoveAlikeWhereverABatchEnds(t *testing.T) {
	const first, second, later = "1,2026-03-01,1,5", "2,2026-03-01,1,6", "3,2026-03-01,1,7"
	cases := map[string]struct {
		added map[string]string
		moved int64
		want  []string
	}{
		"a rewrite has dropped one of the parts": {
			added: map[string]string{"a/2.csv": later, "c/1.csv": first, "c/2.csv": second},
			want:  []string{"1|5.00", "2|6.00", "2|6.00", "3|7.00"},
		},
		"a greater delivery has the rows among others": {
			added: map[string]string{"c/1.csv": first, "d/1.csv": first, "d/2.csv": later},
			moved: 1,
			want:  []string{"1|5.00", "1|5.00", "2|6.00", "3|7.00"},
		},
	}
	for name, c := range cases {
		for _, batchFiles := range []int{1, 100} {
			t.Run(fmt.Sprint(name, ", ", batchFiles), func(t *testing.T) {
				s := newShop(t, plain+unjudged+"delivery: {marker: _SUCCESS}\n")
				s.batchFiles = batchFiles
				deliver := func(rows map[string]string) {
					for part, row := range rows {
						s.put(part, csv(row))
						s.put(path.Dir(part)+"/_SUCCESS", "")
					}
				}
				deliver(map[string]string{"a/1.csv": first, "b/1.csv": second})
				s.sync()

				s.delete("a/1.csv")
				s.delete("b/1.csv")
				deliver(c.added)
				equal(t, "files moved", s.sync().FilesMoved, c.moved)
				s.amounts(c.want...)
			})
		}
	}
}

func TestPartMovesOutOfADeliveryThatWaitsOrIsRejected(t *testing.T) {
	for name, next := range map[string]map[string]string{
		"waits":    {"a/2.csv": csv("2,2026-03-01,1,6")},
		"rejected": {"a/2.csv": csv("2,2026-03-01,1,x"), "a/_SUCCESS": ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, plain+unjudged+"delivery: {marker: _SUCCESS}\n")
			s.putInOrder([2]string{"a/1.csv", csv("1,2026-03-01,1,5")}, [2]string{"a/_SUCCESS", ""})
			s.sync()
			s.delete("a/1.csv")
			s.delete("a/_SUCCESS")
			for _, part := range slices.Sorted(maps.Keys(next)) {
				s.put(part, next[part])
			}
			s.trySync(SyncOptions{})

			s.putInOrder([2]string{"b/1.csv", csv("1,2026-03-01,1,5")}, [2]string{"b/_SUCCESS", ""})
			equal(t, "files moved", s.trySync(SyncOptions{}).FilesMoved, 1)
			s.amounts("1|5.00")

			s.putInOrder([2]string{"a/2.csv", csv("2,2026-03-01,1,6")}, [2]string{"a/_SUCCESS", ""})
			s.sync()
			s.amounts("1|5.00", "2|6.00")
			s.verified()
		})
	}
}
