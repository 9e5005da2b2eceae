package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// These tests load files as Redshift, Snowflake, BigQuery and DMS spell them.

// awkwardNotes are those of the orders from 1 on. Read as usual CSV, the first three would be one.
var awkwardNotes = []string{`"Rush`, `plain`, `screen 15"`, `red, or blue|green`, "two\nlines", `C:\new\`, "null"}

func (e *exporter) hasNotes(notes ...string) {
	e.t.Helper()
	var want []string
	for i, note := range notes {
		want = append(want, fmt.Sprintf("%d|%s", i+1, note))
	}
	got := testrig.Query(e.t, e.database, `select order_id, coalesce(note, 'null') from orders order by 1`)
	same(e.t, lines(got...), lines(want...))
}

// withNotes returns a line for each of the notes, which are spelled already.
func withNotes(delimiter string, notes ...string) (rows []string) {
	for i, note := range notes {
		rows = append(rows, strings.Join([]string{fmt.Sprint(i + 1), "2026-03-01", "10.00", note}, delimiter))
	}
	return rows
}

const (
	redshiftHeader  = "order_id|order_date|amount|note"
	snowflakeHeader = "ORDER_ID,ORDER_DATE,AMOUNT,NOTE"
	bigQueryHeader  = "order_id,order_date,amount,note"
	dmsHeader       = "Op,dms_time,order_id,order_date,amount,note"
)

func under(header string, rows ...string) string { return lines(append([]string{header}, rows...)...) }

func manifestEntry(url, part string) string {
	return fmt.Sprintf(`{"url": %q, "meta": {"content_length": %d}}`, url, len(part))
}

func redshiftManifest(entries []string) string {
	return fmt.Sprintf(`{"entries": [%s], "author": {"name": "Amazon Redshift"}}`, strings.Join(entries, ",\n"))
}

// unload writes parts to a bucket, and returns the step that writes their manifest.
func unload(bucket *testrig.Bucket, prefix string, parts ...string) (finish func()) {
	var entries []string
	for slice, part := range parts {
		key := fmt.Sprintf("%s%04d_part_00", prefix, slice)
		bucket.Put(key, []byte(part))
		entries = append(entries, manifestEntry(bucket.URL(key), part))
	}
	return func() { bucket.Put(prefix+"manifest", []byte(redshiftManifest(entries))) }
}

func TestRecipeForRedshift(t *testing.T) {
	for name, variant := range map[string]struct{ settings, first, second string }{
		"overwritten": {"", "orders/", "orders/"},
		"new folders": {"\n    replaces: table", "orders/2026-03-02/all_", "orders/2026-03-03/all_"},
	} {
		t.Run(name, func(t *testing.T) {
			bucket := testrig.NewBucket(t)
			e := newExporter(t, "Redshift", recipeSource, bucket.URL("orders/")+variant.settings)
			part := func(rows ...string) string { return under(redshiftHeader, rows...) }
			unload(bucket, variant.first, part("1|2026-03-01|10.00|"), "", part(), part("2|2026-03-02|20.00|", "3|2026-03-02||"))()
			first := []string{"1|03-01|10.00", "2|03-02|20.00", "3|03-02|null"}
			e.syncs(first...)

			finish := unload(bucket, variant.second, part("1|2026-03-01|10.00|", "2|2026-03-02|22.00|"), part("4|2026-03-03|40.00|"))
			e.syncs(first...)
			finish()
			e.syncs("1|03-01|10.00", "2|03-02|22.00", "4|03-03|40.00")
			e.orderly(0, "verify")
		})
	}
}

var (
	escapedByRedshift = []string{`"Rush`, `plain`, `screen 15"`, `red, or blue\|green`, "two\\\nlines", `C:\\new\\`, ""}
	quotedAsUsual     = []string{`"""Rush"`, `plain`, `"screen 15"""`, `"red, or blue|green"`, "\"two\nlines\"", `C:\new\`, ""}
)

func TestRecipeForRedshiftKeepsEveryNote(t *testing.T) {
	const read = `read: {delimiter: "|", quote: none, escape: '\'}`
	escaped := withNotes("|", escapedByRedshift...)
	quoted := withNotes("|", `"\"Rush"`, `"plain"`, `"screen 15\""`, `"red, or blue\|green"`, "\"two\\\nlines\"", `"C:\\new\\"`, `""`)
	for name, statement := range map[string]struct {
		edits []string
		part  string
	}{
		"as it stands": {nil, under(redshiftHeader, escaped...)},
		"FORMAT CSV":   {[]string{read, ""}, under(bigQueryHeader, withNotes(",", quotedAsUsual...)...)},
		"ADDQUOTES":    {[]string{"quote: none, ", ""}, under(redshiftHeader, quoted...)},
		"no HEADER":    {[]string{"read: {", "read: {header: false, "}, lines(escaped...)},
	} {
		t.Run(name, func(t *testing.T) {
			bucket := testrig.NewBucket(t)
			e := newExporter(t, "Redshift", append(statement.edits, recipeSource, bucket.URL("orders/"))...)
			unload(bucket, "orders/", statement.part)()
			e.orderly(0, "sync")
			e.hasNotes(awkwardNotes...)
		})
	}
	t.Run("no ESCAPE", func(t *testing.T) {
		bucket := testrig.NewBucket(t)
		e := newExporter(t, "Redshift", `, escape: '\'`, "", recipeSource, bucket.URL("orders/"))
		readable := []string{`"Rush`, `C:\new\`, `screen 15"`}
		unload(bucket, "orders/", under(redshiftHeader, withNotes("|", readable...)...))()
		e.orderly(0, "sync")
		e.hasNotes(readable...)

		for _, note := range []string{"blue|green", "two\nlines"} {
			unload(bucket, "orders/", under(redshiftHeader, withNotes("|", note)...))()
			has(t, e.orderly(3, "sync").stdout, "0000_part_00")
			e.hasNotes(readable...)
		}
	})
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	testrig.Must(t, err)
	testrig.Must(t, w.Close())
	return packed.String()
}

// warehouse writes numbered shards and no marker.
type warehouse struct{ name, header, null string }

var warehouses = map[string]warehouse{
	"Snowflake": {"%s/data_0_%d_0.csv.gz", snowflakeHeader, `\N`},
	"BigQuery":  {"%s/orders-%012d.csv", bigQueryHeader, ""},
}

func (w warehouse) shard(t *testing.T, folder string, number int, rows ...string) (path, content string) {
	t.Helper()
	content = under(w.header, rows...)
	if strings.HasSuffix(w.name, ".gz") {
		content = gzipped(t, content)
	}
	return fmt.Sprintf(w.name, folder, number), content
}

func TestRecipesForSnowflakeAndBigQuery(t *testing.T) {
	for heading, w := range warehouses {
		t.Run(heading, func(t *testing.T) {
			e := newExporter(t, heading)
			e.put(w.shard(t, "2026-03-02", 0, "1,2026-03-01,10,a"))
			e.put(w.shard(t, "2026-03-02", 1, "2,2026-03-02,20,b"))
			e.put(w.shard(t, "2026-03-02", 2, "3,2026-03-02,"+w.null+",c"))
			first := []string{"1|03-01|10.00", "2|03-02|20.00", "3|03-02|null"}
			e.syncs(first...)

			e.clock = time.Now()
			e.put(w.shard(t, "2026-03-03", 0, "2,2026-03-02,22,b"))
			has(t, e.syncs(first...), "waiting: 2026-03-03: ")

			e.clock = time.Now().Add(-15 * time.Minute) // as if that long had passed
			e.put(w.shard(t, "2026-03-03", 0, "2,2026-03-02,22,b"))
			e.put(w.shard(t, "2026-03-03", 1, "4,2026-03-03,40,d"))
			second := []string{"2|03-02|22.00", "4|03-03|40.00"}
			e.syncs(second...)

			// Two more runs into that folder leave the second shard behind.
			e.put(w.shard(t, "2026-03-03", 0, "2,2026-03-02,22,b", "4,2026-03-03,40,d"))
			e.syncs(second...)
			e.put(w.shard(t, "2026-03-03", 0, "2,2026-03-02,22,b", "4,2026-03-03,44,d"))
			e.isHeld("ties")
			e.holds(second...)
		})
	}
}

func TestRecipesForSnowflakeAndBigQueryKeepEveryNote(t *testing.T) {
	escaped := func(null string) []string {
		return []string{`"Rush`, `plain`, `screen 15"`, `red\, or blue|green`, "two\\\nlines", `C:\\new\\`, null}
	}
	enclosed := []string{`"""Rush"`, `"plain"`, `"screen 15"""`, `"red, or blue|green"`, "\"two\nlines\"", `"C:\new\"`, `\N`}
	for name, export := range map[string]struct {
		heading      string
		edits, notes []string
	}{
		"Snowflake":               {"Snowflake", nil, escaped(`\N`)},
		"Snowflake, null escaped": {"Snowflake", nil, escaped(`\\N`)},
		"Snowflake, enclosed":     {"Snowflake", []string{`quote: none, escape: '\', `, ""}, enclosed},
		"BigQuery":                {"BigQuery", nil, quotedAsUsual},
	} {
		t.Run(name, func(t *testing.T) {
			e := newExporter(t, export.heading, export.edits...)
			e.put(warehouses[export.heading].shard(t, "2026-03-02", 0, withNotes(",", export.notes...)...))
			e.orderly(0, "sync")
			e.hasNotes(awkwardNotes...)
		})
	}
}

func TestRecipeForSnowflakeTakesARunsPartitionsTogether(t *testing.T) {
	e := newExporter(t, "Snowflake")
	snowflake := warehouses["Snowflake"]
	e.put(snowflake.shard(t, "2026-03-02/eu", 0, "1,2026-03-01,10,a"))
	e.put(snowflake.shard(t, "2026-03-02/jp", 0, "2,2026-03-01,20,b"))
	e.put(snowflake.shard(t, "2026-03-02/_NULL_", 0, "3,2026-03-01,30,c"))
	all := []string{"1|03-01|10.00", "2|03-01|20.00", "3|03-01|30.00"}
	e.syncs(all...)

	e.put(snowflake.shard(t, ".", 0, "4,2026-03-01,40,d"))
	has(t, e.orderly(3, "sync").stdout, "data_0_0_0.csv.gz", "group")
	e.holds(all...)
}

func TestRecipeForDMS(t *testing.T) {
	for name, endpoint := range map[string]struct {
		edits  []string
		header string
	}{
		"AddColumnName": {nil, dmsHeader + "\n"},
		"no header":     {[]string{"read: {", "read: {header: false, "}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			e := newExporter(t, "DMS", endpoint.edits...)
			put := func(path string, rows ...string) { e.put(path, endpoint.header+lines(rows...)) }
			put("LOAD00000001.csv",
				"I,2026-03-01 02:10:00.000000,1,2026-02-27,10.00,NULL",
				"I,2026-03-01 02:20:00.000000,2,2026-02-28,20.00,NULL",
				`I,2026-03-01 02:30:00.000000,3,2026-02-28,NULL,"red, ""or"" blue"`)
			e.syncs("1|02-27|10.00", "2|02-28|20.00", "3|02-28|null")
			e.hasNotes("null", "null", `red, "or" blue`)

			// These were committed while the full load ran, and before it stamped their rows.
			put("20260301-023100123.csv",
				"U,2026-03-01 02:05:00.100000,1,2026-02-27,13.00,NULL",
				"U,2026-03-01 02:05:00.100000,1,2026-02-27,12.00,NULL",
				"D,2026-03-01 02:06:00.000000,2,NULL,NULL,NULL",
				"I,2026-03-01 02:07:00.000000,4,2026-03-01,40.00,NULL")
			e.syncs("1|02-27|12.00", "3|02-28|null", "4|03-01|40.00")

			put("20260302-090100456.csv", "D,2026-03-02 09:00:00.000000,4,,,", "I,2026-03-02 09:00:01.000000,2,2026-03-02,25.00,NULL")
			e.syncs("1|02-27|12.00", "2|03-02|25.00", "3|02-28|null")
			e.orderly(0, "verify")

			// The task starts afresh, having missed some changes.
			e.remove("20260301-023100123.csv", "20260302-090100456.csv")
			put("LOAD00000001.csv", "I,2026-03-09 02:00:00.000000,1,2026-02-27,15.00,NULL", "I,2026-03-09 02:00:00.000000,3,2026-02-28,30.00,NULL")
			e.orderly(0, "sync")
			e.orderly(0, "purge", "2026*")
			e.holds("1|02-27|15.00", "3|02-28|30.00")
		})
	}
}
