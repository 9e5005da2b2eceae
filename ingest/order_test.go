package ingest

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/hold"
)

const unversioned = plain + "key: id\n"

// rankedModes are those in which the rank of two files decides which rows show.
var rankedModes = cases{"one": unversioned, "many": unversioned + "rows_per_key: many\n", "snapshots": plain + snapshots, "windows": plain + windows}

func TestNewestFileWinsAsPeopleCount(t *testing.T) {
	for mode, settings := range rankedModes {
		t.Run(mode, func(t *testing.T) {
			s := newShop(t, settings)
			for i, path := range []string{"2026/9/a.csv", "2026/10/a.csv", "export-9.csv", "export-10.csv", "orders.csv", "orders (1).csv"} {
				amount := strings.Repeat("1", i+1)
				s.load(path, "1,2026-03-01,1,"+amount)
				s.amounts("1|" + amount + ".00")
			}
			s.verified()
		})
	}
}

func TestRankThatIsNotSureIsHeldUntilTheOrderIsSet(t *testing.T) {
	for mode, settings := range rankedModes {
		for order, names := range map[string][2]string{`"%d.%m.%Y"`: {"all-31.03.2026.csv", "all-01.04.2026.csv"}, "time": {"f3a1.csv", "07bc.csv"}} {
			t.Run(mode+" by "+order, func(t *testing.T) {
				s := newShop(t, settings)
				s.load(names[0], "1,2026-03-01,1,10")
				s.put(names[1], csv("1,2026-03-01,1,11"))
				s.syncHolds(hold.Order, names[1]+": by its name it would lose to", names[0], "`file_order: "+order+"`")
				s.amounts("1|10.00")
				s.settings += "file_order: " + order
				s.sync()
				s.amounts("1|11.00")
				s.verified()
			})
		}
	}
}

func TestRankPlaysNoPartBetweenFilesThatAgree(t *testing.T) {
	for mode, settings := range rankedModes {
		t.Run(mode, func(t *testing.T) {
			s := newShop(t, settings)
			s.load("f3a1.csv", "1,2026-03-01,1,10", "2,2026-03-02,1,20")
			s.load("07bc.csv", "2,2026-03-02,1,20", "1,2026-03-01,1,10")
			s.amounts("1|10.00", "2|20.00")
		})
	}
}

func TestLaterFileThatOnlyLacksRowsIsHeldToo(t *testing.T) {
	for mode, c := range map[string]struct{ settings, second string }{
		"a line":   {rankedModes["many"], "1,2026-03-01,1,20"},
		"an order": {rankedModes["windows"], "2,2026-03-01,1,20"},
		"a day":    {rankedModes["snapshots"], "2,2026-03-02,1,20"},
	} {
		t.Run(mode, func(t *testing.T) {
			s := newShop(t, c.settings)
			s.load("f3a1.csv", "1,2026-03-01,1,10", c.second)
			s.put("07bc.csv", csv("1,2026-03-01,1,10"))
			s.syncHolds(hold.Order, "07bc.csv")
		})
	}
}

func TestDeletedTestFileDoesNotSilentlyOutrankLaterSnapshots(t *testing.T) {
	s := newShop(t, plain+snapshots)
	s.expired([2]string{"test.csv", csv("9,2026-03-01,1,9")})
	s.put("all-2026-03-02.csv", csv("1,2026-03-01,1,10"))
	s.syncHolds(hold.Order, "`orderly purge test.csv`")
	s.purge("test.csv")
	s.amounts("1|10.00")
}

func TestChangingTheOrderRanksStoredRowsAgainAndReadsNoFile(t *testing.T) {
	for mode, settings := range rankedModes {
		t.Run(mode, func(t *testing.T) {
			s := newShop(t, settings+"accept: order\n")
			s.load("a-31.03.2026.csv", "1,2026-03-01,1,10")
			s.expired([2]string{"a-02.04.2026.csv", csv("1,2026-03-01,1,12")})
			s.load("a-01.04.2026.csv", "1,2026-03-01,1,11")
			s.bucket.Downloads()
			for _, c := range [][2]string{{`"%d.%m.%Y"`, "1|12.00"}, {"time", "1|11.00"}, {"name", "1|10.00"}} {
				s.settings = settings + "file_order: " + c[0]
				result := s.sync()
				equal(t, "downloads", s.bucket.Downloads(), nil)
				s.wrote(result, 1, 1, 0)
				warns(t, result, "took 1 row out of the table and put 1 in")
				s.amounts(c[1])
				s.verified()
				s.bucket.Downloads()
			}
		})
	}
}

