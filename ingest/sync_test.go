package ingest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestOverwriteReplacesExactlyThatFilesRows(t *testing.T) {
	s := newShop(t, plain)
	s.put("a.csv", csv("1,2026-03-01,,10", "2,2026-03-01,,20", "3,2026-03-02,,30"))
	s.put("b.csv", csv("4,2026-03-01,,40", "5,2026-03-02,,50", "6,2026-03-09,,60"))
	s.sync()
	last := s.query(`select max(change_seq) from orderly.days`)[0]

	s.put("a.csv", csv("1,2026-03-01,,11", "7,2026-04-05,,70"))
	result := s.sync()
	s.holds("1|2026-03-01|11.00|a.csv", "4|2026-03-01|40.00|b.csv", "5|2026-03-02|50.00|b.csv", "6|2026-03-09|60.00|b.csv", "7|2026-04-05|70.00|a.csv")
	equal(t, "days", result.Days, []string{"2026-03-01", "2026-03-02", "2026-04-05"})
	s.want(`select day, rows from orderly.days where change_seq > `+last+` order by 1`, "2026-03-01|2", "2026-03-02|1", "2026-04-05|1")
	s.want(`select status, files_loaded, rows_read, rows_inserted, rows_deleted from orderly.runs order by id`, "success|2|6|6|0", "success|1|2|2|3")
	s.want(`select path, status, rows_loaded, size, etag ~ '^[0-9a-f]{32}$' from orderly.manifest order by 1`, "a.csv|loaded|2|56|t", "b.csv|loaded|3|73|t")
}

func TestContentThatComesBackLoadsAgain(t *testing.T) {
	for _, where := range []string{"bucket", "directory"} {
		t.Run(where, func(t *testing.T) {
			s := newShop(t, plain)
			put := s.put
			if where == "directory" {
				s.source = t.TempDir()
				put = func(path, content string) {
					s.check(os.WriteFile(filepath.Join(s.source, path), []byte(content), 0o600))
				}
			}
			for _, amount := range []string{"10", "20", "10"} {
				put("a.csv", csv("1,2026-03-01,,"+amount))
				equal(t, "files loaded", s.sync().FilesLoaded, 1)
				s.holds("1|2026-03-01|" + amount + ".00|a.csv")
				s.entries("a.csv|loaded")
			}
			equal(t, "files loaded with nothing changed", s.sync().FilesLoaded, 0)
		})
	}
}

func TestLateUploadsLoadWhateverTheirTimeOrName(t *testing.T) {
	s := newShop(t, plain)
	bucket, key := &s.bucket.Name, aws.String("in/slow.csv")
	upload, err := s.bucket.Client.CreateMultipartUpload(t.Context(), &s3.CreateMultipartUploadInput{Bucket: bucket, Key: key})
	s.check(err)
	part, err := s.bucket.Client.UploadPart(t.Context(), &s3.UploadPartInput{
		Bucket: bucket, Key: key, UploadId: upload.UploadId, PartNumber: aws.Int32(1), Body: bytes.NewReader([]byte(csv("2,2026-03-01,,20"))),
	})
	s.check(err)
	s.put("z.csv", csv("1,2026-03-01,,10"))
	s.sync()

	_, err = s.bucket.Client.CompleteMultipartUpload(t.Context(), &s3.CompleteMultipartUploadInput{
		Bucket: bucket, Key: key, UploadId: upload.UploadId,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: []types.CompletedPart{{ETag: part.ETag, PartNumber: aws.Int32(1)}}},
	})
	s.check(err)
	s.put("0.csv", csv("3,2026-03-01,,30"))
	s.sync()
	s.holds("1|2026-03-01|10.00|z.csv", "2|2026-03-01|20.00|slow.csv", "3|2026-03-01|30.00|0.csv")
}

func TestClearedEntriesReloadAndNothingDoubles(t *testing.T) {
	s := newShop(t, plain)
	s.put("a.csv", csv("1,2026-03-01,,10", "1,2026-03-01,,10"))
	s.put("b.csv", csv("2,2026-03-01,,20"))
	s.sync()
	for statement, files := range map[string]int64{
		`delete from orderly.manifest where path = 'a.csv'`: 1,
		`delete from orderly.manifest`:                      2,
		`truncate orderly.manifest`:                         2,
	} {
		s.query(statement)
		worker := s.open()
		pending, err := worker.Pending(t.Context(), "")
		s.check(err)
		s.check(worker.Close())
		equal(t, "pending files", int64(len(pending)), files)
		equal(t, "files loaded", s.sync().FilesLoaded, files)
		s.holds("1|2026-03-01|10.00|a.csv", "1|2026-03-01|10.00|a.csv", "2|2026-03-01|20.00|b.csv")
	}
}

