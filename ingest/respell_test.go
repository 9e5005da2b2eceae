package ingest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/dev/testrig/release"
)

// These tests load keys in which other characters stand for spaces and wrappings,
// and then put the real ones into what is stored, as format 2 would have left it.
// The dumps of TestSettingsOfEarlierReleasesStillWork have the real thing.
var (
	masked  = strings.NewReplacer()
	written = strings.NewReplacer("~", " ", "<", `="`, ">", `"`, "^", "\u00a0")
)

const (
	textColumns = `columns: {id: text, day: date, version: integer, amount: integer}` + "\n"
	textKey     = "day: day\nkey: id\nversion: version\n"
)

// storeAsWritten unmasks the columns, and has the table await the upgrade.
func (s *shop) storeAsWritten(columns ...string) {
	s.t.Helper()
	for _, relation := range []string{s.name, s.kept()} {
		for _, column := range columns {
			s.query(fmt.Sprintf(`update %s set %[2]s = replace(translate(%[2]s, '~>^', U&' "\00a0'), '<', '="')`, relation, column))
		}
	}
	release.ToFormat2(s.t, s.database, s.kept())
}

func TestOrderHasOneSpellingInLoadsAndCommands(t *testing.T) {
	s := newShop(t, textColumns+textKey)
	s.put("a.csv", csv("A1 ,2026-03-01,1,10", "A2,2026-03-01,1,5", "A3,2026-03-01,1,6"))
	s.put("b.csv", csv(`="A1",2026-03-01,2,20`))
	equal(t, "warnings", s.sync().Warnings, nil)
	s.amounts("A1|20", "A2|5", "A3|6")
	equal(t, "versions", len(s.explain(" A1")), 2)
	s.erase("id", `="A1" `)
	s.amounts("A2|5", "A3|6")
	s.verified()
}

func TestStoredKeyThatIsNowABadRowCanBeCarriedAndErased(t *testing.T) {
	s := newShop(t, textColumns+textKey)
	s.load("a.csv", "A1,2026-03-01,1,10", "A2,2026-03-01,1,5")
	s.query(`update orders set id = '7.31235E+17' where id = 'A1'`)
	release.ToFormat2(t, s.database, s.kept())
	s.expire("a.csv")
	s.carries(Success)
	s.amounts("7.31235E+17|10", "A2|5")
	s.erase("id", "7.31235E+17")
	s.amounts("A2|5")
}

func TestUpgradeTouchesNoRowWhoseKeyIsTidy(t *testing.T) {
	s := newShop(t, textColumns+textKey)
	s.put("a.csv", csv("A 1,2026-03-01,1,10", "注文,2026-03-01,1,20", "=1,2026-03-01,1,30", "<>,2026-03-01,1,40"))
	s.sync()
	s.storeAsWritten("id")
	const rows = `select id, xmin, ctid from orders order by amount`
	before := s.query(rows)
	result := s.sync()
	equal(t, "days", result.Days, nil)
	equal(t, "warnings of the upgrade", strings.Contains(fmt.Sprint(result.Warnings), "upgrade"), false)
	s.want(rows, before...)
}

func TestUpgradeSaysHowManyRowsItTookOut(t *testing.T) {
	s := newShop(t, textColumns+textKey+totals)
	content := csv("A1~,2026-03-01,2,10", "A1,2026-04-01,1,9", "<A2>,2026-03-01,1,20")
	s.expired([2]string{"a.csv", content})
	s.storeAsWritten("id")
	warns(t, s.ends(Success, s.trySync(SyncOptions{DryRun: true})), "2 stored rows", "1 row fewer")
	s.want(`select id from orders order by amount`, "A1", "A1 ", `="A2"`)

	result := s.sync()
	warns(t, result, "2 stored rows", "1 row fewer")
	equal(t, "rows in and out", []int64{result.RowsInserted, result.RowsDeleted}, []int64{2, 3})
	s.amounts("A1|10", "A2|20")
	s.want(`select * from totals`, "2026-03-01|30")
	s.verified()

	// The file is known by its new rows when it comes under another path.
	s.put("moved/a.csv", written.Replace(content))
	s.sync()
	s.want(`select path from orderly.files where etag is not null`, "moved/a.csv")
}

