package mirror_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/orderly/orderly/ingest"
	"github.com/orderly/orderly/internal/dev/testrig"
)

func (s *site) syncWith(options ingest.SyncOptions) ingest.Result {
	results, _ := s.worker().Sync(s.Context(), options) // the result has the error
	return results[0]
}

// on returns a site with a database and a source of its own, and the same mirror.
func (s *site) on(database string) *site {
	other := &site{s.T, s.TempDir(), database}
	other.configure(s.path("lake"), columns)
	return other
}

// copyDatabase returns a backup that has been restored under another name.
func (s *site) copyDatabase() string {
	database := testrig.EmptyDatabase(s)
	testrig.CopyDatabase(s, s.database, database)
	return database
}

func (s *site) verify(options ingest.VerifyOptions) (differences []string) {
	audits, err := s.worker().Verify(s.Context(), options)
	s.must(err)
	for _, d := range audits[0].Differences {
		differences = append(differences, fmt.Sprint(d.Day, " ", d.RowsMissing, " ", d.RowsExtra))
	}
	return differences
}

func TestMirrorFollowsADatabaseThatWasRestored(t *testing.T) {
	s := newSite(t)
	s.write("in/a.csv", header+"1,2026-03-01,good\n")
	s.sync()
	backup := s.copyDatabase()
	s.write("in/b.csv", header+"1,2026-03-01,bad\n2,2026-03-02,bad\n")
	s.sync()
	s.must(os.Remove(s.path("in/b.csv")))

	s.query(`drop table orders; drop schema orderly cascade`)
	testrig.CopyDatabase(s, backup, s.database)
	s.equal(s.verify(ingest.VerifyOptions{}), "2026-03-01 1 1", "2026-03-02 0 1")
	s.equal(s.syncWith(ingest.SyncOptions{}).Warnings)
	s.equal(s.inFolder("lake"), first+" good")
}

func TestCopyOfADatabaseWritesOnlyWhileItCouldBeARestore(t *testing.T) {
	s := newSite(t)
	s.write("in/a.csv", header+"1,2026-03-01,one\n")
	s.sync()
	production, copied := s.database, s.copyDatabase()
	use := func(database, columns string) {
		s.database = database
		s.configure("lake", columns)
	}
	use(copied, columns)
	testrig.Mentions(t, fmt.Sprint(s.syncWith(ingest.SyncOptions{}).Warnings), "is a copy", "--accept-mirror")

	use(production, columns)
	s.write("in/b.csv", header+"2,2026-03-02,two\n")
	s.sync()
	s.write("in/b.csv", header+"2,2026-03-02,staging\n")
	use(copied, columns)
	testrig.WantError(t, s.syncWith(ingest.SyncOptions{}).Err, "of which this one is a copy", "--accept-mirror")
	s.equal(s.inFolder("lake"), first+" one", second+" two")

	staging := s.on(s.copyDatabase())
	staging.write("in/a.csv", header+"1,2026-03-01,staging\n")
	testrig.WantError(t, staging.syncWith(ingest.SyncOptions{AcceptSource: true}).Err, "is a copy")
	s.equal(s.inFolder("lake"), first+" one", second+" two")

	s.must(s.syncWith(ingest.SyncOptions{AcceptMirror: true}).Err)
	s.equal(s.syncWith(ingest.SyncOptions{}).Warnings)
	s.equal(s.inFolder("lake"), first+" one", second+" staging")
}

func TestAnotherDatabaseLeavesTheMirrorAloneAndThenKeepsWhatItLacks(t *testing.T) {
	for _, hasRecord := range []bool{true, false} {
		t.Run(fmt.Sprint(hasRecord), func(t *testing.T) {
			s := newSite(t)
			s.write("in/a.csv", header+"1,2026-03-01,expired\n2,2026-03-02,expired\n3,2026-03-02,present\n4,2026-03-03,present\n")
			s.sync()
			if !hasRecord {
				s.must(os.Remove(s.path("lake/" + record)))
			}
			before := s.inFolder("lake")
			other := s.on(testrig.Database(t))
			other.write("in/b.csv", header+"3,2026-03-02,present\n4,2026-03-03,present\n5,2026-03-03,new\n")
			testrig.WantError(t, other.syncWith(ingest.SyncOptions{}).Err, "another table or database", "--accept-mirror")
			other.equal(other.query(`select count(*) from orders`), "3")
			s.equal(s.inFolder("lake"), before...)

			result := other.syncWith(ingest.SyncOptions{AcceptMirror: true})
			testrig.Mentions(t, fmt.Sprint(result.Err, result.Warnings), "<nil>", "keeps 2 days (2026-03-01, 2026-03-02)")
			s.equal(s.inFolder("lake"), first+" expired", second+" expired present", third+" present new")
			testrig.WantError(t, s.syncWith(ingest.SyncOptions{}).Err, "another table or database")

			other.query(`delete from orderly.kept_days`)
			other.sync()
			s.equal(s.inFolder("lake"), second+" present", third+" present new")
		})
	}
}

func TestVerifyFindsAndMendsWhatWasDoneToTheMirror(t *testing.T) {
	s := newSite(t)
	s.write("in/a.csv", header+"1,2026-03-01,one\n2,2026-03-02,two\n3,2026-03-03,three\n4,2026-03-04,four\n")
	s.write("lake/_tmp/theirs.tmp", "not ours")
	s.sync()
	before := s.inFolder("lake")
	s.equal(before[:1], "_tmp/theirs.tmp")
	s.equal(s.verify(ingest.VerifyOptions{}))

	content, err := os.ReadFile(s.path("lake/" + first))
	s.must(err)
	s.must(os.Remove(s.path("lake/" + first)))
	s.write("lake/"+second, string(content))
	s.write("lake/"+third, string(content[:len(content)/2]))
	s.write("lake/day=2020-01-01/data.parquet", string(content))
	s.equal(s.verify(ingest.VerifyOptions{}), "2020-01-01 0 1", "2026-03-01 1 0", "2026-03-02 1 1", "2026-03-03 1 1")
	s.equal(s.verify(ingest.VerifyOptions{Rewrite: true}))
	s.equal(s.inFolder("lake"), before...)
}

func TestMonthThatWasEditedByHandIsNotPublished(t *testing.T) {
	s := newSite(t)
	s.write("in/a.csv", header+"1,2026-03-01,one\n2,2026-04-02,two\n")
	s.sync()
	s.query(`delete from orders where id = 1`)
	s.write("in/b.csv", header+"3,2026-03-01,three\n4,2026-04-02,four\n")
	s.sync()
	s.equal(s.inFolder("lake"), first+" one", "day=2026-04-02/data.parquet two four")
}

func TestPlainNumericThatFitsNoDecimalFailsItsDayAlone(t *testing.T) {
	s := newSite(t)
	s.configure("lake", strings.Replace(columns, "}", ", n: numeric}", 1))
	s.write("in/a.csv", "id,placed,note,n\n1,2026-03-01,one,0.1234567890123456789\n2,2026-03-02,two,-1.50000000000000000000\n")
	testrig.WantError(t, s.syncWith(ingest.SyncOptions{}).Err, "2026-03-01", "column n", "DECIMAL(38,18)", "numeric(p,s)")
	s.equal(s.inFolder("lake"), second+" two")
}
