package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/release"
)

const (
	wide = `columns:
  id: bigint
  day: date
  version: integer
  amount: numeric(12,2)
  at: timestamptz
  shop: text
`
	wideKeyed = wide + "day: day\nkey: id\nversion: version\ndrop_rows: {void: amount = 0}\n"
)

func wideCSV(rows ...string) string {
	return "id,day,version,amount,at,shop\n" + strings.Join(rows, "\n") + "\n"
}

// withHistory has repeated, identical, losing and dropped rows, most of them in files that have expired.
func (a *archive) withHistory() {
	const repeated = "3,2026-03-02,1,30.00,2026-03-31T23:30:00Z,b"
	a.add("x/1.csv", wideCSV("1,2026-03-01,1,10.00,2026-03-01T10:00:00Z,a", "2,2026-03-01,1,20.50,2026-03-01T23:00:00Z,a", repeated, repeated))
	a.add("x/2.csv", wideCSV(repeated, "1,2026-04-01,2,11.00,2026-02-01T10:00:00Z,b", "2,2026-03-01,2,0.00,2026-03-05T10:00:00Z,a", "4,2026-03-02,,40.00,2026-03-02T10:00:00Z,a"))
	a.add("y/3.csv", wideCSV("4,2026-03-03,1,41.00,2026-03-03T10:00:00Z,a", repeated))
	a.add("y/4.csv", wideCSV("5,2026-03-03,1,50.00,2026-03-03T10:00:00Z,a", "4,2026-03-03,1,42.00,2026-03-01T10:00:00Z,b"))
	a.lose("x/1.csv", "x/2.csv", "y/4.csv")
}

func TestKeepMissingEqualsAFirstLoad(t *testing.T) {
	changes := map[string][]string{
		"nothing":      {},
		"key":          {"key: id", "key: [shop, id]"},
		"no key":       {"key: id\nversion: version\n", ""},
		"version":      {"version: version", "version: at"},
		"day":          {"day: day", "day: at"},
		"timezone":     {"day: day", "day: at\ntimezone: Asia/Tokyo"},
		"many":         {"key: id", "key: id\nrows_per_key: many"},
		"days":         {"key: id", "key: id\nreplaces: days"},
		"snapshots":    {"key: id\nversion: version\n", "replaces: table\nreplaces_per: folder\n", "shop: text", "shop: text\n  folder: {type: text, from_path: '^(.)/'}"},
		"types":        {"id: bigint", "id: text", "version: integer", "version: double", "numeric(12,2)", "numeric(6,1)"},
		"removed":      {"  shop: text\n", ""},
		"rules":        {"void: amount = 0", "small: amount between 1 and 15"},
		"renamed":      {"id: bigint", "nr: {type: integer, renamed_from: id}", "key: id", "key: nr", "shop: text", "seller: {type: text, renamed_from: shop}"},
		"computed key": {"shop: text", "shop: {type: text, store: false}\n  code: {type: text, sql: \"md5(shop) || id\"}", "key: id", "key: code"},
		"deliveries":   {"key: id", "key: id\nrows_per_key: many\ndelivery: {quiet: 1ms}"},
	}
	for name, change := range changes {
		if testing.Short() && name != "key" && name != "types" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			a := newArchive(t, wideKeyed+totals+"\n"+unjudged+[]string{"", rewriting}[len(name)%2])
			a.withHistory()
			const lineage = `select f.id, path, m.etag, status, f.size from orderly.files f join orderly.manifest m using (path) order by 1`
			before := a.query(lineage)
			if len(change) > 0 {
				a.edit(change...)
			}
			a.refused(a.tryReingest(ReingestOptions{Rebuild: true}), "x/1.csv", "--keep-missing")

			result := a.carries(Success)
			warns(t, result, "x/1.csv", "y/4.csv", "carried")
			equal(t, "files loaded", result.FilesLoaded, 1)
			a.want(lineage, before...)
			a.equalsFirstLoad()
			a.wrote(a.sync(), 0, 0, 0)

			if !a.has("delivery") { // of which this would be a rewrite
				a.add("y/3.csv", wideCSV("6,2026-05-01,1,60.00,2026-05-01T10:00:00Z,a")) // what it outranked returns
				a.sync()
			}
			a.matchesItsFiles()
		})
	}
}

