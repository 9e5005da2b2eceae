package ingest

import (
	"fmt"
	"strings"
	"testing"
)

const (
	people = "columns: {id: bigint, day: date, version: integer, email: text, name: text, amount: integer}\nday: day\n"
	alice  = "alice@a.example"
)

func peopleCSV(rows ...string) string {
	return "id,day,version,email,name,amount\n" + strings.NewReplacer("ALICE", alice+",Quixley", "BOB", "bob@a.example,Bob").Replace(strings.Join(rows, "\n")) + "\n"
}

func (s *shop) tryErase(options EraseOptions) Result {
	s.t.Helper()
	return s.try(func(w *Worker) ([]Result, error) { return w.Erase(s.t.Context(), options) })
}

func (s *shop) erase(column string, values ...string) Result {
	s.t.Helper()
	return s.ends(Success, s.tryErase(EraseOptions{Column: column, Values: values}))
}

const peopleRows = `select id, amount from orders order by 1, 2`

func TestErasureOutlastsEveryWayOfLoadingAgain(t *testing.T) {
	modes := map[string][]string{
		"":                          {"1|1", "2|20", "2|20", "3|31", "5|50", "7|70"},
		"key: id\nversion: version": {"2|20", "3|31", "5|50", "7|70"},
		"key: id\nversion: version\nrows_per_key: many": {"2|20", "3|31", "7|70"},
		"replaces: days": {"1|1", "2|20", "3|31", "5|50", "7|70"},
	}
	for mode, want := range modes {
		for _, unchanged := range oneIfShort(t, []string{"rewrite", "skip"}) {
			t.Run(mode+" "+unchanged, func(t *testing.T) {
				w := newWatched(t, people+unjudged+mode+"\nunchanged_rows: "+unchanged+"\nsummaries: {buyers: 'select _day as day, email from orders group by 1, 2'}")
				w.put("0.csv", peopleCSV("9,2026-02-01,1,ALICE,90", "7,2026-02-02,1,BOB,70"))
				w.put("a.csv", peopleCSV("1,2026-02-28,1,BOB,1", "2,2026-03-01,1,BOB,20", "3,2026-03-01,1,ALICE,30"))
				w.put("b.csv", peopleCSV("1,2026-03-02,2,ALICE,10", "2,2026-03-01,1,BOB,20", "3,2026-03-02,2,BOB,31", "5,2026-03-02,1,ALICE,51", "5,2026-03-03,2,BOB,50"))
				w.sync()
				w.delete("0.csv")
				w.sync()
				before := w.query(peopleRows)

				dry := w.ends(Success, w.tryErase(EraseOptions{Column: "email", Values: []string{alice}, DryRun: true}))
				w.want(peopleRows, before...)
				w.want(`select count(*) from orderly.erasures`, "0")
				result := w.hear(w.erase("email", alice, "nobody@a.example"))
				equal(t, "files", result.SourceFiles, []string{"a.csv", "b.csv"})
				equal(t, "the dry run", fmt.Sprint(dry.SourceFiles, dry.Days, dry.RowsDeleted), fmt.Sprint(result.SourceFiles, result.Days, result.RowsDeleted))
				equal(t, "rows lost", result.RowsDeleted-result.RowsInserted, int64(len(before)-len(want)))
				w.want(`select table_name, column_name from orderly.erasures`, "orders|email", "orders|email")
				isErased := func() {
					t.Helper()
					w.want(peopleRows, want...)
					w.verified()
					w.hasNoTraceOf(alice, "Quixley")
				}
				isErased()

				counts := w.query(`select path, rows_loaded from orderly.manifest order by 1`)
				w.put("c.csv", peopleCSV("8,2026-03-09,1,ALICE,no number"))
				equal(t, "dropped", w.hear(w.sync()).Dropped, map[string]int64{"erased": 1})
				w.hear(w.ends(Success, w.tryReingest(ReingestOptions{All: true})))
				w.want(`select path, rows_loaded from orderly.manifest where path < 'c' order by 1`, counts...)
				isErased()

				w.put("0.csv", peopleCSV("9,2026-02-01,1,ALICE,90", "7,2026-02-02,1,BOB,70"))
				w.hear(w.ends(Success, w.tryReingest(ReingestOptions{Rebuild: true})))
				equal(t, "rows deleted by a second erasure", w.hear(w.erase("email", alice)).RowsDeleted, 0)
				isErased()
			})
		}
	}
}