func TestPathWithoutTheDateIsRejectedUnread(t *testing.T) {
	s := newShop(t, unversioned)
	s.load("test.csv", "1,2026-03-01,1,9")
	s.bucket.Downloads()
	s.settings += `file_order: "%d.%m.%Y"`
	s.put("01.04.2026.csv", csv("1,2026-03-01,1,10"))
	s.syncRejects("test.csv: its path has no date", "%d.%m.%Y")
	equal(t, "downloads", s.bucket.Downloads(), []string{"in/01.04.2026.csv"})
	s.amounts("1|10.00")
}

func TestDeliveryRanksByItsNewestPart(t *testing.T) {
	s := newShop(t, unversioned+marked+"file_order: time\n")
	s.putInOrder([2]string{"b/1.csv", csv("1,2026-03-01,1,10")}, [2]string{"b/_SUCCESS"}, [2]string{"a/1.csv", csv("1,2026-03-01,1,11")}, [2]string{"a/_SUCCESS"})
	s.sync()
	s.amounts("1|11.00")
	s.putInOrder([2]string{"b/2.csv", csv("2,2026-03-01,1,20")}, [2]string{"b/_SUCCESS"})
	s.sync()
	s.amounts("1|10.00", "2|20.00")
	s.verified()
}

func TestTextVersionOfDigitsComparesAsANumber(t *testing.T) {
	s := newShop(t, strings.Replace(keyed, "version: integer", "version: text", 1))
	s.put("a.csv", csv("1,2026-03-01,10,10", "2,2026-03-01,v9,9", "3,2026-03-01,100000000000000000000,100"))
	s.load("b.csv", "1,2026-03-01,9,9", "2,2026-03-01,v10,10", "3,2026-03-01,0099,99")
	s.amounts("1|10.00", "2|9.00", "3|100.00")
	mentions(t, s.explain("1")[0], "a.csv")
	s.verified()
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte(text)); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestMovedOrCompressedFileTakesThePlaceOfTheOld(t *testing.T) {
	rows := csv(ordersOn("03-01", 1, 20)...)
	for mode, settings := range keyModes {
		t.Run(mode, func(t *testing.T) {
			s := newShop(t, settings)
			s.put("a.csv", rows)
			s.sync()

			s.delete("a.csv")
			s.put("a.csv.gz", gzipped(t, rows))
			result := s.sync()
			s.wrote(result, 0, 0, 20)
			equal(t, "moved and missing", []int64{result.FilesMoved, result.FilesMissing}, []int64{1, 0})
			s.entries("a.csv.gz|loaded")

			s.delete("a.csv.gz")
			s.put("archive/a.csv", rows)
			s.sync("archive/a.csv")
			s.entries("archive/a.csv|loaded")
			s.load("archive/a.csv", ordersOn("03-01", 1, 19)...)
			s.hasOrders(1, 19)
			s.verified()
		})
	}
}

func TestCopyIsHeldUntilItsOriginalGoes(t *testing.T) {
	s := newShop(t, plain)
	s.load("a.csv", ordersOn("03-01", 1, 3)...)
	s.put("archive/a.csv", csv(ordersOn("03-01", 1, 3)...))
	s.isHolding(s.trySync(SyncOptions{Paths: []string{"archive/a.csv"}}), "archive/a.csv|overlap")
	s.delete("a.csv")
	s.sync("a.csv")
	s.entries("archive/a.csv|loaded")
	s.hasOrders(1, 3)
}

func TestPartOfAnExpiredSnapshotIsNotTakenByAnother(t *testing.T) {
	s := newShop(t, plain+snapshots+marked)
	s.expired([2]string{"2/a.csv", csv("1,2026-03-01,1,10")}, [2]string{"2/b.csv", csv("2,2026-03-01,1,20")}, [2]string{"2/_SUCCESS"})
	s.putInOrder([2]string{"1/a.csv", csv("1,2026-03-01,1,10")}, [2]string{"1/_SUCCESS"})
	s.sync()
	s.amounts("1|10.00", "2|20.00")
}
