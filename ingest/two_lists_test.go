package ingest

import "testing"

func TestPartThatItsListDroppedGoesOnceNoOtherListClaimsIt(t *testing.T) {
	s := newShop(t, plain+"delivery: {listed_in: '*.list'}\n")
	s.putInOrder([2]string{"1.csv", csv("1,2026-03-01,1,10")}, [2]string{"2.csv", csv("2,2026-03-01,1,20")}, [2]string{"a.list", "1.csv\n2.csv\n"})
	s.sync()

	s.put("a.list", "2.csv\n")
	s.put("b.list", "1.csv\nlate.csv\n")
	equal(t, "deliveries that wait", len(s.sync().Waiting), 1)
	s.holds("1|2026-03-01|10.00|1.csv", "2|2026-03-01|20.00|2.csv")

	s.putInOrder([2]string{"late.csv", csv("3,2026-03-01,1,30")}, [2]string{"b.list", "late.csv\n"})
	s.sync()
	s.holds("2|2026-03-01|20.00|2.csv", "3|2026-03-01|30.00|late.csv")
	s.verified()
}

func TestExpiredPartThatPassesToAnotherListKeepsItsCopyOfARow(t *testing.T) {
	s := newShop(t, many+unjudged+"delivery: {listed_in: '*.list'}\n")
	s.putInOrder(
		[2]string{"1.csv", csv("1,2026-03-01,1,10", "2,2026-03-01,1,20")},
		[2]string{"2.csv", csv("1,2026-03-01,1,10")},
		[2]string{"a.list", "1.csv\n2.csv\n"},
		[2]string{"b.list", "2.csv\n"},
	)
	s.sync()
	s.amounts("1|10.00", "2|20.00")

	s.delete("2.csv")
	s.putInOrder([2]string{"3.csv", csv("3,2026-03-01,1,30")}, [2]string{"b.list", "3.csv\n"})
	s.sync()
	s.amounts("1|10.00", "1|10.00", "2|20.00", "3|30.00")
	s.verified()
}
