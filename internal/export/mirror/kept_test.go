package mirror_test

import (
	"os"
	"strings"
	"testing"

	"github.com/orderly/orderly/ingest"
)

const third = "day=2026-03-03/data.parquet"

// warnings syncs, gives up the expired files of a dropped table, and returns those about kept days.
func (s *site) warnings() (kept []string) {
	s.Helper()
	results, err := s.worker().Sync(s.Context(), ingest.SyncOptions{AllowMassDelete: true})
	s.must(err)
	for _, warning := range results[0].Warnings {
		if before, _, found := strings.Cut(warning, ": put those files back"); found {
			kept = append(kept, before)
		}
	}
	return kept
}

func keeps(days, paths string) string {
	return "the mirror keeps " + days + " as before the table was dropped, since it may have the last copy of the rows of " + paths
}

const expiring = header + "1,2026-03-01,expired\n2,2026-03-02,expired\n5,2026-03-03,outdone\n"

// newDroppedSite has had a day from a file that no run has yet missed, a day from that
// and a present file, and a day on which the present file wins. Then the table was dropped.
func newDroppedSite(t *testing.T) *site {
	s := newSite(t)
	s.write("in/a.csv", expiring)
	s.write("in/b.csv", header+"3,2026-03-02,present\n5,2026-03-03,present\n")
	s.sync()
	s.must(os.Remove(s.path("in/a.csv")))
	s.query(`drop table orders`)
	return s
}

func TestDroppingTheTableKeepsTheDaysOfExpiredFiles(t *testing.T) {
	s := newDroppedSite(t)
	s.write("in/b.csv", header+"3,2026-03-02,corrected\n5,2026-03-03,corrected\n")
	for range 2 {
		s.equal(s.warnings(), keeps("2 days (2026-03-01, 2026-03-02)", "a.csv"))
		s.equal(s.inFolder("lake"), first+" expired", second+" expired present", third+" corrected")
		s.equal(s.query(`select day, path from orderly.kept_days order by 1`), "2026-03-01|a.csv", "2026-03-02|a.csv")
		s.query(`drop table orders; delete from orderly.published_days`)
	}

	s.warnings()
	s.query(`delete from orderly.kept_days where table_name = 'orders' and day = '2026-03-02'`)
	s.equal(s.warnings(), keeps("1 day (2026-03-01)", "a.csv"))
	s.equal(s.inFolder("lake"), first+" expired", second+" corrected", third+" corrected")

	s.query(`delete from orderly.kept_days where table_name = 'orders'`)
	s.equal(s.warnings())
	s.equal(s.inFolder("lake"), second+" corrected", third+" corrected")
}

func TestAKeptDayFollowsTheTableOnceItsFilesAreBack(t *testing.T) {
	s := newDroppedSite(t)
	s.write("in/c.csv", header)
	s.must(s.syncWith(ingest.SyncOptions{Paths: []string{"c.csv"}, AllowMassDelete: true}).Err)
	s.equal(s.inFolder("lake"), first+" expired", second+" expired present", third+" present")

	s.write("in/a.csv", header+"1,2026-03-01,back\n")
	s.equal(s.warnings())
	s.equal(s.inFolder("lake"), first+" back", second+" present", third+" present")

	s.must(os.Remove(s.path("in/a.csv")))
	_, err := s.worker().Purge(t.Context(), ingest.PurgeOptions{Globs: []string{"a.csv"}})
	s.must(err)
	s.equal(s.inFolder("lake"), second+" present", third+" present")
}

func TestAKeptDayLoadsFromItsObject(t *testing.T) {
	s := newDroppedSite(t)
	s.warnings()
	content, err := os.ReadFile(s.path("lake/" + second))
	s.must(err)
	s.write("in/0-restored.parquet", string(content))
	s.query(`delete from orderly.kept_days where day = '2026-03-02'`)
	s.sync()
	s.equal(s.query(`select id, note from orders order by 1`), "2|expired", "3|present", "5|present")
}

func TestDaysOfFormerContentsAreKeptThoughTheirPathLoads(t *testing.T) {
	s := newSite(t)
	s.configure("lake", columns+", on_overwrite: accumulate")
	for _, row := range []string{"1,2026-03-01,former", "2,2026-03-02,latest"} {
		s.write("in/last.csv", header+row+"\n")
		s.sync()
	}
	s.query(`drop table orders`)
	s.write("in/last.csv", header+"3,2026-03-03,next\n")
	s.equal(s.warnings(), keeps("2 days (2026-03-01, 2026-03-02)", "last.csv"))
	s.equal(s.inFolder("lake"), first+" former", second+" latest", third+" next")
}

func TestWithoutPlacesADayWaitsForEveryFileThatFedIt(t *testing.T) {
	s := newDroppedSite(t)
	s.query(`delete from orderly.places`) // as in format 1
	s.equal(s.warnings(), keeps("3 days (2026-03-01, 2026-03-02, 2026-03-03)", "a.csv"))
	s.equal(s.inFolder("lake"), first+" expired", second+" expired present", third+" present")
}