func TestErasedOrderGoesWholeFromTheFilesThatHaveThePerson(t *testing.T) {
	for _, more := range []string{"unchanged_rows: skip", "unchanged_rows: rewrite", "unchanged_rows: skip\ndelivery: {quiet: 1ms}"} {
		t.Run(more, func(t *testing.T) {
			s := newShop(t, people+"key: id\nrows_per_key: many\n"+more)
			s.put("a/1.csv", peopleCSV("1,2026-03-01,1,,,1", "2,2026-03-01,1,,,3", "1,2026-03-02,1,ALICE,2", "2,2026-03-01,1,ALICE,4"))
			s.sync()
			s.put("b/1.csv", peopleCSV("1,2026-03-01,1,,,1", "3,2026-03-01,1,,,5"))
			s.sync()
			s.erase("email", alice)
			const rows = `select id, amount from orders order by 1, 2`
			s.want(rows, "1|1", "3|5")
			s.verified()
			s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
			s.want(rows, "1|1", "3|5")

			s.put("b/2.csv", peopleCSV("3,2026-03-01,1,ALICE,6"))
			s.sync()
			s.want(rows, "1|1")
			if s.has("delivery") {
				s.want(`select count(*) from `+s.kept()+` where amount = 5`, "0")
			}
			s.verified()
		})
	}
}

func TestErasingAKeyLeavesNothingOfIt(t *testing.T) {
	const id = "918273645"
	w := newWatched(t, people+"key: id")
	for month := 1; month <= 7; month++ { // keys that do not rise with the date are listed one by one
		w.put(fmt.Sprint(month, ".csv"), peopleCSV(fmt.Sprintf("%d,2026-%02d-01,1,BOB,1", month, month), fmt.Sprintf("%s,2026-%02d-01,1,ALICE,%d", id, month, month)))
		w.sync()
	}
	w.query(`insert into orders (id, day, _day, _file_id, _line) values (` + id + `, '2026-01-05', '2026-01-05', 0, 0)`)
	w.query(`update orderly.runs set warnings = array['a tie of key ` + id + `']`) // as format 2 wrote them
	w.hear(w.erase("id", id))
	w.hasNoTraceOf(id, alice)
	w.put("8.csv", peopleCSV("7,2026-08-01,1,BOB,8", id+",2026-08-01,1,ALICE,8"))
	w.hear(w.sync())
	w.want(`select count(*), sum(amount) from orders`, "7|14")
	w.verified()
	w.hasNoTraceOf(id, alice)
}

func TestErasureReachesDeadLettersRepairsAndMessages(t *testing.T) {
	w := newWatched(t, people+"key: id\nversion: version\nmax_bad_rows: 6")
	w.put("0.csv", peopleCSV("1,2026-03-01,1,ALICE,x", "2,2026-03-01,1,BOB,x"))
	w.put("a.csv", peopleCSV("3,2026-03-01,1,ALICE,x", "4,2026-03-01,1,BOB,x", "5,never,1,ALICE,1", "6,2026-03-01,1,,,x", "7,2026-03-01,1,ALICE,x", "8,ALICE"))
	w.put("b.csv", peopleCSV(strings.Repeat("10,2026-03-01,1,ALICE,Quixley\n", 7)+"11,2026-03-01,1,BOB,11"))
	w.syncRejects("b.csv", "Quixley")
	w.delete("0.csv")
	w.query(`update orderly.dead_letters set fix = case line
		when 4 then '{"day": "2026-03-05", "name": "Quixley"}' when 5 then '{"email": "` + alice + `", "amount": 6}' else '{"email": "carol@a.example", "amount": 7}' end::jsonb
		where path = 'a.csv' and line in (4, 5, 6)`)
	w.syncRejects("b.csv")

	equal(t, "files", w.hear(w.erase("email", alice)).SourceFiles, []string{"a.csv", "b.csv"})
	w.want(peopleRows, "7|7", "11|11")
	w.want(`select path, line, record ->> 'id', fix, discard from orderly.dead_letters order by 1, 2`,
		"0.csv|3|2||f", "a.csv|3|4||f", `a.csv|4||{"day": "2026-03-05"}|f`, "a.csv|5|||t", `a.csv|6||{"email": "carol@a.example", "amount": 7}|f`, "a.csv|7|||f")
	w.hasNoTraceOf(alice)
	w.want(`select id from orders where name = 'Quixley'`, "7")
	w.verified()
	equal(t, "files loaded by the next sweep", w.sync().FilesLoaded, 0)
}