func TestKeepMissingWarnsOfWhatIsNotReadAgain(t *testing.T) {
	a := newArchive(t, wideKeyed)
	a.withHistory()
	a.edit("id: bigint", "id: text", "day: day", "day: day\ntimezone: Asia/Tokyo", "shop: text", "note: text\n  loud: {type: text, sql: \"coalesce(upper(note), '?')\"}")
	result := a.carries(Success)
	warns(t, result, "key's type", "id from bigint to text")
	warns(t, result, "timezone changed from UTC to Asia/Tokyo")
	warns(t, result, "null in note, loud")
	warns(t, result, "given up", "shop")
	a.want(`select id, loud from orders order by 1`, "1|", "3|?", "4|", "5|")

	a.add("y/4.csv", a.contents[3][1]) // a file that comes back is read again
	a.sync()
	a.want(`select id, loud from orders order by 1`, "1|", "3|?", "4|?", "5|?")
}

func TestKeepMissingCastsAsALoadWouldButNeverRounds(t *testing.T) {
	testrig.SkipIfShort(t)
	cases := []struct{ from, to, values, want string }{
		{"text", "text", `" a ";;"x,y"`, " a ;;x,y"},
		{"text", "numeric", `1.234;"2,5"`, "1234;2.5"},
		{"text", "date", "01/02/2026;13/02/2026", "2026-02-01;2026-02-13"},
		{"text", `{type: date, date_format: "%Y%d%m"}`, "20260102", "2026-02-01"},
		{"text", "jsonb", `"{""a"": 1.0}"`, `{"a": 1.0}`},
		{"text", "double", "0.1;1e300", "0.1;1e+300"},
		{"jsonb", "jsonb", `"""a""";null;[1.50]`, `"a";null;[1.50]`},
		{"jsonb", "integer", "7", "7"},
		{"double", "numeric", "0.1234567890123456", "0.1234567890123456"},
		{"double", "double", "0.30000000000000004", "0.30000000000000004"},
		{"numeric", "numeric", "1.0;1.00;-0.001", "1.0;1.00;-0.001"},
		{"numeric(30,2)", "bigint", "1234567890123456789;100", "1234567890123456789;100"},
		{"numeric", `{type: "numeric(4,1)", round: true}`, "1.25", "1.3"},
		{"bigint", "boolean", "0;1", "false;true"},
		{"uuid", "text", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{"date", "timestamp", "1999-12-31", "1999-12-31 00:00:00"},
		{"timestamp", "date", "1969-03-01 00:00:00", "1969-03-01"},
		{"timestamp", "timestamp", "2026-03-01 01:02:03.000004", "2026-03-01 01:02:03.000004"},

		{"numeric", "numeric(4,1)", "1.2;1.25", "!has more decimals"},
		{"numeric", "integer", "1.0;1.5", "!not a whole number"},
		{"bigint", "integer", "1;3000000000", "!out of range"},
		{"bigint", "double", "1;9007199254740993", "!more digits than a double"},
		{"double", "numeric(12,2)", "0.3;0.30000000000000004", "!has more decimals"},
		{"timestamp", "date", "2026-03-01;2026-03-01 10:00", "!time of day"},
		{"text", "date", "13/03/2026;14/03/2026 10:00", "!time of day"},
		{"text", "timestamp", "2026-03-01 10:00:00.1234560;2026-03-01 10:00:00.1234567", "!fraction of a second"},
		{"text", "bigint", "1;one", `!"one" is not a number`},
		{"text", "{type: text, required: true}", "a;", "!required"},
	}
	for _, c := range cases {
		t.Run(c.from+" to "+c.to+" of "+c.values, func(t *testing.T) {
			const settings = "columns:\n  day: date\n  v: %s\nday: day\n"
			s := newShop(t, fmt.Sprintf(settings, c.from))
			s.put("a.csv", "day,v\n2026-03-01,"+strings.ReplaceAll(c.values, ";", "\n2026-03-01,")+"\n")
			s.sync()
			s.delete("a.csv")
			s.settings = fmt.Sprintf(settings, c.to) + "max_bad_rows: 5"
			if words, refused := strings.CutPrefix(c.want, "!"); refused {
				s.cannotCarry("a.csv: line 3: column v: ", words)
				return
			}
			s.carries(Success)
			s.want(`select v::text from orders order by _line`, strings.Split(c.want, ";")...)
		})
	}
}

func TestKeepMissingThatCannotBeDoneChangesNothing(t *testing.T) {
	a := newArchive(t, wideKeyed+totals)
	a.withHistory()
	a.put("y/3.csv", "id,day,version,amount,at,shop,region\n4,2026-03-03,1,41,2026-03-03T10:00:00Z,a,north\n")
	settings := a.settings
	for words, change := range map[string][]string{
		"x/1.csv: line 2: column region: is required":       {"shop: text", "shop: text\n  region: text", "key: id", "key: [region, id]"},
		"x/1.csv: line 3: column amount: \"20.5\" is not":   {"numeric(12,2)", "integer"},                                            // a losing row
		"x/2.csv: line 4: column ratio: its `sql` failed":   {"shop: text", "shop: text\n  ratio: {type: numeric, sql: 1 / amount}"}, // a dropped one
		"x/2.csv: line 5: column version: is empty":         {"key: id", "key: [id, version]"},
		"x/1.csv: line 2: fails check big: amount > 10":     {"key: id", "key: id\nchecks: {big: amount > 10}"},
		"x/1.csv: line 2: rule odd raised an error":         {"key: id", "key: id\nchecks: {odd: 1 / (amount - 10) < 9}"},
		"x/1.csv: column folder: the path does not match `": {"shop: text", "shop: text\n  folder: {type: text, from_path: '(y)/'}"},
	} {
		a.settings = settings
		a.edit(change...)
		a.cannotCarry("the table is unchanged", words)
	}
	a.settings = settings
	mentions(t, fmt.Sprint(ReingestOptions{All: true, KeepMissing: true}.validate()), "goes with --rebuild")
	a.sync()
	a.verified()
}

func TestKeepMissingCarriesTheLastGoodRowsOfRejectedFiles(t *testing.T) {
	a := newArchive(t, keyed+"max_bad_rows: 1\n")
	a.add("broken.csv", csv("1,2026-03-01,1,10", "2,2026-03-01,1,20"))
	a.add("gone.csv", csv("3,2026-03-01,1,thirty", "2,2026-03-02,2,21"))
	a.add("unseen.csv", csv("4,2026-03-01,1,40"))
	a.add("strict.csv", "id,day,version,amount,extra\n5,2026-03-01,1,50,x\n")
	a.lose("gone.csv")
	a.put("broken.csv", csv("1,2026-03-01,1,x", "2,2026-03-01,1,y"))
	a.syncRejects("broken.csv")
	a.put("unseen.csv", "id,day\n\"4")
	a.edit("id: bigint", "id: text")
	lenient := a.settings
	a.settings += "on_new_column: reject"

	equal(t, "rejections", len(a.carries(Attention).Rejections), 3)
	a.entries("broken.csv|loaded", "broken.csv|rejected", "gone.csv|missing", "strict.csv|rejected", "unseen.csv|loaded", "unseen.csv|rejected")
	a.want(`select path, line from orderly.dead_letters order by 1, 2`, "broken.csv|2", "broken.csv|3", "gone.csv|2")
	a.equalsFirstLoad(func(twin *shop) { twin.settings = lenient })
	a.settings = lenient
	a.trySync(SyncOptions{})
	a.matchesItsFiles()
	a.sync()
	a.equalsFirstLoad()
}

func TestKeepMissingLeavesBehindRowsThatAFileNowReplaces(t *testing.T) {
	a := newArchive(t, "columns: {day: date, v: integer, w: text}\nday: day\n")
	a.put("a.csv", "day,v,w\n2026-03-01,1,no number\n")
	a.sync()
	a.add("a.csv", "day,v,w\n2026-03-01,1.5,2\n")
	a.syncRejects("a.csv")
	a.edit("v: integer", "v: numeric", "w: text", "w: integer")
	a.carries(Success)
	a.equalsFirstLoad()
}

func TestKeepMissingCarriesDeliveriesThatExpireWaitOrAreRejected(t *testing.T) {
	keyModes.run(t, unjudged+marked+"undo_within: 0s\n", func(t *testing.T, s *shop) { // a first load remembers nothing
		a := &archive{shop: s}
		for i, folder := range []string{"expiring", "waiting", "rejected", "rewritten"} {
			a.add(folder+"/1.csv", csv(order(1, 1, i+1), order(10+i, 2, 5)))
			if a.put(folder+"/2.csv", csv(order(1, 1, i+1), order(20+i, 3, 6))); folder != "rewritten" {
				a.add(folder+"/2.csv", csv(order(1, 1, i+1), order(20+i, 3, 6)))
			}
			a.add(folder+"/_SUCCESS", "")
		}
		a.lose("expiring/1.csv")
		a.delete("waiting/_SUCCESS")
		a.put("waiting/1.csv", csv(order(30, 1, 1)))
		a.put("rejected/2.csv", csv("x,,,"))
		a.put("rejected/_SUCCESS", "")
		a.delete("rewritten/2.csv")
		a.add("rewritten/1.csv", csv(order(31, 1, 1)))
		a.add("rewritten/_SUCCESS", "")
		a.edit("numeric(12,2)", "integer")

		result := a.carries(Attention)
		equal(t, "waiting", result.Waiting[0].Name, "waiting")
		equal(t, "rejected", result.Rejections[0].Path, "rejected/2.csv")
		a.equalsFirstLoad()

		a.add("waiting/1.csv", csv(order(30, 1, 1)))
		a.add("waiting/_SUCCESS", "")
		a.syncRejects("rejected/2.csv")
		a.equalsFirstLoad()
	})
}

func TestKeepMissingCarriesFormerContents(t *testing.T) {
	a := newArchive(t, plain+"replaces: days\non_overwrite: accumulate\n")
	a.add("last.csv", csv(order(1, 1, 10), order(2, 2, 20)))
	a.sync()
	a.add("last.csv", csv(order(2, 2, 21), order(3, 3, 30)))
	a.refused(a.tryReingest(ReingestOptions{Rebuild: true}), "former contents", "--keep-missing")
	a.sync()
	a.add("last.csv", csv(order(3, 3, 31), order(4, 4, 40))) // not yet seen
	a.edit("replaces: days", "key: id")
	a.carries(Success)
	a.amounts("1|10.00", "2|21.00", "3|31.00", "4|40.00")
	a.equalsFirstLoad()

	a.edit("id: bigint", "id: boolean")
	a.delete("last.csv")
	a.cannotCarry("last.csv@", "line 3: column id")
}

func TestKeepMissingRemovesNothingThatIsGone(t *testing.T) {
	a := newArchive(t, keyed+"on_delete: remove\n")
	a.add("a.csv", csv(order(1, 1, 10)))
	a.sync()
	a.delete("a.csv")
	a.ends(Attention, a.trySync(SyncOptions{}))
	a.add("b.csv", csv(order(2, 1, 20)))
	a.edit("id: bigint", "id: integer")
	a.carries(Attention)
	a.want(`select path from orderly.files where held_back`, "a.csv")
	a.equalsFirstLoad()
}

func TestKeepMissingKeepsValuesAndVerdictsWhoseInputsWereNotStored(t *testing.T) {
	a := newArchive(t, `columns:
  id: bigint
  day: date
  email: {type: text, store: false, required: true}
  buyer: {type: text, sql: md5(email)}
  cents: text
  amount: {type: numeric, sql: "cents::numeric / 100"}
day: day
key: id
max_bad_rows: 1
drop_rows: {staff: "email like '%@shop'"}
checks: {mail: "email like '%@%'"}
`)
	a.add("a.csv", "id,day,email,cents\n1,2026-03-01,a@b,100\n2,2026-03-01,c@shop,200\n3,2026-03-01,d@e,lots\n")
	a.sync()
	const repair = `update orderly.dead_letters set fix = '{"amount": "9.5"}'`
	a.query(repair)
	a.lose("a.csv")
	a.edit("id: bigint", "id: text", "/ 100\"}", "/ 10\"}\n  short: {type: text, sql: \"left(buyer, 4)\"}", "key: id", "key: [id, short]")
	result := a.carries(Success)
	warns(t, result, "keep their stored values of buyer")
	warns(t, result, "verdicts", "staff, mail")
	a.want(`select id, amount::float, buyer = md5('a@b') from orders order by 1`, "1|10|t", "3|9.5|f")
	a.equalsFirstLoad(func(twin *shop) {
		twin.put("a.csv", a.contents[0][1])
		twin.sync()
		twin.query(repair)
	})
	a.matchesItsFiles()
}

func TestKeepMissingLeavesErasedRowsHidden(t *testing.T) {
	for name, change := range map[string][]string{
		"types":        {"id: bigint", "id: text", "amount: integer", "amount: {type: bigint, required: true}"},
		"computed key": {"amount: integer}", "amount: integer, code: {type: text, sql: \"'o' || id\"}}", "key: id", "key: code"},
		"no key":       {"key: id\nversion: version", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatched(t, people+"key: id\nversion: version")
			a := &archive{shop: w.shop}
			a.add("a.csv", peopleCSV("1,2026-03-01,1,BOB,10", "2,2026-03-01,1,BOB,20"))
			a.add("b.csv", peopleCSV("1,2026-03-02,2,ALICE,11", "3,2026-03-02,1,ALICE,30"))
			a.add("c.csv", peopleCSV("4,2026-03-02,1,ALICE,40"))
			a.lose("a.csv", "b.csv")
			a.erase("email", alice)
			a.edit(change...)
			w.hear(a.carries(Success))
			w.hasNoTraceOf(alice, "Quixley")
			a.settings, _, _ = strings.Cut(a.settings, "\npublish")
			a.equalsFirstLoad(func(twin *shop) { twin.erase("email", alice) })
		})
	}
}

