package ingest

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

const dailyTotals = `summaries: {daily: "select day, sum(amount) from orders group by 1"}`

// edited syncs, and expects exactly these days to differ.
func (s *shop) edited(days ...EditedDay) Result {
	s.t.Helper()
	result := s.ends(Attention, s.trySync(SyncOptions{}))
	equal(s.t, "edited days", result.Edited, days)
	return result
}

func TestEveryWriteByHandIsNoticedAndTheNextFileRestoresItsRows(t *testing.T) {
	const first = "2025-03-01"
	missing, changed := []EditedDay{{Day: first, RowsMissing: 1}}, []EditedDay{{Day: first, RowsChanged: 1}}
	for name, c := range map[string]struct {
		sql  string
		want []EditedDay
	}{
		"delete":             {`delete from orders where id = 1`, missing},
		"delete from month":  {`delete from orders_2025_03 where id = 1`, missing},
		"update":             {`update orders set amount = 99 where id = 1`, changed},
		"update in month":    {`update orders_2025_03 set amount = 99 where id = 1`, changed},
		"merge":              {`merge into orders using (values (1)) v (n) on id = n when matched then update set amount = 99`, changed},
		"truncate":           {`truncate orders_2025_03`, missing},
		"drop":               {`drop table orders_2025_03`, missing},
		"triggers disabled":  {`alter table orders disable trigger user; update orders set amount = 99 where id = 1; alter table orders enable trigger user`, changed},
		"rewritten by type":  {`alter table orders alter amount type numeric(12,2) using case id when 1 then 99 else amount end`, changed},
		"while detached":     {`alter table orders detach partition orders_2025_03; update orders_2025_03 set amount = 99; alter table orders attach partition orders_2025_03 for values from ('2025-03-01') to ('2025-04-01')`, changed},
		"moved to other day": {`update orders set day = '2025-03-09' where id = 1`, []EditedDay{missing[0], {Day: "2025-03-09", RowsExtra: 1}}},
		"column replaced":    {`alter table orders drop amount, add amount numeric(12,2)`, []EditedDay{changed[0], {Day: "2025-04-01", RowsChanged: 1}}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, keyed+dailyTotals)
			rows := []string{"1,2025-03-01,1,10", "2,2025-04-01,1,20"}
			s.put("a.csv", csv(rows...))
			s.sync()
			s.delete("a.csv")
			s.query(c.sql)
			equal(t, "status of verify", s.verify(VerifyOptions{}).Status, Attention)
			equal(t, "days of a dry run", s.ends(Attention, s.trySync(SyncOptions{DryRun: true})).Edited, c.want)
			for range 2 {
				warns(t, s.edited(c.want...), "2025-03", "by hand", "verify --rewrite")
			}

			s.put("b.csv", csv(append(rows, "3,2025-04-01,1,30")...))
			s.sync()
			s.want(`select id, day, amount from orders order by 1`, "1|2025-03-01|10.00", "2|2025-04-01|20.00", "3|2025-04-01|30.00")
			s.want(`select * from daily order by 1`, "2025-03-01|10.00", "2025-04-01|50.00")
			s.verified()
			s.put("c.csv", csv(rows...))
			equal(t, "rows trusted again", s.sync().RowsUnchanged, 2)
		})
	}
}

func TestWriteThatLeavesTheRowsAsTheyWereIsNoEdit(t *testing.T) {
	s := newShop(t, keyed)
	s.put("a.csv", csv("1,2025-03-01,1,10", "2,2025-04-01,1,20"))
	s.sync()
	s.put("a.csv", csv("1,2025-03-01,2,11", "2,2025-04-01,1,20"))
	s.sync()
	s.want(`select month from orderly.edits`)

	s.query(`update orders set amount = amount where day = '2025-04-01'; alter table orders add note text; update orders set note = 'mine' where id = 2`)
	s.want(`select distinct month from orderly.edits where month = '2025-04-01'`, "2025-04-01")
	s.bucket.Downloads()
	equal(t, "warnings", s.sync().Warnings, nil)
	equal(t, "downloads", s.bucket.Downloads(), nil)
	s.want(`select month from orderly.edits`)
}

func TestRowThatWasPutThereByHandStaysUntilItIsRewritten(t *testing.T) {
	s := newShop(t, plain)
	s.put("a.csv", csv("1,2025-03-01,1,10"))
	s.sync()
	s.query(`insert into orders values (7, '2025-03-02', 1, 70, '2025-03-02', 0, 0)`)
	s.edited(EditedDay{Day: "2025-03-02", RowsExtra: 1})
	s.want(`select count(*) from orders`, "2")
	audit := s.verify(VerifyOptions{Rewrite: true})
	equal(t, "rewritten", audit.Rewritten, []string{"2025-03-02"})
	equal(t, "given up", audit.GivenUp, nil)
	s.sync()
	s.holds("1|2025-03-01|10.00|a.csv")
}

