package ingest

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// noise does not compress.
func noise(length int) string {
	var text strings.Builder
	for text.Len() < length {
		text.WriteString(rand.Text())
	}
	return text.String()[:length]
}

func TestPathTooLongForTheManifestStopsNoOtherFile(t *testing.T) {
	s := newShop(t, plain)
	s.source = t.TempDir()
	var long string
	for range 15 {
		long = filepath.Join(long, noise(200))
	}
	s.check(os.MkdirAll(filepath.Join(s.source, long), 0o700))
	long += "/b.csv"
	for _, path := range []string{"a.csv", long} {
		s.check(os.WriteFile(filepath.Join(s.source, path), []byte(csv("1,2026-03-01,,10")), 0o600))
	}
	s.syncRejects(long[:100], "3020 bytes", "shorten")
	s.ends(Attention, s.trySync(SyncOptions{Paths: []string{"a.csv", long}}))
	s.holds("1|2026-03-01|10.00|a.csv")
	s.verified()
}

func TestTextThatALatin1DatabaseCannotHoldAffectsOnlyItsFile(t *testing.T) {
	s := newShop(t, plain+"max_bad_rows: 1")
	s.database = testrig.Latin1Database(t)

	s.put("é.csv", "id,day,version,amount,备注\n1,2026-03-01,,10,\n")
	s.put("注文.csv", csv("2,2026-03-01,,20"))
	s.put("long.csv", csv("3,2026-03-01,,30", "4,2026-03-01,,"+noise(100)))
	warns(t, s.syncRejects("注文.csv", "encoding", "rename"), "é.csv", "new column")
	s.ends(Attention, s.trySync(SyncOptions{Paths: []string{"注文.csv", "é.csv"}}))
	s.holds("1|2026-03-01|10.00|é.csv", "3|2026-03-01|30.00|long.csv")
	s.verified()

	s.delete("注文.csv")
	s.put("header.csv", "注文,日\n1,2\n")
	s.syncRejects("header.csv", "??")
	s.put("header.csv", csv("5,2026-03-01,,五"))
	s.syncRejects("header.csv", "LATIN1")
}

func TestKeyTooLongForAnIndexIsABadRow(t *testing.T) {
	s := newShop(t, "columns: {id: text, day: date}\nday: day\nkey: id\n")
	s.put("a.csv", "id,day\n"+noise(2500)+",2026-03-01\n"+noise(9000)+",2026-03-01\n")
	s.syncRejects("line 3", "column id", "9000 bytes", "limit of 2500")
	s.settings += "max_bad_rows: 1"
	s.sync()
	s.want(`select length(id) from orders`, "2500")
}

func TestRowTooWideForAPageIsABadRow(t *testing.T) {
	names, columns := "id,day", "id: bigint, day: date"
	for i := range 700 {
		names, columns = fmt.Sprint(names, ",c", i), fmt.Sprint(columns, ", c", i, ": text")
	}
	row := func(id, filled int) string {
		return fmt.Sprint(id, ",2026-03-01", strings.Repeat(","+noise(15), filled), strings.Repeat(",", 700-filled), "\n")
	}
	s := newShop(t, "columns: {"+columns+"}\nday: day\nkey: id\n")
	s.put("a.csv", names+"\n"+row(1, 499)+row(2, 700))
	s.syncRejects("line 3", "11212 bytes", "limit of 8000")
	s.settings += "max_bad_rows: 1"
	s.sync()
	s.want(`select id, length(c498) from orders`, "1|15")
	s.want(`select line, reasons from orderly.dead_letters`, "3|{row_size}")
}

func TestHopelessFileIsNotStagedToItsEnd(t *testing.T) {
	testrig.SkipIfShort(t)
	const rows = 120_000
	for name, c := range map[string]struct{ settings, row, words string }{
		"unreadable":            {"", "1,2026-03-01,1,x", "at least 100000 bad rows"},
		"unreadable, share":     {"max_bad_rows: 1%", "1,2026-03-01,1,x", "120000 bad rows"},
		"unreadable, many":      {"max_bad_rows: 1%\nrows_per_key: many", "1,2026-03-01,1,x", "120000 bad rows"},
		"failing":               {"checks: {positive: amount > 0}", "1,2026-03-01,1,-1", "120000 bad rows"},
		"blank and not excused": {"drop_rows: {free: amount = 0}", "1,,1,1", "120000 bad rows"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, keyed+c.settings)
			s.put("a.csv", csv("2,2026-03-01,1,20")+strings.Repeat(c.row+"\n", rows))
			s.put("b.csv", csv("3,2026-03-01,1,30"))
			result := s.syncRejects("a.csv", "line 3", c.words, "first 1000")
			if result.FailedChecks["positive"] > 1000 {
				t.Errorf("%d rows were judged one by one", result.FailedChecks["positive"])
			}
			s.holds("3|2026-03-01|30.00|b.csv")
			s.want(`select min(line), max(line), count(record) from orderly.dead_letters`, "3|1002|1000")
		})
	}
}

func TestVeryManyBadRowsThatAreToleratedAreAllCounted(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, plain+"max_bad_rows: 99.9%\nchecks: {positive: amount > 0}")
	s.put("a.csv", csv()+strings.Repeat("1,2026-03-01,1,x\n", 101_000)+strings.Repeat("2,2026-03-01,1,-1\n3,2026-03-01,1,1\n", 2000))
	result := s.sync()
	equal(t, "read and bad", []int64{result.RowsRead, result.RowsBad}, []int64{105_000, 103_000})
	s.want(`select id, count(*), (select rows_loaded from orderly.manifest) from orders group by 1`, "3|2000|2000")
}