func TestErasedRowThatLacksTheNewKeyLeavesNothing(t *testing.T) {
	a := newArchive(t, people+"key: id\nversion: version")
	a.add("a.csv", peopleCSV("1,2026-03-01,1,BOB,10", "2,2026-03-01,2,ALICE,20"))
	a.lose("a.csv")
	a.erase("email", alice)
	a.query(`delete from orderly.erasures`)
	a.carries(Success)
	a.want(peopleRows, "1|10")
	a.edit("amount: integer}", "amount: integer, code: {type: text, sql: \"concat(id, name)\"}}", "key: id", "key: code")
	warns(t, a.carries(Success), "erased", "lack the new key")
	a.want(`select code from orders union all select code from `+a.kept(), "1Bob")
	a.verified()
}

func TestKeepMissingTellsApartRowsThatShareALabel(t *testing.T) {
	a := newArchive(t, keyed)
	a.put("a.csv", csv(order(1, 1, 10), order(2, 1, 20)))
	a.sync()
	a.add("a.csv", csv(order(3, 1, 30), order(4, 1, 40), order(1, 1, 10), order(2, 1, 20)))
	a.add("b.csv", csv(order(1, 1, 9)))
	a.lose("a.csv", "b.csv")
	a.query(`alter table orders rename amount to total`) // by hand, so the kept rows have the old name
	a.edit(`amount: "numeric(12,2)"`, "total: {type: integer, renamed_from: amount}")
	a.carries(Success)
	a.equalsFirstLoad()
	a.matchesItsFiles()
}

