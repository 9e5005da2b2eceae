package ingest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// testdata/releases holds a dump of the database that each released format
// wrote for the history below. A dump is never changed or removed.

var writeRelease = flag.String("write-release", "", "add testdata/releases/`NAME`.sql and NAME/ for this build's format")

const releases = "../testdata/releases"

const releaseSettings = keyed + totals + `
drop_rows: {void: amount = 0}
checks: {positive: amount >= 0}`

// releaseFiles are the files in the source when the dump was taken. The keys in
// scattered.csv do not rise with the date, so the later months list them.
func releaseFiles() map[string]string {
	var scattered []string
	for month := 1; month <= 8; month++ {
		scattered = append(scattered, fmt.Sprintf("%d,2025-%02d-01,1,1", 100+month, month), fmt.Sprintf("%d,2025-%02d-01,1,1", 900+month, month))
	}
	return map[string]string{
		"newer.csv":     csv("1,2026-04-01,2,11", "2,2026-03-01,2,0"),
		"repaired.csv":  csv("3,2026-03-02,1,-30"),
		"rejected.csv":  csv("4,2026-03-02,1,forty"),
		"scattered.csv": csv(scattered...),
	}
}

func TestDatabasesOfEarlierReleasesStillWork(t *testing.T) {
	testrig.SkipIfShort(t)
	if *writeRelease != "" {
		t.Run("write", dumpRelease)
		return
	}
	dumps, err := filepath.Glob(filepath.Join(releases, "*.sql"))
	if err != nil || len(dumps) == 0 {
		t.Fatalf("no dumps: %v", err)
	}
	for _, dump := range dumps {
		t.Run(filepath.Base(dump), func(t *testing.T) {
			s := newEmptyShop(t, releaseSettings)
			text, err := os.ReadFile(dump)
			s.check(err)
			s.query(string(text))
			for path, content := range releaseFiles() {
				s.put(path, content)
			}
			const orders = `select id, day, amount from orders where id < 100 or id = 908 order by 1`

			s.ends(Attention, s.trySync(SyncOptions{AcceptSource: true}))
			equal(t, "downloads", s.bucket.Downloads(), nil)
			s.entries("expired.csv|missing", "newer.csv|loaded", "rejected.csv|rejected", "repaired.csv|loaded", "scattered.csv|loaded")
			s.want(orders, "1|2026-04-01|11.00", "3|2026-03-02|30.00", "908|2025-08-01|1.00")
			s.want(`select path, reasons, fix from orderly.dead_letters order by 1`, "rejected.csv|{amount}|", `repaired.csv|{positive}|{"amount": "30"}`)
			s.want(`select count(*) from orderly.runs`, "3")

			// Each of these needs something that was stored: lineage, rows kept
			// aside, a month's span, a stray key, a repair.
			s.put("newer.csv", csv("908,2026-05-01,2,5"))
			s.put("rejected.csv", csv("3,2026-06-01,0,99"))
			s.query(`delete from orderly.manifest where path = 'repaired.csv'`)
			s.sync("newer.csv", "rejected.csv")
			s.sync()
			s.want(orders, "1|2026-03-01|10.00", "2|2026-03-01|20.00", "3|2026-03-02|30.00", "908|2026-05-01|5.00")
			s.want(`select * from totals where day > '2026-01-01' order by 1`, "2026-03-01|30.00", "2026-03-02|30.00", "2026-05-01|5.00")
			s.verified()
		})
	}
}

func dumpRelease(t *testing.T) {
	s := newEmptyShop(t, releaseSettings)
	s.put("expired.csv", csv("1,2026-03-01,1,10", "2,2026-03-01,1,20"))
	for path, content := range releaseFiles() {
		s.put(path, content)
	}
	s.trySync(SyncOptions{})
	s.delete("expired.csv")
	s.query(`update orderly.dead_letters set fix = '{"amount": "30"}' where path = 'repaired.csv'`)
	s.syncRejects("rejected.csv")
	s.addToReleases(*writeRelease+".sql", s.dump())
}

func (s *shop) dump() []byte { return testrig.Dump(s.t, s.database) }

// addToReleases never overwrites a file.
func (s *shop) addToReleases(name string, content []byte) {
	path := filepath.Join(releases, name)
	s.check(os.MkdirAll(filepath.Dir(path), 0o755))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	s.check(err)
	_, err = file.Write(content)
	s.check(err)
	s.check(file.Close())
}
