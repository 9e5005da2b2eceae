package ingest

import (
	"fmt"
	"testing"
)

func (s *shop) purgesUnused(paths ...string) {
	s.t.Helper()
	const all = `select *, xmin from orders order by id, _line`
	before := s.query(all)
	for _, dryRun := range []bool{true, false} {
		result := s.try(func(w *Worker) ([]Result, error) {
			return w.Purge(s.t.Context(), PurgeOptions{Unused: true, DryRun: dryRun})
		})
		equal(s.t, "unused", s.ends(Success, result).Unused, paths)
		s.want(all, before...)
	}
}

func TestPurgeOfUnusedFilesChangesNoRow(t *testing.T) {
	s := newShop(t, keyed+"drop_rows: {cancelled: amount = 0}\n")
	s.load("1.csv", "1,2026-03-01,1,10", "2,2026-03-01,1,20")
	s.load("2.csv", "1,2026-03-01,2,11", "3,2026-03-01,1,30")
	s.load("3.csv", "2,2026-03-01,2,21", "4,2026-03-01,1,40")
	s.load("4.csv", "4,2026-03-01,2,0")
	s.load("5.csv", "1,2026-03-01,2,11", "2,2026-03-01,2,21")
	s.load("6.csv", "1,2026-03-01,1,10")
	for n := range 4 {
		s.delete(fmt.Sprint(n+1, ".csv"))
	}
	s.purgesUnused("1.csv", "3.csv") // the second has an order of its own, and the fourth a cancellation
	s.amounts("1|11.00", "2|21.00", "3|30.00")
	s.purgesUnused()
	s.verified()
}

func TestGoneSnapshotsAreUnusedButForTheLatest(t *testing.T) {
	s := newShop(t, keyed+"replaces: table\n")
	const unusedRows = `select unused_rows from orderly.tables`
	for n := 1; n <= 4; n++ {
		s.load(fmt.Sprint("all-", n, ".csv"), order(1, 1, n), order(2, 1, n))
	}
	s.expire("all-1.csv")
	s.want(unusedRows, "0")
	s.expire("all-2.csv")
	s.expire("all-4.csv")
	s.want(unusedRows, "4")
	s.purgesUnused("all-1.csv", "all-2.csv")
	s.want(unusedRows, "0")
	s.amounts("1|4.00", "2|4.00")
}

func TestFileThatOnlyKeepsAnothersRowsOutIsNotUnused(t *testing.T) {
	s := newShop(t, plain+"replaces: table\n")
	s.load("all-1.csv", order(1, 1, 10), order(2, 1, 20))
	s.load("all-2.csv", order(1, 1, 10))
	s.expire("all-2.csv")
	s.purgesUnused()
}