func TestKeepMissingSpeaksOfWhatWasDoneByHand(t *testing.T) {
	s := newShop(t, keyed)
	s.load("a.csv", order(1, 1, 10), order(2, 1, 20), order(3, 1, 30))
	s.expire("a.csv")
	s.query(`delete from orders where id = 1; update orders set amount = 21 where id = 2; ` + guardFunctions +
		`create trigger mask before insert on orders for each row execute function mask()`)
	s.cannotCarry("a.csv: line 3: column amount", "trigger")
	s.query(`drop trigger mask on orders; insert into orders select 4, day, version, amount, _day, _file_id, _line from orders where id = 3`)
	s.cannotCarry("a.csv: line 4", "by hand")
	s.query(`delete from orders where id = 4`)
	warns(t, s.carries(Success), "a.csv", "1 row", "by hand")
	s.amounts("2|21.00", "3|30.00")
	s.verified()

	s.query(`drop table orders`)
	s.cannotCarry("was dropped")
}

func TestKeepMissingCarriesLargeFilesInSeveralBatches(t *testing.T) {
	testrig.SkipIfShort(t)
	a := newArchive(t, keyed)
	a.batchFiles = 2
	for i, path := range []string{"a.csv", "b.csv", "c.csv"} {
		a.add(path, csv(orderRange(1+i*6000, 9000)...))
	}
	a.lose("a.csv", "b.csv", "c.csv")
	a.edit("version: integer", "version: integer, code: {type: text, sql: \"'o' || id\"}", "key: id", "key: code")
	a.carries(Success)
	a.counts(21000)
	a.matchesItsFiles()
}

