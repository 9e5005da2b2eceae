package ingest

import (
	"fmt"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/testrig"
)

func TestWarnsOfFilesThatShrink(t *testing.T) {
	s := newShop(t, plain)
	for i := range 3 {
		row := fmt.Sprintf("%d,2026-03-0%d,,1", i, i+1)
		s.put(fmt.Sprint(i, ".csv"), csv(row, row, row))
	}
	equal(t, "warnings", s.sync().Warnings, nil)

	s.put("0.csv", csv())
	s.put("1.csv", csv("1,2026-03-02,,1"))
	s.put("new.csv", csv("4,2026-03-04,,1"))
	result := s.sync()
	warns(t, result, "0.csv", "no rows")
	warns(t, result, "0.csv", "leaves 2026-03-01")
	warns(t, result, "1.csv", "under half of the 3 it had")
	warns(t, result, "new.csv", "typical")
	s.want(`select cardinality(warnings) from orderly.runs order by id`, "0", "4")
}

func TestWarnsOfACopyOnlyWithoutAKey(t *testing.T) {
	for name, settings := range map[string]string{"plain": plain, "keyed": keyed} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, settings)
			s.put("b.csv", csv("1,2026-03-01,,10"))
			s.sync()
			s.put("a (1).csv", csv("1,2026-03-01,,10"))
			predicted := s.trySync(SyncOptions{DryRun: true}).Warnings
			result := s.sync()
			equal(t, "warnings of the dry run", predicted, result.Warnings)
			if settings == plain {
				warns(t, result, "a (1).csv", "same content as b.csv")
			} else {
				equal(t, "warnings", result.Warnings, nil)
			}
		})
	}
}

func TestWarnsOfRowsThatTieAndDiffer(t *testing.T) {
	s := newShop(t, keyed)
	s.put("a.csv", csv("1,2026-03-01,1,10", "1,2026-03-01,1,11", "2,2026-03-01,1,20", "3,2026-03-01,1,30"))
	warns(t, s.sync(), "a.csv", "key 1", "rows_per_key")
	s.put("b.csv", csv("2,2026-03-01,1,21", "3,2026-03-01,2,31"))
	result := s.sync()
	warns(t, result, "a.csv", "b.csv", "1 row,", "key 2", "two shops")
	equal(t, "warnings", len(result.Warnings), 1)
}

func TestOrdersOfSeveralRowsTieOnlyAcrossFiles(t *testing.T) {
	s := newShop(t, many)
	s.put("a.csv", csv("1,2026-03-01,1,10", "1,2026-03-01,1,11"))
	s.put("b.csv", csv("1,2026-03-01,1,11", "1,2026-03-01,1,10"))
	equal(t, "warnings", s.sync().Warnings, nil)
	s.put("c.csv", csv("1,2026-03-01,1,10"))
	warns(t, s.sync(), "b.csv", "c.csv", "tie")
}

func TestNewColumnWarnsOnceOrRejects(t *testing.T) {
	s := newShop(t, plain)
	s.put("a.csv", "id,day,amount,Coupon\n1,2026-03-01,10,x\n")
	result := s.sync()
	warns(t, result, "a.csv", `"Coupon"`)
	warns(t, result, "a.csv", "version")
	s.put("b.csv", "id,day,version,amount,Coupon\n2,2026-03-01,,10,x\n")
	equal(t, "warnings", s.sync().Warnings, nil)

	s.delete("a.csv")
	s.settings += "on_new_column: reject"
	s.syncRejects("b.csv", "Coupon", "on_new_column")
}

func TestLateRowsLoadAndAreCounted(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, plain+"late_after: 3d\ndrop_rows: {void: amount = 0}")
	ago := func(days int) string { return time.Now().UTC().AddDate(0, 0, -days).Format(time.DateOnly) }
	s.put("recent.csv", csv("1,"+ago(0)+",,1", "2,"+ago(2)+",,1", "3,"+ago(5)+",,1"))
	s.put("old.csv", csv("4,"+ago(40)+",,1", "5,"+ago(40)+",,0"))
	equal(t, "late rows", s.sync().RowsLate, 2)
	s.want(`select rows_inserted, rows_late from orderly.runs`, "4|2")

	s.bucket.Downloads()
	s.ends(Success, s.tryReingest(ReingestOptions{Since: 72 * time.Hour}))
	equal(t, "downloads", s.bucket.Downloads(), []string{"in/recent.csv"})
	s.ends(Success, s.tryReingest(ReingestOptions{From: ago(40), To: ago(6)}))
	equal(t, "downloads", s.bucket.Downloads(), []string{"in/old.csv"})
	s.want(`select id from orders order by 1`, "1", "2", "3", "4")
}
