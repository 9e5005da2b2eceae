package ingest

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/release"
)

const (
	amountColumn = `amount: "numeric(12,2)"`
	totalColumn  = `total: {type: "numeric(12,2)", renamed_from: amount}`

	// allRenamed is keyed, with a new name for every column and a wider version.
	allRenamed = `columns:
  order_id: {type: bigint, renamed_from: id}
  placed: {type: date, renamed_from: day}
  revision: {type: bigint, renamed_from: version}
  ` + totalColumn + `
day: placed
key: order_id
version: revision
`
)

// edit replaces each first text of a pair in the settings by the second.
func (s *shop) edit(pairs ...string) {
	s.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		mentions(s.t, s.settings, pairs[i])
	}
	s.settings = strings.NewReplacer(pairs...).Replace(s.settings)
}

// expire deletes a file, and lets a sweep notice.
func (s *shop) expire(path string) {
	s.t.Helper()
	s.delete(path)
	s.sync()
}

// withExpiredOrders leaves order 1 shown and order 2 kept from a file that is gone.
func (s *shop) withExpiredOrders() {
	s.t.Helper()
	s.load("a.csv", "1,2026-03-01,1,10", "2,2026-03-01,1,20")
	s.load("b.csv", "2,2026-04-01,2,21", "3,2026-04-01,1,30")
	s.expire("a.csv")
}

func (s *shop) hasColumns(names string) {
	s.t.Helper()
	s.want(`select string_agg(attname, ' ' order by attnum) from pg_attribute
		where attrelid = 'orders'::regclass and attnum > 0 and not attisdropped and attname !~ '^_'`, names)
}

func TestRenamingKeepsValuesAndKnowsRowsThatComeAgain(t *testing.T) {
	for name, mode := range map[string]string{"one": "", "many": "rows_per_key: many\n"} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, keyed+mode+"summaries: {totals: 'select _day as day, sum(amount) from orders group by 1'}")
			s.withExpiredOrders()
			s.query(`create view report as select id, amount from orders; create index by_amount on orders (amount)`)
			old := s.open()
			defer func() { s.check(old.Close()) }()

			s.settings = allRenamed + mode + "summaries: {totals: 'select _day as day, sum(total) from orders group by 1'}"
			worker := s.open()
			_, err := worker.Explain(t.Context(), "", []string{"2"})
			s.check(worker.Close())
			mentions(t, err.Error(), "`orderly sync` applies them")

			const rows = `select order_id, placed, revision, total from orders order by 1`
			s.wrote(s.sync(), 0, 0, 2)
			s.want(rows, "1|2026-03-01|1|10.00", "2|2026-04-01|2|21.00", "3|2026-04-01|1|30.00")
			s.want(`select id, amount from report order by 1`, "1|10.00", "2|21.00", "3|30.00")
			s.want(`select * from totals order by 1`, "2026-03-01|10.00", "2026-04-01|51.00")
			results, _ := old.Sync(t.Context(), SyncOptions{})
			s.refused(results[0], "newer settings")

			s.put("c.csv", "order_id,placed,revision,total\n1,2026-03-01,1,10\n2,2026-03-01,1,20\n")
			s.wrote(s.sync(), 0, 0, 1)
			s.want(`select order_id, total from `+s.kept(), "2|20.00")
			equal(t, "versions, as c.csv has taken the place of the file with its rows", len(s.explain("2")), 2)

			s.load("b.csv", "3,2026-05-01,2,31")
			s.want(rows, "1|2026-03-01|1|10.00", "2|2026-03-01|1|20.00", "3|2026-05-01|2|31.00")
			s.verified()
		})
	}
}