func TestKeepMissingMayBeTheFirstCommandAfterAnUpgrade(t *testing.T) {
	restored(t, func(t *testing.T, s *shop, dump release.Dump) {
		upgraded := &shop{t: t, database: testrig.EmptyDatabase(t), bucket: s.bucket, name: s.name, source: s.source, settings: s.settings}
		dump.Restore(t, upgraded.database, s.bucket)
		upgraded.syncRejects("rejected.csv")
		s.edit("version: integer", "version: text")
		s.carries(Attention)
		s.edit("version: text", "version: integer")
		s.carries(Attention)
		// Format 2 kept the identical lines of a file apart, which with one row per key a rebuild does not.
		isKeptTwin := func(row string) bool { return strings.HasPrefix(row, `{"id": 4,`) && strings.Contains(row, "_out") }
		withoutTwins := func(rows []string) []string { return slices.Compact(slices.DeleteFunc(rows, isKeptTwin)) }
		equal(t, "what is stored, beside an upgrade", withoutTwins(s.stored()), withoutTwins(upgraded.stored()))
		equal(t, "versions", s.answers().Versions, dump.Dumped.Versions)
		s.verified()
	})
}

func TestKeepMissingCarriesWhatTheFirstReleaseWrote(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newEmptyShop(t, releaseSettings)
	text, err := os.ReadFile(filepath.Join(releases, "1.sql"))
	s.check(err)
	s.query(string(text))
	s.query(`update orderly.settings set source = '` + s.source + `/'`)
	s.edit("key: id\nversion: version\n", "", "id: bigint", "nr: {type: text, renamed_from: id}")
	warns(t, s.carries(Success), "newer.csv", "`drop_rows` left out 1 carried row")
	s.want(`select nr, day, amount from orders where length(nr) = 1 order by 1, 2`,
		"1|2026-03-01|10.00", "1|2026-04-01|11.00", "2|2026-03-01|20.00", "3|2026-03-02|30.00")
	s.want(`select path, fix from orderly.dead_letters`, `repaired.csv|{"amount": "30"}`)
	s.verified()
}
