// Package release is one history of a table in each key mode, and the dumps
// that released formats left of it, with what those releases then answered.
//
// Nothing in this file may change, since the dumps depend on it.
package release

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// Folder is the table's source within its bucket.
const Folder = "in"

const summary = "select _day as day, sum(amount) as total from orders group by 1"

const common = `columns: {id: bigint, day: date, version: integer, amount: numeric, extra: jsonb}
day: day
max_bad_rows: 1
drop_rows: {void: amount = 0, draft: day is null}
checks: {positive: amount >= 0}
summaries: {totals: "` + summary + `"}
`

// Modes are the table's settings but for its source, by the name of their dump.
var Modes = map[string]string{
	"no-key": common,
	"one":    common + "key: id\nversion: version\n",
	"many":   common + "key: id\nversion: version\nrows_per_key: many\n",
}

// Keys are those of all the orders, but for most in scattered.csv.
var Keys = strings.Fields("1 2 3 4 5 6 7 8 9 10 11 12 13 908")

const (
	older    = `1,2026-03-01,1,10,`
	newer    = `1,2026-04-01,2,11,`
	void     = `2,2026-03-01,2,0,`
	repeated = `3,2026-03-02,1,30,"{""a"":1,""b"":[2.0]}"`
	respaced = `3,2026-03-02,1,30,"{ ""b"": [2.0], ""a"": 1 }"`
	twin     = `4,2026-03-02,1,40,`
	rescaled = `5,2026-03-02,1,1.00,`
	expired  = `6,2026-02-27,1,60,`
	draft    = `8,,1,80,`
)

var (
	// The two rows of order 9 lie apart.
	lastExport = []string{`9,2026-04-01,1,90,`, draft, repeated, twin, void, rescaled, `9,2026-04-02,1,91,`, twin, `7,,2,70,`, `,,1,5,`, newer}

	// present are the files in the source when a dump is taken.
	present = map[string][]string{
		"3.csv":         {newer, void, respaced, twin, rescaled, twin, `7,,2,70,`, draft, `,,1,5,`},
		"4.csv":         lastExport,
		"repaired.csv":  {`10,2026-03-03,1,-100,`, `11,2026-03-03,1,eleven,`, repeated, `12,2026-03-03,1,-1,`},
		"rejected.csv":  {`13,2026-03-03,2,x,`, `14,2026-03-03,1,y,`},
		"scattered.csv": scattered(),
	}
)

// scattered has keys that do not rise with the date, so the later months list them.
func scattered() (rows []string) {
	for month := 1; month <= 8; month++ {
		rows = append(rows, fmt.Sprintf("%d,2025-%02d-01,1,1,", 100+month, month), fmt.Sprintf("%d,2025-%02d-01,1,1,", 900+month, month))
	}
	return rows
}

func put(bucket *testrig.Bucket, path string, rows ...string) {
	bucket.Put(Folder+"/"+path, []byte("id,day,version,amount,extra\n"+strings.Join(rows, "\n")+"\n"))
}

func putPresent(bucket *testrig.Bucket) {
	for path, rows := range present {
		put(bucket, path, rows...)
	}
}

// Play takes an empty bucket and database to where a dump is taken.
func Play(t testing.TB, database string, bucket *testrig.Bucket, sync func()) {
	put(bucket, "1.csv", older, `2,2026-03-01,1,20,`, twin, repeated, twin, twin, `5,2026-03-02,1,1.0,`, expired)
	put(bucket, "rejected.csv", `13,2026-03-03,1,130,`, respaced)
	put(bucket, "scattered.csv", present["scattered.csv"]...)
	sync()
	put(bucket, "2.csv", repeated, older, expired, twin, `7,2026-03-03,1,70,`, draft)
	putPresent(bucket)
	sync()
	bucket.Delete(Folder + "/1.csv")
	bucket.Delete(Folder + "/2.csv")
	testrig.Query(t, database, `
		update orderly.dead_letters set fix = '{"amount": "100"}' where path = 'repaired.csv' and line = 2;
		update orderly.dead_letters set discard = true where path = 'repaired.csv' and line = 3`)
	sync()
}

// Withdraw takes most winners out of their files, so that rows of the expired
// files return, and moves a scattered order.
func Withdraw(bucket *testrig.Bucket) {
	put(bucket, "3.csv", `908,2026-05-01,2,5,`)
	put(bucket, "4.csv", lastExport[0])
}

// Repeat uploads the last export again, with order 1 changed and one order added.
func Repeat(bucket *testrig.Bucket, path string) {
	put(bucket, path, slices.Concat([]string{`15,2026-04-03,1,150,`, `1,2026-04-01,3,12,`}, lastExport[:len(lastExport)-1])...)
}