func TestRenamedFromMayStayGoOrBeUsedAgain(t *testing.T) {
	s := newShop(t, keyed)
	s.withExpiredOrders()
	s.edit(amountColumn, totalColumn)
	s.wrote(s.sync(), 0, 0, 2)

	s.edit("renamed_from: amount", "from: [total, amount]")
	equal(t, "files read", s.sync().FilesLoaded, 0)

	s.edit("total: {", "gross: {renamed_from: total, ")
	s.wrote(s.sync(), 0, 0, 2)
	s.edit("day: day\n", "day: day\nmax_bad_rows: 1\n")
	s.wrote(s.sync(), 0, 0, 2)
	s.hasColumns("id day version gross")

	// Were the two columns digested by one name, these rows would be taken for each other.
	s.edit("renamed_from: total, ", "", "version: integer", `version: integer, amount: {type: "numeric(12,2)", from: net}`)
	s.wrote(s.sync(), 0, 0, 2)
	s.put("c.csv", "id,day,version,total,net\n1,2026-03-01,1,,10\n3,2026-04-01,1,30,\n")
	s.wrote(s.sync(), 1, 1, 1)
	s.want(`select id, gross, amount from orders order by 1`, "1||10.00", "2|21.00|", "3|30.00|")
	s.verified()
}

func TestTheOldHeaderIsReadOnlyWhileRenamedFromStands(t *testing.T) {
	s := newShop(t, keyed)
	s.edit(amountColumn, totalColumn)
	s.put("b.csv", "id,day,version,total\n2,2026-03-01,1,20\n")
	s.load("a.csv", "1,2026-03-01,1,10")
	s.want(`select id, total from orders order by 1`, "1|10.00", "2|20.00")

	s.edit(", renamed_from: amount", "")
	warns(t, s.sync(), "a.csv", "amount")
	s.want(`select id, total from orders order by 1`, "1|", "2|20.00")
	s.verified()
}

func TestSnapshotsGoOnReplacingEachOtherAfterARename(t *testing.T) {
	const settings = `columns: {id: bigint, day: date, version: integer, amount: integer,
  shop: {type: text, from_path: "^(.)"}, till: {type: text, from_path: "^.(.)"}}
day: day
replaces: table
replaces_per: [shop, till]`
	s := newShop(t, settings)
	s.load("a1/1.csv", "1,2026-03-01,1,10")
	s.load("b1/1.csv", "2,2026-03-01,1,20")
	s.expire("a1/1.csv")

	s.edit("shop: {", "venue: {renamed_from: shop, ", "[shop,", "[venue,")
	s.put("a1/2.csv", csv("3,2026-03-02,1,30"))
	equal(t, "days of the dry run", s.ends(Success, s.trySync(SyncOptions{DryRun: true})).Days, []string{"2026-03-01", "2026-03-02"})
	s.sync()
	s.want(`select venue, id from orders order by 1, 2`, "a|3", "b|2")
	s.verified()
}

func TestARenameIsRefusedIfBothNamesExist(t *testing.T) {
	s := newShop(t, keyed)
	s.edit("version: integer", "version: integer, note: text")
	s.load("a.csv", "1,2026-03-01,1,10")
	loaded := s.settings

	s.edit(amountColumn, `total: "numeric(12,2)"`)
	s.refused(s.trySync(SyncOptions{}), "column amount was removed", "renamed_from")

	s.settings = loaded
	s.edit("note: text, ", "", amountColumn, `amount: {type: "numeric(12,2)", renamed_from: note}`)
	s.refused(s.trySync(SyncOptions{}), "orderly.yaml:", "cannot rename column note to amount", "both")

	s.settings = loaded
	s.edit(amountColumn, `total: {type: integer, renamed_from: amount}`)
	s.refused(s.trySync(SyncOptions{}), "column total changed from numeric(12,2) to integer")

	s.settings = loaded
	s.edit(amountColumn, totalColumn)
	s.query(`alter table orders add total text`)
	for _, result := range []Result{s.trySync(SyncOptions{}), s.trySync(SyncOptions{DryRun: true}), s.tryReingest(ReingestOptions{Rebuild: true})} {
		s.refused(result, "cannot rename column amount to total", "by hand")
	}
	s.hasColumns("id day version note amount total")
}

