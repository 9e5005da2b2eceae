package ingest

import (
	"fmt"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestWarnsOfEmptyAndSmallFiles(t *testing.T) {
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
	warns(t, result, "new.csv", "typical")
	s.want(`select cardinality(warnings) from orderly.runs order by id`, "0", "2")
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
