package ingest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/hold"
)

// storedCase is a history whose dump, testdata/releases/FORMAT/settings/NAME.sql,
// has what one group of settings stores. Format 1 had none of them.
type storedCase struct {
	settings string
	past     func(*shop) // leaves the source empty, or with paths that are overwritten next
	present  [][2]string // paths and contents, in the order of upload
	rows     []string
	said     map[string]string // by the upgrade from each format that showed other rows
	sharing  int               // so many rows had the _file_id and _line of another, and are the only ones that the upgrade touches
	// next does something that needs what was stored, and leaves the rows in then.
	next func(*shop)
	then []string
}

const hashedPeople = `columns:
  id: bigint
  day: date
  version: integer
  email: {type: text, store: false}
  name: {type: text, store: false}
  buyer: {type: text, sql: "upper(email)"}
`

var storedCases = map[string]storedCase{
	"snapshots": {
		settings: plain + "delivery: {marker: _SUCCESS}\nreplaces: table\n",
		past: func(s *shop) {
			s.expired([2]string{"a/1.csv", csv("1,2026-03-01,1,10")}, [2]string{"a/2.csv", csv("2,2026-04-01,1,20")}, [2]string{"a/_SUCCESS"})
		},
		present: [][2]string{{"b/1.csv", csv("1,2026-03-01,1,10", "3,2026-04-01,1,30")}, {"b/_SUCCESS"}},
		rows:    []string{"1|10.00", "3|30.00"},
		next: func(s *shop) {
			s.delete("b/1.csv")
			s.sync()
			s.purge("b/*")
		},
		then: []string{"1|10.00", "2|20.00"},
	},
	"listed-windows": {
		settings: keyed + "delivery: {listed_in: '*.list'}\nreplaces: days\n",
		past: func(s *shop) {
			s.expired([2]string{"a.csv", csv("1,2026-03-01,1,10", "2,2026-03-02,1,20")}, [2]string{"a.list", "a.csv\n"})
		},
		present: [][2]string{{"b.csv", csv("3,2026-03-02,1,30")}, {"b.list", "b.csv\n"}},
		rows:    []string{"1|10.00", "3|30.00"},
		next: func(s *shop) {
			s.put("c.csv", csv("4,2026-03-03,1,40"))
			s.put("b.list", "c.csv\n")
		},
		then: []string{"1|10.00", "2|20.00", "4|40.00"},
	},
	"accumulating": {
		settings: keyed + "on_overwrite: accumulate\n",
		past: func(s *shop) {
			s.put("last.csv", csv("1,2026-03-01,1,10", "2,2026-03-02,1,20"))
			s.sync()
		},
		present: [][2]string{{"last.csv", csv("2,2026-03-02,2,21", "3,2026-03-03,1,30")}},
		rows:    []string{"1|10.00", "2|21.00", "3|30.00"},
		next:    func(s *shop) { s.put("last.csv", csv("4,2026-03-04,1,40")) },
		then:    []string{"1|10.00", "2|21.00", "3|30.00", "4|40.00"},
	},
	"renamed-and-erased": {
		settings: hashedPeople + "  amount: {type: integer, renamed_from: total}\nday: day\nkey: id\nversion: version\n",
		past: func(s *shop) {
			renamed := s.settings
			s.settings = hashedPeople + "  total: {type: integer, from: amount}\nday: day\nkey: id\nversion: version\n"
			s.expired([2]string{"a.csv", peopleCSV("1,2026-03-01,1,BOB,10", "2,2026-03-01,2,ALICE,20")})
			s.erase("buyer", "ALICE@A.EXAMPLE")
			s.settings = renamed
		},
		present: [][2]string{{"b.csv", peopleCSV("3,2026-03-02,1,BOB,30")}},
		rows:    []string{"1|10", "3|30"},
		next: func(s *shop) {
			s.put("c.csv", peopleCSV("1,2026-03-01,1,BOB,10", "2,2026-03-01,1,BOB,19", "4,2026-03-02,1,ALICE,40"))
			s.wrote(s.sync(), 0, 0, 1)
		},
		then: []string{"1|10", "3|30"},
	},
	"line-items": {
		settings: "read: {each: items}\ncolumns: {id: bigint, day: date, amount: {type: integer, from: items.amount}}\nday: day\nkey: id\nrows_per_key: many\n",
		past: func(s *shop) {
			s.expired([2]string{"a.jsonl", `{"id": 1, "day": "2026-03-01", "items": [{"amount": 5}, {"amount": 5}]}
{"id": 2, "day": "2026-03-01", "items": [{"amount": 20}]}`})
		},
		present: [][2]string{{"b.jsonl", `{"id": 1, "day": "2026-03-01", "items": []}
{"id": 2, "day": "2026-03-01", "items": [{"amount": 20}, {"amount": 21}]}`}},
		rows: []string{"2|20", "2|21"},
		next: func(s *shop) { s.put("b.jsonl", `{"id": 3, "day": "2026-03-01", "items": [{"amount": 30}]}`) },
		then: []string{"1|5", "1|5", "2|20", "3|30"},
	},
	// In format 2, export-9 won against export-10, and the version 9 against 10.
	"counted-names": {
		settings: "columns: {id: bigint, day: date, version: text, amount: integer}\nday: day\nkey: id\nversion: version\n",
		past: func(s *shop) {
			s.expired([2]string{"export-9.csv", csv("1,2026-03-01,,9", "2,2026-03-01,10,21")}, [2]string{"export-10.csv", csv("1,2026-03-01,,10", "2,2026-04-01,9,20")})
		},
		present: [][2]string{{"export-11.csv", csv("3,2026-03-02,1,30")}},
		rows:    []string{"1|10", "2|21", "3|30"},
		said:    map[string]string{"2": "took 2 rows out of the table and put 2 in, on 2 days"},
		next:    func(s *shop) { s.purge("export-10.csv") },
		then:    []string{"1|9", "2|21", "3|30"},
	},
	"unkeyed": {
		settings: plain,
		past:     func(s *shop) { s.expired([2]string{"a.csv", csv("1,2026-03-01,1,10", "1,2026-03-01,1,10")}) },
		present:  [][2]string{{"b.csv", csv("2,2026-03-02,1,20")}},
		rows:     []string{"1|10.00", "1|10.00", "2|20.00"},
		next: func(s *shop) {
			s.put("c.csv", csv("2,2026-03-02,1,20", "3,2026-03-02,1,30"))
			s.syncHolds(hold.Overlap, "c.csv", "b.csv")
			s.put("c.csv", csv("3,2026-03-02,1,30"))
			s.put("archive/a.csv", csv("1,2026-03-01,1,10", "1,2026-03-01,1,10"))
		},
		then: []string{"1|10.00", "1|10.00", "2|20.00", "3|30.00"},
	},
	// Format 2 left a row its _file_id and _line while its file had it anywhere, so that another row could get them too.
	"shared-origins": {
		settings: keyed + "unchanged_rows: skip\n",
		past: func(s *shop) {
			s.put("a.csv", csv("1,2026-03-01,1,10", "2,2026-03-01,1,20", "3,2026-03-01,1,30"))
			s.put("old.csv", csv("4,2026-03-01,0,39"))
			s.sync()
			s.delete("old.csv")
		},
		present: [][2]string{{"a.csv", csv("4,2026-03-01,1,40", "5,2026-04-01,1,50", "1,2026-03-01,1,10", "2,2026-03-01,1,20", "3,2026-03-01,1,30")}},
		rows:    []string{"1|10.00", "2|20.00", "3|30.00", "4|40.00", "5|50.00"},
		sharing: 2,
		next:    func(s *shop) { s.put("a.csv", csv("1,2026-03-01,1,10", "5,2026-04-01,1,50", "3,2026-03-01,1,30")) },
		then:    []string{"1|10.00", "3|30.00", "4|39.00", "5|50.00"},
	},
	// It left an item its own, though the record had moved to another line and gained an item there.
	"shared-items": {
		settings: "read: {each: items}\ncolumns: {id: bigint, day: date, amount: {type: integer, from: items.amount}}\nday: day\nunchanged_rows: skip\n",
		past: func(s *shop) {
			s.put("a.jsonl", `{"id": 1, "day": "2026-03-01", "items": [{"amount": 10}]}`)
			s.sync()
		},
		present: [][2]string{{"a.jsonl", `{"id": 2, "day": "2026-03-01", "items": [{"amount": 20}]}
{"id": 1, "day": "2026-03-01", "items": [{"amount": 10}, {"amount": 11}]}`}},
		rows:    []string{"1|10", "1|11", "2|20"},
		sharing: 1,
		next:    func(s *shop) { s.put("a.jsonl", `{"id": 2, "day": "2026-03-01", "items": [{"amount": 20}]}`) },
		then:    []string{"2|20"},
	},
	// Format 2 stored these keys as written.
	"untidy-keys": {
		settings: `columns: {id: text, day: date, version: integer, amount: integer, label: {type: text, sql: "id || '!'"}}
on_overwrite: accumulate
` + textKey,
		past: func(s *shop) {
			s.expired([2]string{"a.csv", csv("A1 ,2026-03-01,2,10", "A1,2026-04-01,1,9", "ann ,2026-03-01,1,1", "bob,2026-03-01,1,2", " bob,2026-03-01,1,3", "A5 ,2026-03-01,1,50")})
			s.erase("id", "ann ", "bob")
			s.put("last.csv", csv(`="A2",2026-03-01,1,20`, "A3,2026-03-01,1,29"))
			s.sync()
		},
		present: [][2]string{{"last.csv", csv(` "A3",2026-03-02,2,30`, "A4\t,2026-03-02,1,39", "A4,2026-03-02,2,40")}},
		rows:    []string{"A1|10", "A2|20", "A3|30", "A4|40", "A5|50"},
		next: func(s *shop) {
			s.verified()
			s.want(`select label from orders order by 1`, "A1!", "A2!", "A3!", "A4!", "A5!")
			s.put("b.csv", csv("A1,2026-05-01,3,11", "A2 ,2026-03-01,2,21", "ann ,2026-03-01,2,1", "bob ,2026-03-01,2,2"))
		},
		then: []string{"A1|11", "A2|21", "A3|30", "A4|40", "A5|50"},
	},
	// It took the two folders for two shops, whose snapshots stood side by side.
	"untidy-folders": {
		settings: `read: {each: items}
columns: {shop: {type: text, from_path: "^shop=([^/]+)/"}, id: text, day: date, amount: {type: integer, from: items.amount}}
day: day
key: [shop, id]
rows_per_key: many
replaces: table
replaces_per: shop
`,
		past: func(s *shop) {
			s.expired([2]string{"shop=a b/1.jsonl", `{"id": "A1", "day": "2026-04-01", "items": [{"amount": 9}]}`})
		},
		present: [][2]string{{"shop=a%20b/2.jsonl", `{"id": "A2 ", "day": "2026-03-01", "items": [{"amount": 5}, {"amount": 5}, {"amount": 6}]}
{"id": " A3", "day": "2026-03-01", "items": []}`}},
		rows: []string{"A2|5", "A2|5", "A2|6"},
		next: func(s *shop) {
			s.verified()
			s.delete("shop=a%20b/2.jsonl")
			s.sync()
			s.purge("*/2.jsonl")
		},
		then: []string{"A1|9"},
	},
}

