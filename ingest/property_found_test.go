package ingest

import "testing"

// These are the least cases of faults that random histories have found.

func TestSourceThatHasLoadedNothingCanLoseItsName(t *testing.T) {
	s := newShop(t, keyed+"sources: {a: {source: $IN, replaces: table}}\n")
	s.sync()
	s.settings = keyed + "replaces: table\n"
	s.put("1.csv", csv("1,2026-03-01,1,5"))
	s.put("2.csv", csv("1,2026-03-01,1,6"))
	s.sync()
	s.holds("1|2026-03-01|6.00|2.csv")
}

func TestTableWithoutADayComputesAColumnFromStoredOnes(t *testing.T) {
	s := newShop(t, "columns: {id: bigint, name: text, loud: {type: text, sql: upper(name)}}\nkey: id\n")
	s.put("a.csv", "id,name\n1,ann\n2,bob\n")
	s.sync()
	s.put("a.csv", "id,name\n1,ann\n2,bo\n")
	equal(t, "rows unchanged", s.sync().RowsUnchanged, 1)
	s.want(`select id, loud from orders order by 1`, "1|ANN", "2|BO")
}

func TestFileThatIsReadAgainKeepsItsRowThoughATwinIsRemembered(t *testing.T) {
	s := newShop(t, plain+unjudged)
	s.put("a.csv", csv("1,2026-03-01,1,5"))
	s.put("b.csv", csv("1,2026-03-01,1,5"))
	s.sync()
	s.put("a.csv", csv("2,2026-03-01,1,6"))
	s.sync()
	equal(t, "the differences", s.verify(VerifyOptions{}).Differences, nil)
	s.put("b.csv", csv("1,2026-03-01,1,5", "3,2026-03-01,1,7"))
	equal(t, "rows deleted", s.sync().RowsDeleted, 0)
}