func TestOlderVersionLosesAndReturnsAfterItsFileExpired(t *testing.T) {
	s := newShop(t, keyed)
	s.put("new.csv", csv("1,2026-04-01,2,20", "2,2026-04-01,1,5"))
	s.sync()
	s.put("old.csv", csv("1,2026-03-01,1,10"))
	result := s.sync()
	s.holds("1|2026-04-01|20.00|new.csv", "2|2026-04-01|5.00|new.csv")
	equal(t, "rows written for a loser", result.RowsInserted+result.RowsDeleted, 0)

	s.delete("old.csv")
	s.sync()
	s.entries("new.csv|loaded", "old.csv|missing")
	s.put("new.csv", csv("2,2026-04-01,1,5"))
	s.sync()
	s.holds("1|2026-03-01|10.00|old.csv", "2|2026-04-01|5.00|new.csv")
}

func TestOnlyRealFilesUnderThePrefixLoad(t *testing.T) {
	s := newShop(t, plain+"exclude: [archive/**]")
	for _, skipped := range []string{"_SUCCESS", "_temporary/0/part.csv", "dt=1/.part.csv", "archive/a.csv", "notes.txt"} {
		s.put(skipped, csv("9,2026-03-01,,9"))
	}
	s.put("dir/", "")
	s.bucket.Put("in_old/a.csv", []byte(csv("9,2026-03-01,,9")))
	var want []string
	for i, path := range []string{"a b.csv", "a+b.csv", "a%20b.csv", `it's "x".CSV`, "注文/三月.csv", "{table}[1].csv"} {
		s.put(path, csv(fmt.Sprint(i, ",2026-03-01,,1")))
		want = append(want, fmt.Sprint(i, "|2026-03-01|1.00|", path))
	}
	result := s.sync()
	s.holds(want...)
	equal(t, "listed and skipped", []int64{result.FilesListed, result.FilesSkipped}, []int64{6, 2})
	equal(t, "files loaded by a literal path", s.ends(Success, s.tryReingest(ReingestOptions{Globs: []string{"{table}[1].csv"}})).FilesLoaded, 1)
}

func TestOnlyTheChangedFileOfManyIsDownloaded(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, keyed)
	for i := range 1100 {
		s.put(fmt.Sprintf("%04d.csv", i), csv(fmt.Sprint(i, ",2026-03-01,,1")))
	}
	s.sync()
	equal(t, "downloads", len(s.bucket.Downloads()), 1100)
	s.put("1050.csv", csv("1050,2026-03-01,,2"))
	s.sync()
	equal(t, "downloads", s.bucket.Downloads(), []string{"in/1050.csv"})
	s.want(`select count(distinct id), sum(amount), max(id) filter (where amount = 2) from orders`, "1100|1101.00|1050")
}

func TestTimezoneDecidesTheDayAndTheMonth(t *testing.T) {
	s := newShop(t, "columns: {id: bigint, at: timestamptz}\nday: at\ntimezone: Asia/Tokyo\nchecks: {local: \"at::date = _day\"}")
	content := "id,at\n1,2026-03-31T14:59:59Z\n2,2026-03-31T15:00:00Z\n3,2026-04-01 00:00:00\n"
	for _, trailer := range []string{"", "\n"} { // into fresh months, then through the stage
		s.put("a.csv", content+trailer)
		s.sync()
		s.want(`select id, at, _day, tableoid::regclass from orders order by 1`,
			"1|2026-03-31 14:59:59+00|2026-03-31|orders_2026_03",
			"2|2026-03-31 15:00:00+00|2026-04-01|orders_2026_04",
			"3|2026-03-31 15:00:00+00|2026-04-01|orders_2026_04")
	}
}

func TestRejectedFileKeepsItsRowsAndStopsNoOther(t *testing.T) {
	s := newShop(t, keyed)
	good := csv("1,2026-03-01,,10")
	s.put("a.csv", good)
	s.sync()
	s.put("a.csv", csv("1,2026-03-01,,11", "2,2026-03-01,,twelve"))
	s.put("b.csv", csv("3,2026-03-01,,30"))
	s.syncRejects("a.csv", "line 3", "amount", "twelve")
	s.holds("1|2026-03-01|10.00|a.csv", "3|2026-03-01|30.00|b.csv")
	s.entries("a.csv|loaded", "a.csv|rejected", "b.csv|loaded")

	s.bucket.Downloads()
	s.syncRejects("a.csv")
	equal(t, "downloads of a file that stands rejected", s.bucket.Downloads(), nil)

	s.put("a.csv", good)
	s.sync()
	s.entries("a.csv|loaded", "b.csv|loaded")
	s.want(`select from orderly.dead_letters`)
}

func TestNamedPathsAreLoadedWithoutListingOrRemoving(t *testing.T) {
	s := newShop(t, keyed+"on_delete: remove")
	s.put("a.csv", csv("1,2026-03-01,,10"))
	s.put("b.csv", csv("2,2026-03-01,,20"))
	result := s.sync("a.csv", s.bucket.URL("in/a.csv"), "typo.csv", "_tmp/b.csv")
	s.holds("1|2026-03-01|10.00|a.csv")
	warns(t, result, "typo.csv", "no such file")
	warns(t, result, "_tmp/b.csv", "skipped")

	s.delete("a.csv")
	s.sync("a.csv")
	s.holds("1|2026-03-01|10.00|a.csv")
	s.entries("a.csv|missing")
}