func TestSettingsOfEarlierReleasesStillWork(t *testing.T) {
	testrig.SkipIfShort(t)
	t.Parallel()
	const rows = `select id, amount from orders order by 1, 2`
	for name, c := range storedCases {
		file := filepath.Join("settings", name+".sql")
		if *writeRelease != "" {
			t.Run(name, func(t *testing.T) {
				s := newEmptyShop(t, c.settings)
				c.past(s)
				s.putInOrder(c.present...)
				s.sync()
				s.want(rows, c.rows...)
				s.addToReleases(filepath.Join(*writeRelease, file), s.dump())
			})
			continue
		}
		dumps, err := filepath.Glob(filepath.Join(releases, "*", file))
		if err != nil || len(dumps) == 0 {
			t.Fatalf("no dumps of %s: %v", name, err)
		}
		for _, dump := range dumps {
			format := filepath.Base(filepath.Dir(filepath.Dir(dump)))
			t.Run(format+"/"+name, func(t *testing.T) {
				s := newEmptyShop(t, c.settings)
				text, err := os.ReadFile(dump)
				s.check(err)
				s.query(string(text))
				s.putInOrder(c.present...)
				const versions = `select tableoid, ctid from orders`
				before := s.query(versions)
				upgraded := s.ends(Success, s.trySync(SyncOptions{AcceptSource: true}))
				mentions(t, strings.Join(upgraded.Warnings, "\n"), c.said[format])
				equal(t, "downloads", s.bucket.Downloads(), nil)
				if c.sharing > 0 {
					touched := slices.DeleteFunc(s.query(versions), func(version string) bool { return slices.Contains(before, version) })
					equal(t, "rows that the upgrade touched", len(touched), c.sharing)
				}
				if !s.has("each") {
					equal(t, "faults of origins", s.originFaults(), nil)
				}
				s.want(rows, c.rows...)

				c.next(s)
				s.sync()
				s.want(rows, c.then...)
				s.verified()
			})
		}
	}
}

func (s *shop) putInOrder(files ...[2]string) {
	for _, file := range files {
		s.put(file[0], file[1])
	}
}

// expired loads the files, and then deletes them.
func (s *shop) expired(files ...[2]string) {
	s.putInOrder(files...)
	s.sync()
	for _, file := range files {
		s.delete(file[0])
	}
	s.sync()
}
