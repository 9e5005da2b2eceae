package ingest

import "testing"

const (
	footed   = plain + "drop_rows: {free: amount = 0}\nmax_bad_rows: 1\nread:\n  footer: ^TRAILER\n"
	totalled = footed + `  totals: {count: '^TRAILER,(\d+)', sum: {amount: '^TRAILER,\d+,(.+)'}}`
)

func TestFileCutShortKeepsItsLastGoodRows(t *testing.T) {
	s := newShop(t, totalled)
	s.put("a.csv", csv("1,2026-03-01,1,10", "2,2026-03-01,1,0", "3,never,1,5.50", "TRAILER,3,15.50"))
	s.trySync(SyncOptions{})
	s.holds("1|2026-03-01|10.00|a.csv")

	s.put("a.csv", csv("4,2026-03-01,1,20", "TRAILER,2,45"))
	s.syncRejects(`count is "2"`, "has 1 record")
	s.holds("1|2026-03-01|10.00|a.csv")

	s.put("a.csv", csv("4,2026-03-01,1,20", "5,2026-03-01,1,25", "TRAILER,2,45"))
	s.sync()
	s.holds("4|2026-03-01|20.00|a.csv", "5|2026-03-01|25.00|a.csv")
}

func TestAddedTotalsCheckLoadedFiles(t *testing.T) {
	s := newShop(t, footed)
	s.put("a.csv", csv("1,2026-03-01,1,10", "TRAILER,1,11"))
	s.sync()
	s.settings = totalled
	s.syncRejects(`sum is "11"`, "is 10")
}
