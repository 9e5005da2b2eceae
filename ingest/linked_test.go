package ingest

import (
	"fmt"
	"slices"
	"testing"
)

// linkedShop has orders that point at customers, by a foreign key with that clause.
func linkedShop(t *testing.T, clause string) *shop {
	t.Helper()
	s := newShop(t, "columns: {id: bigint, day: date, customer: bigint}\nday: day\nkey: id\nmatch: orders.csv\n")
	s.others = "  customers: {source: $IN, match: customers.csv, columns: {id: bigint, name: text}, key: id}\n"
	s.put("orders.csv", "id,day,customer\n1,2026-03-01,7\n")
	s.put("customers.csv", customerCSV("7,Ann"))
	s.syncBoth(SyncOptions{}, Success, Success)
	s.query(`alter table orders add foreign key (customer) references customers ` + clause)
	s.put("orders.csv", "id,day,customer\n1,2026-03-01,8\n2,2026-02-01,8\n") // with a new month
	s.put("customers.csv", customerCSV("8,Ann"))
	return s
}

func (s *shop) syncBoth(options SyncOptions, want ...Status) []Result {
	s.t.Helper()
	worker := s.borrow()
	results, err := worker.Sync(s.t.Context(), options)
	s.giveBack(worker)
	s.check(err)
	equal(s.t, fmt.Sprint("statuses of ", results), []Status{results[0].Status, results[1].Status}, want)
	return results
}

const linkedRows = `select o.id, c.id from orders o full join customers c on c.id = customer order by 1`

func TestAtomicSyncLoadsTablesThatADeferrableForeignKeyLinks(t *testing.T) {
	for _, clause := range []string{"deferrable initially deferred", "deferrable"} {
		t.Run(clause, func(t *testing.T) {
			s := linkedShop(t, clause)
			results := s.syncBoth(SyncOptions{}, Attention, Attention)
			mentions(t, results[0].Rejections[0].Error, "foreign key", "`orderly sync --atomic`")

			results = s.syncBoth(SyncOptions{Atomic: true, DryRun: true}, Success, Success)
			equal(t, "files", slices.Concat(results[0].Files, results[1].Files), []string{"orders.csv", "customers.csv"})
			s.want(linkedRows, "1|7")

			results = s.syncBoth(SyncOptions{Atomic: true}, Success, Success)
			equal(t, "rows inserted", []int64{results[0].RowsInserted, results[1].RowsInserted}, []int64{2, 1})
			s.want(linkedRows, "1|8", "2|8")
			s.want(`select table_name, status, files_loaded, rows_inserted, error from (select * from orderly.runs order by id desc limit 2) r order by 1`,
				"customers|success|1|1|", "orders|success|1|2|")
			s.want(`select count(*) from orderly.runs where status not in ('success', 'attention')`, "0")
			equal(t, "edited", s.syncBoth(SyncOptions{}, Success, Success)[0].Edited, nil)
		})
	}
}

func TestLinkedTablesBothStayAsTheyWereIfEitherCannotLoad(t *testing.T) {
	for name, file := range map[string]string{"rejected": customerCSV("x,Ann"), "not matching": customerCSV("9,Ann")} {
		t.Run(name, func(t *testing.T) {
			s := linkedShop(t, "deferrable initially deferred")
			s.put("customers.csv", file)
			s.syncBoth(SyncOptions{Atomic: true}, Attention, Attention)
			s.want(linkedRows, "1|7")
		})
	}
}
