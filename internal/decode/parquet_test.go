package decode_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/orderly/orderly/internal/decode"
)

func TestParquetTypes(t *testing.T) {
	const wall, utc = "2026-01-31 23:30:00.123", "2026-01-31 14:30:00.123"
	for _, c := range []struct{ file, from, typ, want string }{
		{"types", "dec32", "numeric(6,2)", "-12.50"},
		{"types", "dec32", "integer", "∅ !v"},
		{"types", "dec64", "text", "1234567890.10"},
		{"types", "dec128", "numeric", "-123456789012345678901234.56"},
		{"types", "f32", "numeric", "19.99"},
		{"types", "f64", "numeric(6,2)", "0.30"},
		{"types", "f64", "double", "0.30000000000000004"},
		{"types", "big", "bigint", "1000000000000000"},
		{"types", "nan", "numeric", "∅ !v"},
		{"types", "nan", "double", "∅ !v"},
		{"types", "u32", "bigint", "4000000000"},
		{"types", "u64", "numeric", "18446744073709551615"},
		{"types", "u64", "bigint", "∅ !v"},
		{"types", "flag", "boolean", "true"},
		{"types", "nothing", "bigint", "∅"},
		{"types", "uuid", "uuid", "00000000-0000-0000-0000-000000000001"},
		{"types", "bytes", "text", "∅ !v"},
		{"types", "clock", "text", "09:30:00"},
		{"types", "ms", "timestamp", wall},
		{"types", "us", "timestamptz", utc},
		{"types", "ns", "timestamp", wall},
		{"types", "ms_utc", "timestamptz", wall},
		{"types", "us_utc", "date", "2026-02-01"},
		{"types", "ns_utc", "timestamp", "2026-02-01 08:30:00.123"},
		{"int96", "at", "timestamptz", wall},
		{"int96", "end", "timestamp", "9999-12-31 23:59:59"},
	} {
		t.Run(c.from+" as "+c.typ, func(t *testing.T) {
			settings := `day: day, timezone: Asia/Tokyo, columns: {day: date, v: {type: "` + c.typ + `", from: ` + c.from + `}}`
			wantRows(t, settings, fixture(c.file+".parquet"), "1:2026-01-31|"+c.want)
		})
	}
	wantRows(t, orders, fixture("empty.parquet"))
	wantRejection(t, orders+", key: [id]", fixture("empty.parquet"), "column id", "`from`")
}

const nestedColumns = `day: day, columns: {day: date, items: jsonb, attrs: jsonb, fee: {type: numeric, from: ship.fee}}`

func TestNestedParquetBecomesJSON(t *testing.T) {
	wantRows(t, nestedColumns, fixture("nested.parquet"),
		`1:2026-01-31|[{"sku":"a","tags":["x",null]},{"sku":null,"tags":[]},null]|{"1":"one","2":null}|1.50`,
		"2:2026-01-31|[]|{}|∅", "3:2026-01-31|∅|∅|∅")
}

type bulkyOrder struct {
	ID      int64  `parquet:"id"`
	Padding string `parquet:"padding,plain"`
	Day     int32  `parquet:"day,date"`
	Note    string `parquet:"note,plain"`
}

func writeParquet[T any](rows []T, options ...parquet.WriterOption) string {
	var content bytes.Buffer
	must(0, parquet.Write(&content, rows, options...))
	return content.String()
}

const bulkyRows = 40_000

func bulkyParquet(groupRows int64) string {
	rows := make([]bulkyOrder, bulkyRows)
	for i := range rows {
		rows[i] = bulkyOrder{int64(i + 1), strings.Repeat("p", 500), 20484, strings.Repeat("n", 500)}
	}
	return writeParquet(rows, parquet.MaxRowsPerRowGroup(groupRows))
}

var oneGroupParquet = sync.OnceValue(func() string { return bulkyParquet(bulkyRows) })

func TestLargeParquetIsFetchedInFewRanges(t *testing.T) {
	for name, c := range map[string]struct {
		content string
		share   float64 // of the file that may be fetched
	}{
		"one row group":   {oneGroupParquet(), 0.55},
		"some row groups": {bulkyParquet(10_000), 0.55},
		"tiny row groups": {bulkyParquet(200), 1.1},
	} {
		var tr traffic
		var rows int64
		_, err := decode.Read(t.Context(), table(t, orders), tr.watch(file("a.parquet", c.content)), func(row *decode.Row) error {
			if rows++; binary.BigEndian.Uint64(row.Field(0)) != uint64(rows) || len(row.Field(3)) != 500 {
				return errors.New("wrong row")
			}
			return nil
		})
		if err != nil || rows != bulkyRows || tr.opens > 16 || float64(tr.bytes) > c.share*float64(len(c.content)) {
			t.Errorf("%s: %v after %d rows, %d requests and %d of %d bytes", name, err, rows, tr.opens, tr.bytes, len(c.content))
		}
	}
}

func TestLargeParquetNeedsNoExtension(t *testing.T) {
	rows := 0
	must(decode.Read(t.Context(), table(t, orders), file("part-0", oneGroupParquet()), func(*decode.Row) error { rows++; return nil }))
	equal(t, rows, bulkyRows)
}

func TestParquetRecordHasTheColumnsThatWereRead(t *testing.T) {
	var record string
	must(decode.Read(t.Context(), table(t, "day: day, columns: {day: date, nan: numeric, dec32: text}"), fixture("types.parquet"), func(row *decode.Row) error {
		record = string(row.Record())
		return nil
	}))
	equal(t, record, `{"day":"2026-01-31","dec32":-12.50,"nan":"NaN"}`)
}

func TestCompressedParquet(t *testing.T) {
	content := pack(gzip.NewWriter, writeParquet([]bulkyOrder{{ID: 1, Day: 20484, Note: "a"}}))
	wantRows(t, orders, file("a.parquet.gz", content), "1:1|2026-01-31|∅|a")
}

func TestParquetMetadataKeyNeedsNoValue(t *testing.T) {
	content := writeParquet([]bulkyOrder{{ID: 1, Day: 20484, Note: "a"}}, parquet.KeyValueMetadata("key", "value"))
	// Renumber the value's field, so that it is unknown.
	edited := strings.Replace(content, "key\x18\x05value", "key\x28\x05value", 1)
	equal(t, edited != content, true)
	wantRows(t, orders, file("a.parquet", edited), "1:1|2026-01-31|∅|a")
}

func TestDamagedParquetNeverPanicsOrLosesRows(t *testing.T) {
	f, settings := fixture("nested.parquet"), table(t, nestedColumns)
	content := contentOf(f)
	wantRejection(t, nestedColumns, file("a.parquet", content[:len(content)-9]), "truncated or corrupt")
	for bit := 0; bit < 8*len(content); bit += 7 { // every byte, and each place in a byte in turn
		damaged, rows := []byte(content), 0
		damaged[bit/8] ^= 1 << (bit % 8)
		_, err := decode.Read(t.Context(), settings, file("a.parquet", string(damaged)), func(*decode.Row) error { rows++; return nil })
		if _, rejected := errors.AsType[*decode.Rejection](err); !rejected && (err != nil || rows != 3) {
			t.Errorf("bit %d: %d rows, %v", bit, rows, err)
		}
	}
}
