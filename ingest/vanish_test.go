package ingest

import (
	"fmt"
	"testing"
)

func TestVanishedFileKeepsItsRowsUntilPurged(t *testing.T) {
	s := newShop(t, keyed)
	s.put("a.csv", csv("1,2026-03-01,1,10"))
	s.put("b.csv", csv("1,2026-03-02,2,20"))
	s.sync()
	s.delete("b.csv")
	equal(t, "files missing", s.sync().FilesMissing, 1)
	s.query(`delete from orderly.manifest`)
	warns(t, s.sync(), "b.csv", "keeps its rows")
	s.entries("a.csv|loaded", "b.csv|missing")
	s.holds("1|2026-03-02|20.00|b.csv")

	result := s.purge("*.csv")
	equal(t, "files removed", result.FilesRemoved, 1)
	warns(t, result, "a.csv", "still in the source")
	s.holds("1|2026-03-01|10.00|a.csv")
	s.entries("a.csv|loaded")
	s.want(`select day, rows from orderly.days order by 1`, "2026-03-01|1", "2026-03-02|0")
}

func TestFileThatComesBackUnchangedIsNotRead(t *testing.T) {
	s := newShop(t, plain)
	s.put("a.csv", csv("1,2026-03-01,,10"))
	s.sync()
	s.delete("a.csv")
	warns(t, s.sync(), "listing is empty")
	s.put("a.csv", csv("1,2026-03-01,,10"))
	s.bucket.Downloads()
	s.sync()
	equal(t, "downloads", s.bucket.Downloads(), nil)
	s.entries("a.csv|loaded")
}

func TestRejectionEndsWhenTheFileIsDeletedOrExcluded(t *testing.T) {
	s := newShop(t, plain)
	s.put("a.csv", csv("1,2026-03-01,,10"))
	s.sync()
	s.put("a.csv", csv("1,never,,10"))
	s.syncRejects("a.csv")
	s.delete("a.csv")
	s.put("b.csv", "")
	s.syncRejects("b.csv")
	s.settings += "exclude: b.csv"
	s.sync()
	s.entries("a.csv|missing")
	s.holds("1|2026-03-01|10.00|a.csv")
	s.want(`select from orderly.dead_letters`)
}

func TestMassDeleteIsHeldBack(t *testing.T) {
	s := newShop(t, plain+"on_delete: remove")
	for i := range 22 {
		s.put(fmt.Sprint(i, ".csv"), csv(fmt.Sprint(i, ",2026-03-01,,1")))
	}
	s.sync()
	s.delete("0.csv")
	equal(t, "files removed", s.sync().FilesRemoved, 1)

	for i := 1; i <= 11; i++ {
		s.delete(fmt.Sprint(i, ".csv"))
	}
	for range 2 {
		warns(t, s.ends(Attention, s.trySync(SyncOptions{})), "11 of 21", "--allow-mass-delete")
		s.want(`select min(id), count(*) from orders`, "1|21")
	}
	s.ends(Success, s.trySync(SyncOptions{AllowMassDelete: true}))
	s.want(`select min(id), count(*), (select count(*) from orderly.manifest) from orders`, "12|10|10")

	for i := 12; i < 22; i++ {
		s.delete(fmt.Sprint(i, ".csv"))
	}
	warns(t, s.ends(Attention, s.trySync(SyncOptions{})), "listing is empty")
	s.want(`select count(*) from orders`, "10")
}