// readsWhileFetching runs a command, and reads the table whenever a file is fetched.
func (s *shop) readsWhileFetching(query string, command func() Result) Result {
	s.t.Helper()
	var reads atomic.Int32
	s.bucket.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, ".csv") {
			ctx, cancel := context.WithTimeout(r.Context(), 2*time.Minute) // only so that a blocked reader fails this test alone
			defer cancel()
			conn, err := pgx.Connect(ctx, s.database)
			if err == nil {
				defer conn.Close(ctx)
				_, err = conn.Exec(ctx, query)
			}
			if reads.Add(1); err != nil {
				s.t.Errorf("a reader: %v", err)
			}
		}
		next.ServeHTTP(w, r)
	})
	defer s.bucket.Intercept(nil)
	result := command()
	equal(s.t, "a reader came", reads.Load() > 0, true)
	return result
}

func TestADryRunOfARenameSaysWhatTheRunDoes(t *testing.T) {
	for name, byHand := range map[string]string{"by orderly": "id", "one by hand": "order_id"} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, keyed)
			s.withExpiredOrders()
			if byHand != "id" {
				s.query(`alter table orders rename id to order_id`)
			}
			s.settings = allRenamed + "drop_rows: {void: orders.total = 0 and _day = placed}\nchecks: {positive: total >= 0 -- always\n  }"
			s.put("b.csv", csv("3,2026-04-01,1,30", "4,2026-06-01,1,40", "1,2026-03-01,2,0"))
			s.put("c.csv", csv("5,2026-04-01,1,-1"))
			s.put("d.csv", csv("6,2026-04-01,1,six"))

			dry := s.readsWhileFetching(`select amount from orders`, func() Result { return s.ends(Attention, s.trySync(SyncOptions{DryRun: true})) })
			s.hasColumns(byHand + " day version amount")
			wet := s.ends(Attention, s.trySync(SyncOptions{}))
			s.wrote(wet, 2, 2, 1)
			equal(t, "the dry run", []any{dry.RowsInserted, dry.RowsDeleted, dry.RowsUnchanged, dry.Days, dry.Dropped, dry.Rejections},
				[]any{wet.RowsInserted, wet.RowsDeleted, wet.RowsUnchanged, wet.Days, wet.Dropped, wet.Rejections})
			s.want(`select order_id, total from orders order by 1`, "2|20.00", "3|30.00", "4|40.00")
		})
	}
}

func TestColumnsThatAreComputedOrNotStoredAreRenamedToo(t *testing.T) {
	s := newShop(t, `columns: {id: bigint, day: date, from: text, amount: integer, tax: {type: integer, from: version, store: false},
  gross: {type: integer, sql: amount + tax}}
day: day
key: id
checks: {taxed: tax > 0}
`)
	s.load("a.csv", "1,2026-03-01,1,10")
	s.expire("a.csv")
	s.put("b.csv", csv("1,2026-03-01,1,10", "2,2026-03-01,0,20"))
	s.syncRejects("taxed")
	s.query(`update orderly.dead_letters set fix = '{"tax": "2"}'`)

	s.edit("amount: integer", "net: {type: integer, renamed_from: amount}", "tax: {", "vat: {renamed_from: tax, ",
		"gross: {", "total: {renamed_from: gross, ", "amount + tax", "net + vat", "tax > 0", "vat > 0")
	dry := s.ends(Success, s.trySync(SyncOptions{DryRun: true}))
	equal(t, "rows inserted and unchanged", []int64{dry.RowsInserted, dry.RowsUnchanged}, []int64{1, 1})
	s.wrote(s.sync(), 1, 0, 1)
	s.want(`select id, net, total from orders order by 1`, "1|10|11", "2|20|22")
	s.verified()
}

