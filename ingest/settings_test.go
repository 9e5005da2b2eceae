package ingest

import (
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestChangedRuleReloadsThePresentFiles(t *testing.T) {
	s := newShop(t, keyed)
	s.put("a.csv", csv("1,2026-03-01,1,10", "2,2026-03-01,1,0"))
	s.put("gone.csv", csv("3,2026-03-01,1,0"))
	s.sync()
	s.delete("gone.csv")
	s.settings += "late_after: 1d\nfresh_within: 1h\n"
	equal(t, "files loaded after a change that shapes no row", s.sync().FilesLoaded, 0)

	s.settings += "drop_rows: {free: amount = 0}"
	warns(t, s.sync(), "gone.csv", "1 file gone")
	s.holds("1|2026-03-01|10.00|a.csv", "3|2026-03-01|0.00|gone.csv")
	equal(t, "warnings", s.sync().Warnings, nil)
}

func TestColumnsAreAddedAndWidenedUnderViews(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, "columns: {id: integer, day: date, amount: \"numeric(4,2)\"}\nday: day\nkey: id\nsummaries: {peaks: \"select _day as day, max(id) from orders group by 1\"}")
	s.put("a.csv", csv("1,2026-03-01,7,10"))
	s.sync()
	s.query(`create view v as select id, amount from orders; create view w as select * from v; grant select on orders, w to public`)

	s.settings = strings.NewReplacer("id: integer", "id: bigint, version: integer", "(4,2)", "(12,3)").Replace(s.settings)
	s.put("b.csv", csv("5000000000,2026-04-01,8,12345.6"))
	equal(t, "files that would load", s.ends(Success, s.trySync(SyncOptions{DryRun: true, Paths: []string{"a.csv"}})).Files, []string{"a.csv"})
	s.sync()
	s.want(`select id, version from orders order by 1`, "1|7", "5000000000|8")
	s.want(`select * from w order by 1`, "1|10.000", "5000000000|12345.600")
	s.want(`select max from peaks order by 1`, "1", "5000000000")
	s.want(`select has_table_privilege('public', 'w', 'select')`, "t")
}

func TestLayoutChangesNeedARebuild(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, keyed)
	s.put("a.csv", csv("1,2026-03-01,1,10"))
	s.sync()
	for _, changed := range []string{
		plain, many, keyed + "timezone: Asia/Tokyo", plain + "key: id",
		strings.Replace(keyed, "(12,2)", "(12,1)", 1),
		strings.Replace(keyed, "id: bigint", "id: numeric", 1),
		strings.Replace(keyed, `, amount: "numeric(12,2)"`, "", 1),
	} {
		s.settings = changed
		s.refused(s.trySync(SyncOptions{}), "reingest --rebuild")
	}
	s.settings = keyed
	equal(t, "files loaded", s.sync().FilesLoaded, 0)
}

func TestRebuildKeepsWhatUsersAttached(t *testing.T) {
	testrig.SkipIfShort(t)
	const summary = "summaries: {totals: \"select _day as day, sum(amount) from orders group by 1\"}\n"
	s := newShop(t, plain+summary)
	s.put("a.csv", csv("1,2026-03-01,1,10"))
	s.put("b.csv", csv("1,2026-04-01,2,20"))
	s.sync()
	s.query(`
		create view v with (security_barrier) as select id, amount from orders;
		create materialized view m as select v.id, sum from v, totals;
		create index by_amount on orders (amount); create index by_version on orders (version);
		grant select on orders, v, totals to public;
		comment on column orders.amount is 'in euros';
		alter table orders enable row level security; create policy few on orders using (amount < 100)`)

	s.settings = "columns: {id: text, day: timestamp, amount: numeric}\nday: day\nkey: id\non_new_column: ignore\n" + summary
	warns(t, s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true})), "by_version")
	s.want(`select id, pg_typeof(id), day, tableoid::regclass from orders`, "1|text|2026-04-01 00:00:00|orders_2026_04")
	s.want(`select * from m`, "1|20")
	s.want(`select day, rows from orderly.days order by 1`, "2026-03-01|0", "2026-04-01|1")
	s.want(`select has_table_privilege('public', 'orders', 'select'), has_table_privilege('public', 'v', 'select'), has_table_privilege('public', 'totals', 'select'),
		(select indisvalid from pg_index where indexrelid = 'by_amount'::regclass), col_description('orders'::regclass, 3),
		(select reloptions from pg_class where relname = 'v'), (select relrowsecurity from pg_class where relname = 'orders'),
		(select policyname from pg_policies where tablename = 'orders')`, "t|t|t|t|in euros|{security_barrier=true}|t|few")

	s.put("b.csv", csv())
	s.sync()
	s.want(`select * from totals`, "2026-03-01|10")
}

func TestRebuildRefusesToLoseRowsOrViews(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, plain)
	s.put("a.csv", csv("1,2026-03-01,1,10.5"))
	s.put("b.csv", csv("2,2026-03-01,1,20"))
	s.sync()
	s.query(`create view v as select version from orders`)
	rebuild := ReingestOptions{Rebuild: true}

	s.settings = strings.Replace(plain, `"numeric(12,2)"`, "integer", 1)
	s.refused(s.tryReingest(rebuild), "a.csv", "10.5")
	s.settings = strings.Replace(plain, "version: integer, ", "", 1)
	s.refused(s.tryReingest(rebuild), "view v")
	s.settings = keyed
	s.query(`alter table orders add note text`)
	s.refused(s.tryReingest(rebuild), "note", "by hand")
	s.delete("b.csv")
	s.refused(s.tryReingest(rebuild), "b.csv", "missing")

	s.settings = plain
	equal(t, "files loaded", s.sync().FilesLoaded, 0)
	s.holds("1|2026-03-01|10.50|a.csv", "2|2026-03-01|20.00|b.csv")
}

