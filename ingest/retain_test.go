package ingest

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/hold"
)

const retained = "retain: 730d\n"

// dated has OLD stand for a month that is due, OLDER for the one before, and TODAY for that.
func dated(text string) string {
	return strings.NewReplacer("OLDER", "2001-02", "OLD", "2001-03", "TODAY", time.Now().UTC().Format(time.DateOnly)).Replace(text)
}

func (s *shop) retires(months ...string) {
	s.t.Helper()
	equal(s.t, "retired", s.ends(Success, s.trySync(SyncOptions{AllowMassDelete: true})).Retired, months)
}

// inDatabase returns those of the values that a dump has.
func (s *shop) inDatabase(values ...string) []string {
	dump := string(s.dump())
	return slices.DeleteFunc(values, func(value string) bool { return !strings.Contains(dump, value) })
}

func TestRetiredMonthLeavesTheDatabaseAndStaysInSummariesAndTheMirror(t *testing.T) {
	for name, settings := range map[string]string{"no key": "", "one row": "key: id\nversion: version\n", "many rows": "key: id\nversion: version\nrows_per_key: many\n"} {
		t.Run(name, func(t *testing.T) {
			s := newWatched(t, people+settings+"max_bad_rows: 5\nhistory: forever\n"+totals)
			s.put("a.csv", dated(peopleCSV("1,OLD-01,1,first@a.example,A,9", "2,TODAY,1,BOB,20")))
			s.sync()
			s.put("a.csv", dated(peopleCSV("1,OLD-01,1,ALICE,10", "2,TODAY,1,BOB,20", "3,OLD-02,1,bad@a.example,B,x")))
			correction := s.sync()
			secrets := []string{alice, "first@a.example", "bad@a.example"}
			equal(t, "stored", s.inDatabase(slices.Clone(secrets)...), secrets)
			mirrored := s.mirrored()

			s.settings += retained
			s.syncHolds(hold.Shrinks, "2001-03", "1 row", "`orderly sync --allow-mass-delete`")
			s.want(peopleRows, "1|10", "2|20")
			equal(t, "a dry run's months", s.trySync(SyncOptions{AllowMassDelete: true, DryRun: true}).Retired, []string{"2001-03"})
			s.want(peopleRows, "1|10", "2|20")

			s.retires("2001-03")
			isRetired := func() {
				t.Helper()
				s.want(peopleRows, "2|20")
				equal(t, "stored", s.inDatabase(slices.Clone(secrets)...), nil)
				s.want(`select total from totals order by day`, "10", "20")
				equal(t, "mirror", s.mirrored(), mirrored)
			}
			isRetired()
			s.verified()
			equal(t, "dropped", s.ends(Success, s.tryReingest(ReingestOptions{All: true})).Dropped["retired"], 2)
			isRetired()
			s.ends(Success, s.tryReingest(ReingestOptions{Rebuild: true}))
			isRetired()
			s.verified()
			s.undoes(correction, "a.csv")
			isRetired()
		})
	}
}

func TestLateRowsOfARetiredMonthCountAsDropped(t *testing.T) {
	s := newShop(t, keyed+retained)
	s.put("a.csv", dated(csv("1,OLD-01,1,10", "2,TODAY,1,20")))
	s.retires("2001-03")
	s.put("b.csv", dated(csv("3,OLD-05,1,30", "4,OLDER-01,1,40", "5,TODAY,1,50")))
	equal(t, "dropped", s.sync().Dropped, map[string]int64{"retired": 2})
	s.amounts("2|20.00", "5|50.00")
	s.want(`select count(*) from `+s.kept(), "0")
	s.want(`select month from orderly.months where month < '2002-01-01'`)

	s.edit(retained, "") // it does not come back either
	s.ends(Success, s.tryReingest(ReingestOptions{All: true}))
	s.amounts("2|20.00", "5|50.00")
	s.verified()
}

func TestNoLoserReturnsBecauseItsWinnerWasRetired(t *testing.T) {
	s := newWatched(t, people+"key: id\nversion: version\n"+retained)
	s.put("a.csv", dated(peopleCSV("1,TODAY,1,BOB,10", "2,TODAY,1,BOB,20")))
	s.put("b.csv", dated(peopleCSV("1,OLD-01,2,ALICE,11")))
	s.retires("2001-03")
	for _, options := range []ReingestOptions{{Globs: []string{"a.csv"}}, {All: true}, {Rebuild: true}} {
		s.ends(Success, s.tryReingest(options))
		s.want(peopleRows, "2|20")
		equal(t, "stored", s.inDatabase(alice), nil)
	}
	s.verified()

	s.put("c.csv", dated(peopleCSV("1,TODAY,3,BOB,12", "2,OLD-01,2,ALICE,21")))
	s.sync()
	s.want(peopleRows, "1|12")
	equal(t, "stored", s.inDatabase(alice), nil)
}