func TestErasureByAComputedColumnFindsItsLetters(t *testing.T) {
	w := newWatched(t, "columns: {id: bigint, day: date, email: {type: text, store: false}, name: text, amount: integer, buyer: {type: text, sql: md5(email)}}\nday: day\nmax_bad_rows: 5")
	w.put("a.csv", peopleCSV("1,2026-03-01,1,ALICE,1", "2,2026-03-01,1,ALICE,x", "3,2026-03-01,1,BOB,3"))
	w.sync()
	buyer := w.query(`select buyer from orders where id = 1`)[0]
	w.hear(w.erase("buyer", buyer))
	w.want(peopleRows, "3|3")
	w.hasNoTraceOf(buyer, "Quixley")

	was := w.settings
	for _, change := range [][2]string{{"md5(email)", "md5(lower(email))"}, {", buyer: {type: text, sql: md5(email)}", ""}, {"sql: md5(email)", "sql: md5(email), store: false"}} {
		w.settings = strings.Replace(was, change[0], change[1], 1)
		w.refused(w.trySync(SyncOptions{}), "buyer", "has erasures")
		w.refused(w.tryReingest(ReingestOptions{Rebuild: true}), "buyer", "has erasures")
	}
	w.settings = strings.NewReplacer("email: {", "mail: {renamed_from: email, ", "md5(email)", "md5(mail)").Replace(was)
	w.sync()
	w.want(peopleRows, "3|3")
}

func TestWorkerThatStagedARowBeforeItsErasureDoesNotPromoteIt(t *testing.T) {
	w := newWatched(t, people+"key: id")
	w.sync()
	w.put("a.csv", peopleCSV("1,2026-03-01,1,ALICE,1", "2,2026-03-01,1,BOB,2", "3,2026-03-01,1,BOB,3"))
	w.beforeAnswering("a.csv", func() { w.erase("email", alice) })
	equal(t, "dropped", w.hear(w.sync()).Dropped, map[string]int64{"erased": 1})
	w.want(peopleRows, "2|2", "3|3")
	w.hasNoTraceOf(alice)
}

func TestErasingMostOfATableHasToBeAllowed(t *testing.T) {
	s := newShop(t, people)
	s.put("a.csv", peopleCSV(strings.Repeat("1,2026-03-01,1,ALICE,1\n", 11)+"2,2026-03-01,1,BOB,2"))
	s.sync()
	options := EraseOptions{Column: "email", Values: []string{alice}}
	warns(t, s.ends(Attention, s.tryErase(options)), "nothing was erased", "1 of its 12", "--allow-mass-delete")
	s.want(`select count(*), (select count(*) from orderly.erasures) from orders`, "12|0")
	options.AllowMassDelete = true
	s.ends(Success, s.tryErase(options))
	s.want(peopleRows, "2|2")
}

func TestEraseRefusesWhatItCannotDoWithoutQuotingAValue(t *testing.T) {
	s := newShop(t, "columns: {id: bigint, day: date, extra: jsonb, email: {type: text, store: false}}\nday: day")
	worker := s.open()
	defer func() { s.check(worker.Close()) }()
	for column, words := range map[string]string{"id": "value 2", "extra": "jsonb", "email": "store: false", alice: "none of the columns"} {
		_, err := worker.Erase(t.Context(), EraseOptions{Column: column, Values: []string{"1", alice}})
		s.refused(Result{Err: err, Error: fmt.Sprint(err)}, words)
		equal(t, "quotes the value", strings.Contains(err.Error(), alice), false)
	}
}

func TestPurgeCanBeRehearsed(t *testing.T) {
	s := newShop(t, keyed)
	s.load("a.csv", order(1, 1, 10))
	s.load("b.csv", order(1, 2, 20))
	s.delete("b.csv")
	result := s.ends(Success, s.try(func(w *Worker) ([]Result, error) {
		return w.Purge(t.Context(), PurgeOptions{Globs: []string{"b.csv"}, DryRun: true})
	}))
	equal(t, "changes", result.Changes, []DayChange{{Day: "2026-03-01", RowsIn: 1}, {Day: "2026-03-02", RowsOut: 1}})
	s.holds("1|2026-03-02|20.00|b.csv")
	s.entries("a.csv|loaded", "b.csv|loaded")
	s.want(`select count(*) from orderly.runs where trigger = 'purge'`, "0")
}

