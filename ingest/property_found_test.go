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