func TestNoRuleMakesRespellingFail(t *testing.T) {
	s := newShop(t, `columns: {id: text, day: date, version: integer, amount: integer, share: {type: integer, sql: "6 / (length(id) - 2)"}}
checks: {long: length(id) > 2, real: amount < 100}
drop_rows: {raising: 1 / (length(id) - 2) = 7, wrapped: length(id) > 5}
`+textKey)
	s.expired([2]string{"a.csv", csv("A1~,2026-03-01,1,10", "B12~~~,2026-05-01,1,20", "B13~~~,2026-05-01,1,300", "B14~~~,,1,40")})
	s.storeAsWritten("id")
	s.sync()
	s.want(`select id, amount, share from orders order by 1`, "A1|10|6", "B12|20|6")
	s.want(`select id, amount from `+s.kept()+` order by 1`, "B13|300", "B14|40")
	s.want(`select rows, days from orderly.files where former = 0`, "2|{2026-03-01,2026-05-01}")
}

// TestRespelledTableIsAsIfItsFilesWereReadNow compares it with one in another database that has read them.
func TestRespelledTableIsAsIfItsFilesWereReadNow(t *testing.T) {
	t.Parallel()
	const common = `columns: {id: text, day: date, version: integer, amount: integer, label: {type: text, sql: "id || '!'"}}
drop_rows: {void: amount = 0, odd: "id !~ '^A[0-9]$' and amount = 1", test: "id = 'A1' and amount = 2"}
accept: all
` + textKey
	const many = "rows_per_key: many\n"
	modes := []string{
		"", many, "replaces: days\n", "replaces: table\n", many + "replaces: days\n",
		"delivery: {marker: _SUCCESS}\n", many + "delivery: {marker: _SUCCESS}\n",
	}
	for seed := range oneIfShort(t, modes) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			compareRespelled(t, common+modes[seed%len(modes)], rand.New(rand.NewPCG(uint64(seed), 0)))
		})
	}
}

func compareRespelled(t *testing.T, settings string, dice *rand.Rand) {
	s := newShop(t, settings)
	fresh := s.sibling()
	both := func(do func(s *shop, spelling *strings.Replacer)) {
		do(s, masked)
		do(fresh, written)
	}
	var files [][2]string
	for _, folder := range []string{"1", "2", "3"} {
		files = append(files, [2]string{folder + "/a.csv", untidyOrders(dice)}, [2]string{folder + "/b.csv", untidyOrders(dice)}, [2]string{folder + "/_SUCCESS"})
	}
	erased := fmt.Sprint("A", dice.IntN(12))
	both(func(s *shop, spelling *strings.Replacer) {
		var spelled [][2]string
		for _, file := range files {
			spelled = append(spelled, [2]string{file[0], spelling.Replace(file[1])})
		}
		s.expired(spelled...)
		s.ends(Success, s.tryErase(EraseOptions{Column: "id", Values: []string{erased}, AllowMassDelete: true}))
	})
	s.storeAsWritten("id", "label")
	agree := func() {
		t.Helper()
		for _, query := range []string{
			`select id, day, version, amount, label from orders order by 1, 2, 3, 4`,
			`select path, rows from orderly.files where etag is not null order by 1`,
			`select day, rows from orderly.days where rows > 0 order by 1`,
		} {
			s.want(query, fresh.query(query)...)
		}
		const kept = `select id, _day, version, amount, label, _dropped from %s order by 1, 2, 3, 4, 6`
		s.want(fmt.Sprintf(kept, s.kept()), fresh.query(fmt.Sprintf(kept, fresh.kept()))...)
		s.verified()
	}
	warns(t, s.sync(), "stripped or corrected")
	agree()

	later := written.Replace(untidyOrders(dice))
	both(func(s *shop, _ *strings.Replacer) {
		s.putInOrder([2]string{"4/a.csv", later}, [2]string{"4/_SUCCESS"})
		s.ends(Success, s.trySync(SyncOptions{AllowMassDelete: true}))
	})
	agree()
	both(func(s *shop, _ *strings.Replacer) { s.purge("3/*") })
	agree()
}

// sibling returns a shop with the same settings, and a database and bucket of its own.
func (s *shop) sibling() *shop {
	other := *s
	other.database = testrig.Database(s.t)
	other.bucket = testrig.NewBucket(s.t)
	other.source = other.bucket.URL("in")
	return &other
}

func untidyOrders(dice *rand.Rand) string {
	spellings := []string{"%s", "%s", "%s~", "~%s", "<%s>", "~>%s>", "%s^"}
	days := []string{"2026-03-01", "2026-03-02", "2026-04-01"}
	var rows []string
	for range 3 + dice.IntN(5) {
		id := fmt.Sprint("A", dice.IntN(6))
		rest := fmt.Sprintf(",%s,%d,%d", anyOf(dice, days), dice.IntN(2), dice.IntN(6))
		for range 1 + dice.IntN(2) {
			rows = append(rows, fmt.Sprintf(anyOf(dice, spellings), id)+rest)
		}
	}
	return csv(rows...)
}