func TestARebuildRenamesAtItsSwap(t *testing.T) {
	s := newShop(t, keyed)
	s.load("a.csv", "1,2026-03-01,1,10", "2,2026-03-01,1,200")
	s.query(`create view report as select id, amount from orders;
		create index by_amount on orders (amount);
		alter table orders add constraint positive check (amount > 0);
		create function cap() returns trigger language plpgsql as 'begin return null; end';
		create trigger cap before insert on orders for each row when (new.amount > 100) execute function cap();
		alter table orders rename version to revision`)
	s.settings = allRenamed + "timezone: Asia/Tokyo"

	s.put("a.csv", csv("1,2026-03-01,1,ten"))
	s.refused(s.tryReingest(ReingestOptions{Rebuild: true}), "the table is unchanged")
	s.hasColumns("id day revision amount")

	s.put("a.csv", csv("1,2026-03-01,1,11", "2,2026-03-01,1,200"))
	result := s.readsWhileFetching(`select amount from orders`, func() Result { return s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true})) })
	equal(t, "warnings", result.Warnings, nil)
	s.hasColumns("order_id placed revision total")
	s.want(`select id, amount from report`, "1|11.00")
	s.want(`select pg_get_indexdef('by_amount'::regclass, 1, true), pg_get_constraintdef(oid, true) from pg_constraint
		where conname = 'positive' and conrelid = 'orders'::regclass`, "total|CHECK (total > 0::numeric)")
}

func TestRepairsFollowARename(t *testing.T) {
	for way, rename := range map[string]func(*shop){
		"sync":    func(s *shop) { s.sync() },
		"rebuild": func(s *shop) { s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true})) },
		"dropped": func(s *shop) { s.query(`drop table orders`); s.sync() },
	} {
		t.Run(way, func(t *testing.T) {
			s := newShop(t, keyed)
			s.edit(amountColumn, "amount: {type: integer, from: Price}")
			s.put("a.csv", "id,day,version,Price\n1,2026-03-01,1,ten\n")
			s.syncRejects("amount")
			s.query(`update orderly.dead_letters set fix = '{"amount": "10", "version": "7"}'`)
			s.sync()

			s.edit("amount: {", "total: {renamed_from: amount, ")
			rename(s)
			s.want(`select fix from orderly.dead_letters`, `{"total": "10", "version": "7"}`)
			s.edit("renamed_from: amount, ", "")
			s.ends(Success, s.tryReingest(ReingestOptions{All: true}))
			s.want(`select id, version, total from orders`, "1|7|10")
		})
	}
}

func TestARenameNeitherMakesNorHidesAChangeOfRepairs(t *testing.T) {
	s := newShop(t, keyed+"max_bad_rows: 1")
	for _, path := range []string{"applied.csv", "changed.csv", "other.csv"} {
		s.load(path, "1,2026-03-01,1,ten")
	}
	s.query(`update orderly.dead_letters set fix = '{"amount": "10"}' where path <> 'other.csv'`)
	s.sync()
	s.query(`update orderly.dead_letters set fix = '{"amount": "11"}' where path = 'changed.csv'`)

	s.edit(amountColumn, totalColumn)
	s.sync("other.csv")
	worker := s.open()
	pending, err := worker.Pending(t.Context(), "")
	s.check(worker.Close())
	s.check(err)
	equal(t, "pending", pending, []string{"changed.csv"})
}

func TestARenameWarnsOfSubscribers(t *testing.T) {
	s := newShop(t, keyed)
	s.load("a.csv", "1,2026-03-01,1,10")
	s.query(`create publication feed for table orders`)
	s.edit(amountColumn, totalColumn)
	warns(t, s.sync(), "publication feed", "column amount of orders to total")
}

func TestTablesOfEarlierReleasesAreRenamedAsTheyAreUpgraded(t *testing.T) {
	restored(t, func(t *testing.T, s *shop, _ release.Dump) {
		before := testrig.Query(t, s.database, `select id, day, amount from orders order by 1, 2, 3`)
		s.edit("amount: numeric", "total: {type: numeric, renamed_from: amount}", "amount = 0", "total = 0", "amount >= 0", "total >= 0", "sum(amount)", "sum(total)")
		for _, dry := range []bool{true, false} {
			result := s.trySync(SyncOptions{AcceptSource: true, DryRun: dry})
			s.check(result.Err)
			equal(t, "rows inserted and deleted", []int64{result.RowsInserted, result.RowsDeleted}, []int64{0, 0})
		}
		s.want(`select id, day, total from orders order by 1, 2, 3`, before...)
		s.verified()
	})
}