func TestKeysOfEveryTypeMeetAcrossMonths(t *testing.T) {
	testrig.SkipIfShort(t)
	for _, c := range []struct{ kind, first, again, other string }{
		{"text", "#1001", "#1001", "# 1001"},
		{"integer", "-5", "-5", "5"},
		{"numeric", "10000.5", "10000.50", "10000.05"},
		{"uuid", "f81d4fae-7dec-11d0-a765-00a0c91e6bf6", "F81D4FAE-7DEC-11D0-A765-00A0C91E6BF6", "f81d4fae-7dec-11d0-a765-00a0c91e6bf7"},
		{"date", "2026-01-02", "2026/1/2", "2026-01-03"},
		{"timestamptz", "2026-01-02T09:00:00+09:00", "2026-01-02T00:00:00Z", "2026-01-02T09:00:00Z"},
		{"boolean", "true", "TRUE", "false"},
	} {
		t.Run(c.kind, func(t *testing.T) {
			s := newShop(t, `columns: {shop: {type: text, from_path: "^([a-z]+)/"}, id: `+c.kind+`, day: date, version: text, amount: integer}
day: day
key: [shop, id]
version: version
drop_rows: {void: amount = 0}`)
			// As bytes "a" is the greater version, though most collations put it first.
			s.put("eu/1.csv", csv(c.first+",2026-01-01,B,1", c.again+",2026-02-01,a,2", c.other+",2026-02-01,B,3"))
			s.put("us/1.csv", csv(c.first+",2026-01-01,B,0"))
			s.sync()
			s.want(`select shop, amount from orders order by 2`, "eu|2", "eu|3")
			s.put("eu/2.csv", csv(c.first+",2026-05-01,b,4"))
			s.put("us/2.csv", csv(c.again+",2026-05-01,a,5"))
			s.put("us/3.csv", csv(c.again+",2026-06-01,A,6"))
			s.sync()
			s.put("us/1.csv", csv())
			s.sync()
			s.want(`select shop, amount from orders order by 2`, "eu|3", "eu|4", "us|5")
			s.verified()
		})
	}
}

func TestAwkwardNamesStayNames(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, `columns: {"select": bigint, "Order {key}": date, "a\"b": text, path: text, rows: integer, day: text}
day: Order {key}
key: [select, path]
version: rows
checks: {"it's {ok}": "\"a\"\"b\" <> '{stage}' -- not this"}
max_bad_rows: 1
summaries: {per day: "select _day as day, count(*) from \"My Shop\".\"`+strings.Repeat("注", 21)+`\" group by 1;"}`)
	s.name = "My Shop." + strings.Repeat("注", 21)
	header := "select,Order {key},\"a\"\"b\",path,rows,day\n"
	s.put("a.csv", header+"1,2026-03-01,x'); drop table orders; --,p,1,d\n2,2026-03-01,{stage},p,1,d\n")
	s.sync()
	s.put("b.csv", header+"1,2026-04-01,y,p,0,d\n")
	s.sync()
	s.want(`select "select", "a""b" from "My Shop".`+strings.Repeat("注", 21), "1|x'); drop table orders; --")
	s.want(`select * from "My Shop"."per day"`, "2026-03-01|1")
	s.want(`select table_name, reasons[1] from orderly.dead_letters`, s.name+"|it's {ok}")
	s.verified()
	equal(t, "versions", len(s.explain("1", "p")), 2)
}

func TestComingMonthIsAttachedAheadAndOnce(t *testing.T) {
	today := calendar.Of(time.Now(), time.UTC)
	for name, days := range map[string][]calendar.Day{"ahead": {today}, "once": {today, today.NextMonth()}} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, plain)
			var rows []string
			for _, day := range days {
				rows = append(rows, "1,"+day.String()+",,1")
			}
			s.put("a.csv", csv(rows...))
			equal(t, "rows", s.sync("a.csv").RowsInserted, int64(len(days)))
			s.want(`select month, settled from orderly.months order by 1`, today.Month().String()+"|t", today.NextMonth().String()+"|t")
		})
	}
}

func TestBatchOverManyMonthsIsSplit(t *testing.T) {
	testrig.SkipIfShort(t)
	s := newShop(t, keyed)
	for year := range 22 {
		var rows []string
		for month := range 12 {
			rows = append(rows, fmt.Sprintf("%d,%d-%02d-01,,1", year*12+month, 1995+year, month+1))
		}
		s.put(fmt.Sprint(year, ".csv"), csv(rows...))
	}
	s.sync()
	s.want(`select count(distinct id), count(distinct tableoid), min(day), max(day) from orders`, "264|264|1995-01-01|2016-12-01")
	s.want(`select batches, rows_inserted from orderly.runs`, "2|264")
}