func TestVerifyFindsAndMendsAVersionThatCameAfterItsWinnerWasRetired(t *testing.T) {
	s := newShop(t, keyed+retained)
	s.put("a.csv", dated(csv("1,OLD-01,2,10", "2,TODAY,1,20")))
	s.retires("2001-03")
	s.load("b.csv", dated("1,TODAY,1,9"))
	equal(t, "status", s.verify(VerifyOptions{}).Status, Attention)
	equal(t, "status", s.verify(VerifyOptions{Rewrite: true}).Status, Success)
	s.amounts("2|20.00")
}

func TestFileWithRetiredRowsIsKnownOnceItHasMoved(t *testing.T) {
	s := newShop(t, plain+retained)
	content := dated(csv("1,OLD-01,1,10", "2,TODAY,1,20"))
	s.put("a.csv", content)
	s.retires("2001-03")
	s.delete("a.csv")
	s.put("archive/a.csv", content)
	equal(t, "files moved", s.sync().FilesMoved, 1)
	s.amounts("2|20.00")
}

func TestOnlyTheFirstRetirementAndAShorterRetainAreHeld(t *testing.T) {
	s := newShop(t, keyed+"retain: 3000d\n")
	lastYear := time.Now().AddDate(-1, 0, 0)
	s.put("a.csv", dated(csv("1,OLDER-01,1,10", "2,"+lastYear.Format(time.DateOnly)+",1,20", "3,TODAY,1,30")))
	s.retires("2001-02")

	s.query(`update orderly.retired set before = '2001-03-01'`) // as it was years ago
	s.put("b.csv", dated(csv("4,OLD-01,1,40")))
	equal(t, "retired", s.sync().Retired, []string{"2001-03"})

	s.edit("3000d", "100d")
	s.syncHolds(hold.Shrinks, lastYear.Format("2006-01"))
	s.edit("100d", "3000d")
	s.sync()
	s.edit("3000d", "100d")
	s.retires(lastYear.Format("2006-01"))
	s.amounts("3|30.00")
}

func TestMonthIsNotRetiredUntilTheMirrorHasIt(t *testing.T) {
	s := newWatched(t, keyed+retained)
	s.put("a.csv", dated(csv("1,OLDER-01,1,10", "2,OLD-01,1,20", "3,TODAY,1,30")))
	unblock := s.blockMirror("day=2001-03-01")
	s.trySync(SyncOptions{AllowMassDelete: true})
	s.want(`select id from orders where id > 1 order by 1`, "2", "3")
	unblock()
	s.ends(Success, s.trySync(SyncOptions{AllowMassDelete: true}))
	s.amounts("3|30.00")
	equal(t, "days in the mirror", len(s.mirrored()), 3)
}

// blockMirror puts a file where a day's folder belongs.
func (w *watched) blockMirror(folder string) (unblock func()) {
	path := filepath.Join(w.mirror, folder)
	w.check(os.WriteFile(path, nil, 0o600))
	return func() { w.check(os.Remove(path)) }
}

func TestErasureReachesTheRetiredDaysOfTheMirror(t *testing.T) {
	s := newWatched(t, people+"key: id\nversion: version\nrows_per_key: many\n"+retained)
	s.put("a.csv", dated(peopleCSV("1,OLD-01,1,ALICE,10", "1,OLD-01,1,BOB,11", "2,OLD-01,1,BOB,20", "3,OLD-02,1,ALICE,30", "4,TODAY,1,BOB,40")))
	s.retires("2001-03")
	s.edit("email: text", "mail: {type: text, from: email, renamed_from: email}")
	s.sync()
	s.erase("mail", alice)
	s.hasNoTraceOf(alice, "Quixley")
	objects := s.mirrored()
	paths := slices.Sorted(maps.Keys(objects))
	equal(t, "objects", len(paths), 2)
	mentions(t, objects[paths[0]], "2,2001-03-01,1,bob@a.example,Bob,20")
	equal(t, "lines of the first", strings.Count(objects[paths[0]], "\n"), 2)
}

func TestRetiredDaysOfASummaryOutlastItsChange(t *testing.T) {
	s := newShop(t, plain+retained+totals)
	s.put("a.csv", dated(csv("1,OLD-01,1,10", "2,TODAY,1,20")))
	s.retires("2001-03")
	s.edit("sum(amount) as total", "sum(amount) as total, count(*) as orders")
	s.sync()
	s.want(`select total, orders from totals order by day`, "10.00|", "20.00|1")
	s.verified()
}

func TestRetiringSparesRowsThatAForeignKeyPointsAt(t *testing.T) {
	s := newShop(t, keyed)
	s.put("a.csv", dated(csv("1,OLD-01,1,10", "2,TODAY,1,20")))
	s.sync()
	s.query(`create unique index on orders (id, day);
		create table notes (id bigint, day date, foreign key (id, day) references orders (id, day));
		insert into notes values (1, '2001-03-01')`)
	s.settings += retained
	mentions(t, s.ends(Failed, s.trySync(SyncOptions{AllowMassDelete: true})).Error, "retire 2001-03", "notes")
	s.amounts("1|10.00", "2|20.00")
}