func TestNewSourceMustBeAccepted(t *testing.T) {
	s := newShop(t, plain)
	s.put("a.csv", csv("1,2026-03-01,,10"))
	s.sync()
	s.bucket.Put("moved/a.csv", []byte(csv("1,2026-03-01,,10")))
	s.source = "s3://mistyped/"
	s.ends(Failed, s.trySync(SyncOptions{AcceptSource: true}))
	s.source = s.bucket.URL("moved")
	s.refused(s.trySync(SyncOptions{}), "from "+s.bucket.URL("in"), "--accept-source")
	equal(t, "files loaded", s.ends(Success, s.trySync(SyncOptions{AcceptSource: true})).FilesLoaded, 0)
	s.name = "public.orders"
	equal(t, "files loaded under the table's other name", s.sync().FilesLoaded, 0)
}

func TestDroppedTableIsLoadedAgain(t *testing.T) {
	s := newShop(t, keyed+"summaries: {totals: \"select _day as day, sum(amount) from orders group by 1\"}")
	s.put("a.csv", csv("1,2026-03-01,1,10"))
	s.put("b.csv", csv("1,2026-03-02,2,20"))
	s.sync()
	s.delete("b.csv")
	s.query(`drop table orders`)
	s.ends(Success, s.trySync(SyncOptions{AllowMassDelete: true}))
	s.holds("1|2026-03-01|10.00|a.csv")
	s.want(`select * from totals`, "2026-03-01|10.00")
	s.verified()
}

func TestUsersOwnTablesAreNeverTouched(t *testing.T) {
	s := newShop(t, keyed)
	s.put("a.csv", csv("1,2026-03-01,1,10"))
	s.query(`create table orders_2026_03 as select 'mine'`)
	s.sync()
	s.want(`select * from orders_2026_03`, "mine")

	s.query(`alter table orders add unique (id, day);
		create table notes (id bigint, day date, foreign key (id, day) references orders (id, day) on delete cascade)`)
	s.refused(s.trySync(SyncOptions{}), "notes", "DEFERRABLE")

	s.query(`drop table orders cascade; create table orders as select 'mine'`)
	s.refused(s.trySync(SyncOptions{}), "did not create")
	s.refused(s.tryReingest(ReingestOptions{Rebuild: true}), "did not create")
	s.want(`select * from orders`, "mine")
}

func TestUsersTriggerSeesTheRowsOfAFirstSweep(t *testing.T) {
	s := newShop(t, keyed)
	s.sync()
	s.query(`create table seen (id bigint);
		create function see() returns trigger language plpgsql as 'begin insert into seen values (new.id); return new; end';
		create trigger see after insert on orders for each row execute function see()`)
	s.put("a.csv", csv("1,2026-03-01,1,10"))
	s.sync()
	s.want(`select * from seen`, "1")
}

func TestWorkerWithOldSettingsMayNotLoad(t *testing.T) {
	s := newShop(t, keyed)
	s.put("a.csv", csv("1,2026-03-01,1,10"))
	old := s.open()
	defer old.Close()
	s.settings += "drop_rows: {free: amount = 0}"
	s.sync()

	s.put("b.csv", csv("2,2026-03-01,1,0"))
	results, _ := old.Sync(t.Context(), SyncOptions{})
	s.refused(results[0], "newer settings")
	s.holds("1|2026-03-01|10.00|a.csv")
}

func TestWorkerWithOldSettingsRemovesNothing(t *testing.T) {
	for was, now := range map[string]string{
		"on_delete: remove":                 "on_delete: keep",
		"on_delete: remove\nmatch: a.csv":   "on_delete: remove\nmatch: '*.csv'",
		"on_delete: remove\nexclude: b.csv": "on_delete: remove",
	} {
		t.Run(was, func(t *testing.T) {
			s := newShop(t, plain+was)
			s.put("a.csv", csv("1,2026-03-01,,10"))
			s.put("b.csv", csv("2,2026-03-01,,20"))
			s.sync()
			old := s.open()
			defer old.Close()
			s.settings = plain + now
			s.sync()
			if now == "on_delete: keep" {
				s.delete("b.csv")
			}
			results, _ := old.Sync(t.Context(), SyncOptions{})
			s.refused(results[0], "newer settings")
			s.holds("1|2026-03-01|10.00|a.csv", "2|2026-03-01|20.00|b.csv")
		})
	}
}

func TestSQLThatDoesNotCompileNamesItsLineAndWritesNothing(t *testing.T) {
	s := newEmptyShop(t, "")
	s.query(`create table rates (day date)`)
	for setting, words := range map[string]string{
		`checks: {a: amont > 0}`: "amont",
		`checks: {a: amount}`:    "boolean",
		`drop_rows: {a: "true)); create table oops (); select ((1"}`:  "compile",
		`summaries: {a: "select sum(amount) from orders"}`:            "named day",
		`summaries: {a: "select day from orders natural join rates"}`: "reads rates",
	} {
		s.settings = plain + setting
		s.refused(s.trySync(SyncOptions{}), "line 8", words)
	}
	s.want(`select to_regnamespace('orderly'), to_regclass('orders'), to_regclass('oops')`, "||")
}