func TestRowsThatAreGivenUpAreNotCalledMendedAndComeBackWithAFile(t *testing.T) {
	s := newShop(t, keyed)
	rows := []string{"1,2025-03-01,1,10", "2,2025-03-02,1,20", "3,2025-03-03,1,30"}
	s.put("a.csv", csv(rows[2]))
	s.put("b.csv", csv(rows...))
	s.sync()
	s.delete("b.csv") // the best source of them all
	s.query(`delete from orders where id <> 2; update orders set amount = 99`)
	var lost int64
	for _, d := range s.verify(VerifyOptions{}).Differences {
		lost += d.RowsLost
	}
	equal(t, "rows that no file has", lost, 2)

	audit := s.verify(VerifyOptions{Rewrite: true})
	equal(t, "rewritten", audit.Rewritten, []string{"2025-03-03"})
	equal(t, "given up", audit.GivenUp, []EditedDay{{Day: "2025-03-01", RowsMissing: 1}, {Day: "2025-03-02", RowsChanged: 1}})
	s.sync()
	s.verified()

	s.put("c.csv", csv(rows...))
	result := s.sync()
	equal(t, "rows inserted and unchanged", [2]int64{result.RowsInserted, result.RowsUnchanged}, [2]int64{2, 1})
	s.want(`select id, amount from orders order by 1`, "1|10.00", "2|20.00", "3|30.00")
}

func TestRowsFromBeforeAColumnWasWidenedAreNoEdit(t *testing.T) {
	s := newShop(t, keyed)
	s.put("a.csv", csv("1,2025-03-01,1,10"))
	s.sync()
	s.delete("a.csv")
	s.settings = "columns: {id: bigint, day: date, version: integer, amount: \"numeric(14,4)\"}\nday: day\nkey: id\nversion: version\n"
	s.sync()
	s.query(`vacuum full orders`)
	s.sync()
	s.verified()
	s.query(`delete from orders`)
	s.edited(EditedDay{Day: "2025-03-01", RowsMissing: 1})
}

// No run succeeds on a table that is not the model's, and a rewrite always makes it so.
func TestHistoryWithEditsByHandNeverSucceedsOnAWrongTable(t *testing.T) {
	edits := []string{
		`delete from orders where id %% 4 = %d`, `update orders set amount = amount + 1 where id %% 4 = %d`,
		`update orders set day = day + 40 where id = %d and day < '2026-02-01' and to_regclass('orders_2026_02') is not null and day + 40 < '2026-03-01'`,
		`update orders set version = version + 5 where id %% 4 = %d`, `truncate orders; select %d`,
	}
	for seed, mode := range oneIfShort(t, []model.Mode{model.NoKey, model.One, model.Many}) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := newShop(t, model.Settings+"\n"+string(mode)+"\n"+unjudged)
			dice, files := rand.New(rand.NewPCG(uint64(seed), 7)), model.Files{}
			upload := func() {
				path := fmt.Sprintf("%c.csv", 'a'+dice.IntN(4))
				files[path] = nil
				for range 1 + dice.IntN(10) {
					id, version := dice.IntN(12), 1+dice.IntN(2)
					files[path] = append(files[path], model.Row{ID: int64(id), Day: fmt.Sprintf("2026-0%d-05", 1+id%2), Version: version, Amount: id + version, Status: "paid"})
				}
				s.put(path, string(model.CSV(files[path])))
			}
			upload()
			s.sync()
			noticed := 0
			for range 25 {
				s.query(fmt.Sprintf(edits[dice.IntN(len(edits))], dice.IntN(4)))
				for range dice.IntN(3) {
					upload()
				}
				if result := s.trySync(SyncOptions{}); result.Status != Success {
					equal(t, "whether days are edited: "+result.Error, len(result.Edited) > 0, true)
					noticed++
					if dice.IntN(2) == 0 {
						continue
					}
					equal(t, "given up", s.verify(VerifyOptions{Rewrite: true}).GivenUp, nil)
					s.sync()
				}
				equal(t, "rows", withoutOrigins(s.query(model.RowsQuery)), withoutOrigins(files.Rows(mode)))
				s.want(model.TotalsQuery, files.Totals(mode)...)
			}
			equal(t, "whether any edit was noticed", noticed > 0, true)
		})
	}
}
