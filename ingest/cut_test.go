package ingest

import (
	"fmt"
	"strings"
	"testing"
)

func TestFirstLoadOfManySnapshotsIsCutSoThatLaterOnesAreNotSent(t *testing.T) {
	const snapshots, orders = 8, 12_000
	s := newShop(t, keyed+"replaces: table")
	for night := range snapshots {
		rows := make([]string, orders)
		for id := range rows {
			rows[id] = fmt.Sprintf("%d,2026-03-%02d,1,%d", id, 1+id%2, max(night-id, 0))
		}
		s.put(fmt.Sprintf("%d.csv", night), csv(rows...))
	}
	equal(t, "files loaded", s.sync().FilesLoaded, snapshots)
	s.want(`select batches > 1 from orderly.runs`, "t")
	s.want(`select count(*), count(*) filter (where amount = greatest(7 - id, 0)) from orders`, "12000|12000")
	s.verified()
}

func TestBackfillIsCutWhereItPassesToNewMonths(t *testing.T) {
	s := newShop(t, keyed)
	s.load("2026-03-01.csv", "1,2026-03-01,1,10")
	s.put("2026-03-02.csv", csv("2,2026-03-02,1,20"))
	s.put("2026-04-01.csv", csv("3,2026-04-01,1,30")+strings.Repeat("\n", 4<<20)) // large enough to be worth a cut
	s.put("2026-05-01.csv", csv("4,2026-05-01,1,40"))
	s.sync()

	s.want(`select day, change_seq from orderly.days order by day`, "2026-03-01|1", "2026-03-02|2", "2026-04-01|3", "2026-05-01|3")
	const writtenInPrivate = `select id from orders where xmin <> (select xmin from orderly.days where day = _day) order by id`
	s.want(writtenInPrivate, "1", "3", "4")
	s.verified()
}

func TestBackfillThatMovesAnOrderIntoANewMonthLeavesItOnce(t *testing.T) {
	s := newShop(t, keyed)
	s.load("a.csv", "1,2026-03-01,1,10", "2,2026-03-01,2,20")
	s.put("b.csv", csv("1,2026-04-01,2,11", "2,2026-04-01,1,19", "3,2026-05-01,1,30")+strings.Repeat("\n", 4<<20))
	s.wrote(s.sync(), 2, 1, 0)

	s.want(`select id, day, amount from orders order by id`, "1|2026-04-01|11.00", "2|2026-03-01|20.00", "3|2026-05-01|30.00")
	s.want(`select relname from pg_class where relnamespace = 'orderly'::regnamespace and relname like 'orders\_2026%'`)
	s.verified()
}