func TestErasureSaysWhichDaysOfTheMirrorItCannotReach(t *testing.T) {
	w := newWatched(t, people)
	w.put("a.csv", peopleCSV("1,2026-03-01,1,ALICE,1"))
	w.put("b.csv", peopleCSV("2,2026-03-02,1,ALICE,2", "3,2026-03-02,1,BOB,3"))
	w.sync()
	w.delete("a.csv")
	w.query(`drop table orders`)
	w.ends(Success, w.trySync(SyncOptions{AllowMassDelete: true}))
	warns(t, w.erase("email", alice), "does not reach", "2026-03-01")
	traces := w.traces(alice)
	equal(t, "places with the value", len(traces), 1)
	mentions(t, traces[0], "2026-03-01")
}

func TestErasedRowMayLeaveTheSameAsOneThatWasErasedBefore(t *testing.T) {
	s := newShop(t, people+unjudged+"key: id")
	s.put("a.csv", peopleCSV("1,2026-03-01,1,ALICE,1", "1,2026-03-01,1,BOB,2", "2,2026-03-01,1,,,3"))
	s.sync()
	s.erase("name", "Bob")
	s.erase("email", alice)
	s.want(peopleRows, "2|3")
	s.want(`select id, name, amount from `+s.kept(), "1||")
	s.verified()
}

func TestRestOfAnOrderThatIsErasedByItsDayGoesOnCompeting(t *testing.T) {
	s := newShop(t, people+"key: id\nrows_per_key: many")
	s.put("a.csv", peopleCSV("1,2026-03-01,1,BOB,1", "2,2026-03-01,1,BOB,2"))
	s.put("b.csv", peopleCSV("1,2026-03-02,1,BOB,3", "1,2026-03-03,1,BOB,4"))
	s.sync()
	s.erase("day", "2026-03-02")
	s.want(peopleRows, "2|2")
	s.verified()
}

func TestErasedRowIsNotReplacedByAnotherShopsSnapshot(t *testing.T) {
	s := newShop(t, strings.Replace(people, "}", `, shop: {type: text, from_path: "^(.)/"}}`, 1)+"key: id\nversion: version\nreplaces: table\nreplaces_per: shop")
	s.put("a/1.csv", peopleCSV("1,2026-03-01,2,ALICE,1", "1,2026-03-01,1,BOB,2"))
	s.put("b/1.csv", peopleCSV("1,2026-03-01,2,ALICE,1"))
	s.put("b/2.csv", peopleCSV("2,2026-03-01,1,BOB,3"))
	s.sync()
	s.erase("email", alice)
	s.want(peopleRows, "2|3")
	s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
	s.want(peopleRows, "2|3")
}

func TestErasureCountsItsRowsOnceThoughItReadsTheirFileAgain(t *testing.T) {
	s := newShop(t, people+"key: id\nrows_per_key: many\nmax_bad_rows: 1")
	s.put("a.csv", peopleCSV("1,2026-03-01,1,ALICE,10", "2,2026-03-01,1,BOB,20", "3,2026-03-01,1,cy@a.example,Cy,much"))
	s.sync()
	for _, email := range []string{alice, "bob@a.example"} {
		result := s.erase("email", email)
		equal(t, "files read", result.FilesLoaded, 1)
		equal(t, "dropped", result.Dropped, map[string]int64{"erased": 1})
	}
}

func TestErasureLeavesNoSumOfDigestsThatHadTheRow(t *testing.T) {
	s := newShop(t, people)
	s.put("a.csv", peopleCSV("1,2026-03-01,1,ALICE,1", "2,2026-03-01,1,BOB,2"))
	s.put("b.csv", peopleCSV("3,2026-03-01,1,BOB,3"))
	s.sync()
	s.erase("email", alice)
	const known = `select path from orderly.files where rows_digest <> ''`
	s.want(known, "b.csv")
	s.ends(Success, s.tryReingest(ReingestOptions{All: true}))
	s.want(known, "b.csv")
}
