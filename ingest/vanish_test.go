package ingest

import (
	"fmt"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/hold"
)

func TestVanishedFileKeepsItsRowsUntilPurged(t *testing.T) {
	s := newShop(t, keyed)
	s.put("a.csv", csv("1,2026-03-01,1,10"))
	s.put("b.csv", csv("1,2026-03-02,2,20"))
	s.sync()
	s.delete("b.csv")
	equal(t, "files missing", s.sync().FilesMissing, 1)
	s.query(`delete from orderly.manifest`)
	warns(t, s.sync(), "b.csv", "rows stay")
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
	testrig.SkipIfShort(t)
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
		s.syncHolds(hold.Shrinks, "11 files are gone", "--allow-mass-delete")
		s.want(`select min(id), count(*) from orders`, "1|21")
	}
	for range 2 { // new files do not outvote the missing ones
		s.put("new1.csv", csv())
		s.put("new2.csv", csv())
		s.syncHolds(hold.Shrinks, "--allow-mass-delete")
	}
	s.delete("new1.csv")
	s.delete("new2.csv")
	s.ends(Success, s.trySync(SyncOptions{AllowMassDelete: true}))
	s.want(`select min(id), count(*), (select count(*) from orderly.manifest) from orders`, "12|10|10")

	for i := 12; i < 22; i++ {
		s.delete(fmt.Sprint(i, ".csv"))
	}
	warns(t, s.ends(Attention, s.trySync(SyncOptions{})), "listing is empty")
	s.want(`select count(*) from orders`, "10")
}

func TestRemovalThatAForeignKeyBlocksStopsNoOtherFile(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, keyed+"on_delete: remove")
	s.put("a.csv", csv("1,2026-03-01,1,10"))
	s.sync()
	s.query(`alter table orders add unique (id, day);
		create table notes (id bigint, day date, foreign key (id, day) references orders (id, day) deferrable initially deferred);
		insert into notes values (1, '2026-03-01')`)
	s.put("a.csv", csv("1,2026-03-01,1,11"))
	s.sync()
	s.put("a.csv", csv())
	mentions(t, s.ends(Attention, s.trySync(SyncOptions{DryRun: true})).Rejections[0].Error, "a.csv", "notes")

	s.delete("a.csv")
	s.put("b.csv", csv("2,2026-03-01,1,20"))
	mentions(t, s.ends(Failed, s.trySync(SyncOptions{})).Error, "a.csv", "notes")
	s.holds("1|2026-03-01|11.00|a.csv", "2|2026-03-01|20.00|b.csv")
}

func TestRepairOutlastsTheRemovalOfItsFile(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, keyed)
	s.put("a.csv", csv("1,2026-03-01,1,ten"))
	s.syncRejects("ten")
	equal(t, "unverifiable", s.verified().Unverifiable, []string{"a.csv"})
	s.query(`update orderly.dead_letters set fix = '{"amount": 10}'`)
	s.sync()
	s.delete("a.csv")
	s.purge("a.csv")
	s.want(`select from orderly.dead_letters`)
	s.put("a.csv", csv("1,2026-03-01,1,ten"))
	s.sync()
	s.holds("1|2026-03-01|10.00|a.csv")
}
