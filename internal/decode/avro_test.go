package decode_test

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"github.com/ulikunitz/xz"

	"github.com/orderly/orderly/internal/decode"
)

const (
	avroSync = "0123456789abcdef"
	avroDay  = `{"name": "day", "type": {"type": "int", "logicalType": "date"}}`
)

var jan31 = zigzag(20484)

func zigzag(n int64) string    { return string(binary.AppendVarint(nil, n)) }
func sized(text string) string { return zigzag(int64(len(text))) + text }

// avroSchema is that of records with a day and a note of some type.
func avroSchema(note string) string {
	return `{"type": "record", "name": "Order", "namespace": "shop", "fields": [` + avroDay + `, {"name": "note", "type": ` + note + `}]}`
}

func avroHeader(schema, codec string) string {
	return "Obj\x01" + zigzag(2) + sized("avro.schema") + sized(schema) + sized("avro.codec") + sized(codec) + zigzag(0) + avroSync
}

func avroBlock(count int64, stored string) string { return zigzag(count) + sized(stored) + avroSync }

// oneNote is a file of one record, whose note has that type and those bytes.
func oneNote(note, encoded string) string {
	return avroHeader(avroSchema(note), "null") + avroBlock(1, jan31+encoded)
}

func deflated(plain string) string {
	return pack(func(w io.Writer) *flate.Writer { return must(flate.NewWriter(w, flate.BestSpeed)) }, plain)
}

func snappied(plain string) string { return string(must(ocf.SnappyCodec().Compress([]byte(plain)))) }

type avroOrder struct {
	ID     int64     `avro:"id"`
	Extra  []string  `avro:"extra"`
	Day    time.Time `avro:"day,date"`
	Amount *big.Rat  `avro:"amount,decimal(12,2)"`
	Note   *string   `avro:"note"`
}

// writeAvro has the library write so many orders, and returns the rows that they are.
func writeAvro(count int, padding string, options ...ocf.WriterOpt) (content string, rows []string) {
	var out bytes.Buffer
	w := must(ocf.NewWriter(&out, avro.MustSchemaFor[avroOrder](), append(options, ocf.WithSyncMarker([16]byte([]byte(avroSync))))...))
	for i := range count {
		order, note := avroOrder{ID: int64(i), Extra: []string{padding}, Day: time.Date(2026, 1, 1+i%31, 0, 0, 0, 0, time.UTC), Amount: big.NewRat(int64(4*i+1), 4)}, "∅"
		if i%3 > 0 {
			note = fmt.Sprint("né ", i)
			order.Note = &note
		}
		must(0, w.Encode(&order))
		rows = append(rows, fmt.Sprintf("%d:%d|2026-01-%02d|%[2]d.25|%[4]s", i+1, i, 1+i%31, note))
	}
	must(0, w.Close())
	return out.String(), rows
}

func TestEveryAvroCodecIsRead(t *testing.T) {
	for name, options := range map[string][]ocf.WriterOpt{
		"null": nil, "deflate": {ocf.WithCodec(ocf.DeflateCodec(1))}, "snappy": {ocf.WithCodec(ocf.SnappyCodec())},
		"zstandard": {ocf.WithCodec(ocf.MustZstdCodec(nil, nil))},
	} {
		t.Run(name, func(t *testing.T) {
			content, rows := writeAvro(1500, strings.Repeat("p", 300), append(options, ocf.WithBlockBytes(200_000))...)
			equal(t, wantRows(t, orders, file("a", content), rows...).Unused, []string{"extra"})
		})
	}
	record := jan31 + sized("tea")
	for codec, stored := range map[string]string{
		"xz":      pack(func(w io.Writer) *xz.Writer { return must(xz.NewWriter(w)) }, record),
		"bzip2":   "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x0e\xc3\x8b\xee\x00\x00\x02\xc1\xc4\x11\x00\x22\x00\x04\x00\x00\x40\x40\x00\x20\x00\x21\x89\x84\x21\x80\xca\x59\x77\x8b\xb9\x22\x9c\x28\x48\x07\x61\xc5\xf7\x00", // Go cannot write it
		"deflate": deflated(record) + "\x01\x02\x03",                                                                                                                                                                          // as Python's writers end it
	} {
		t.Run(codec, func(t *testing.T) {
			content := avroHeader(avroSchema(`"string"`), codec) + avroBlock(1, stored) + avroBlock(0, "") + avroBlock(1, stored)
			wantRows(t, orders, file("a.avro", content), "1:∅|2026-01-31|∅|tea", "2:∅|2026-01-31|∅|tea")
		})
	}
	wantRejection(t, orders, file("a.avro", avroHeader(avroSchema(`"string"`), "lz4")), `"lz4"`, "deflate")
}

func TestAvroLayouts(t *testing.T) {
	content, rows := writeAvro(3, strings.Repeat("p", 1<<20))
	wantRows(t, orders+", read: {format: avro}", file("a.avro", content), rows...)
	wantRows(t, orders, file("a.avro.gz", pack(gzip.NewWriter, content)), rows...)
	wantRows(t, orders, file("a.avro", avroHeader(avroSchema(`"string"`), "null")))
	wantRejection(t, orders+", key: [id]", file("a.avro", avroHeader(avroSchema(`"string"`), "null")), "column id", "`from`")
	wantRejection(t, orders+", read: {format: avro}", file("a.avro", clean), "does not start as an Avro", "`format`")
	wantRejection(t, orders+`, read: {footer: ^T, totals: {count: '^T,(\d+)'}}`, file("a.avro", content), "Avro have no footer")
	wantRejection(t, orders, file("a.avro", avroHeader(`"bytes"`, "null")), "type bytes, not records")

	lax := `{"type": "record", "name": "my-orders", "fields": [` + avroDay + `, {"name": "No te", "type": "string", "default" : null}]}`
	wantRows(t, orders, file("a.avro", avroHeader(lax, "null")+avroBlock(1, jan31+sized("tea"))), "1:∅|2026-01-31|∅|tea")
}

func TestAvroGivesTheValuesThatParquetDoes(t *testing.T) {
	logical := func(base, name string) string { return `{"type": "` + base + `", "logicalType": "` + name + `"}` }
	const millis, zeros = 1769902200123, "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	wide, _ := new(big.Int).SetString("-12345678901234567890123456", 10)
	wideBytes := string(wide.Add(wide, new(big.Int).Lsh(big.NewInt(1), 104)).Bytes())
	for _, c := range []struct{ parquet, schema, encoded string }{
		{"dec32", `{"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2}`, sized("\xfb\x1e")},
		{"dec32", logical("bytes", "big-decimal"), sized(sized("\xfb\x1e") + zigzag(2))},
		{"dec32", `{"type": "int", "logicalType": "decimal", "precision": 6, "scale": 2}`, zigzag(-1250)},
		{"dec64", `{"type": "long", "logicalType": "custom-decimal", "precision": 15, "scale": 2}`, zigzag(123456789010)},
		{"dec128", `{"type": "fixed", "name": "f", "size": 13, "logicalType": "decimal", "precision": 30, "scale": 2}`, wideBytes},
		{"f32", `"float"`, string(binary.LittleEndian.AppendUint32(nil, math.Float32bits(19.99)))},
		{"f64", `"double"`, string(binary.LittleEndian.AppendUint64(nil, math.Float64bits(0.30000000000000004)))},
		{"nan", `"double"`, string(binary.LittleEndian.AppendUint64(nil, math.Float64bits(math.NaN())))},
		{"u32", `["null", "string", "long"]`, zigzag(2) + zigzag(4000000000)},
		{"u32", logical("long", "unheard-of"), zigzag(4000000000)},
		{"flag", `"boolean"`, "\x01"},
		{"nothing", `"null"`, ""},
		{"nothing", `["long", "null"]`, zigzag(1)},
		{"uuid", logical("string", "uuid"), sized("00000000-0000-0000-0000-000000000001")},
		{"uuid", `{"type": "fixed", "name": "f", "size": 16, "logicalType": "uuid"}`, zeros + "\x01"},
		{"bytes", `"bytes"`, sized("\xff")},
		{"day", logical("int", "date"), jan31},
		{"clock", logical("int", "time-millis"), zigzag(34_200_000)},
		{"clock", logical("long", "time-micros"), zigzag(34_200_000_000)},
		{"ms", logical("long", "local-timestamp-millis"), zigzag(millis)},
		{"us", logical("long", "local-timestamp-micros"), zigzag(millis * 1000)},
		{"ns", logical("long", "local-timestamp-nanos"), zigzag(millis * 1000_000)},
		{"us", logical("string", "datetime"), sized("2026-01-31T23:30:00.123000")},
		{"us", `{"type": "string", "sqlType": "DATETIME"}`, sized("2026-01-31T23:30:00.123")},
		{"us", `{"type": "long", "logicalType": "timestamp-micros", "adjust-to-utc": false}`, zigzag(millis * 1000)},
		{"ms_utc", logical("long", "timestamp-millis"), zigzag(millis)},
		{"ms_utc", `["null", "long"], "logicalType": "timestamp-millis"`, zigzag(1) + zigzag(millis)},
		{"us_utc", logical("long", "timestamp-micros"), zigzag(millis * 1000)},
		{"ns_utc", logical("long", "timestamp-nanos"), zigzag(millis * 1000_000)},
	} {
		t.Run(c.parquet+" from "+c.schema, func(t *testing.T) {
			settings := "day: day, timezone: Asia/Tokyo, columns: {day: date"
			for _, typ := range strings.Fields("text numeric double bigint boolean date timestamp timestamptz uuid jsonb") {
				settings += fmt.Sprintf(", as_%s: {type: %[1]s, from: [note, %s]}", typ, c.parquet)
			}
			want, _, err := read(t, table(t, settings+"}"), fixture("types.parquet"))
			equal(t, err, nil)
			wantRows(t, settings+"}", file("a.avro", oneNote(c.schema, c.encoded)), want...)
		})
	}
}

func TestAvroTypesThatParquetFixturesLack(t *testing.T) {
	const duration = `{"type": "fixed", "name": "d", "size": 12, "logicalType": "duration"}`
	for _, c := range []struct{ schema, encoded, typ, want string }{
		{`{"type": "enum", "name": "State", "symbols": ["open", "paid"]}`, zigzag(1), "text", "paid"},
		{`"string"`, sized(""), "text", ""},
		{`{"type": "string", "sqlType": "JSON"}`, sized(`{"a": 1}`), "jsonb", `{"a": 1}`},
		{`{"type": "array", "items": {"type": "string", "sqlType": "JSON"}}`, zigzag(1) + sized(`{"a": 1}`) + zigzag(0), "jsonb", `[{"a": 1}]`},
		{`{"type": "array", "items": "int"}`, zigzag(-2) + sized(zigzag(1)+zigzag(2)) + zigzag(1) + zigzag(3) + zigzag(0), "jsonb", "[1,2,3]"},
		{`["null", "Order"]`, zigzag(1) + jan31 + zigzag(0), "jsonb", `{"day":"2026-01-31","note":null}`},
		{`{"type": "long", "logicalType": "timestamp-millis"}`, zigzag(math.MaxInt64), "timestamptz", "∅ !note"},
		{duration, strings.Repeat("d", 12), "text", "∅ !note"},
	} {
		wantRows(t, "day: day, columns: {day: date, note: "+c.typ+"}", file("a.avro", oneNote(c.schema, c.encoded)), "1:2026-01-31|"+c.want)
	}
	durations := file("a.avro", oneNote(`{"type": "array", "items": `+duration+`}`, zigzag(1)+strings.Repeat("d", 12)+zigzag(0)))
	wantRejection(t, orders, durations, "column note", "duration cannot be read")
	wantRows(t, "day: day, columns: {day: date}", durations, "1:2026-01-31")
}

func nestedAvro() string {
	const schema = `{"type": "record", "name": "shop.Order", "fields": [` + avroDay + `,
	  {"name": "items", "type": ["null", {"type": "array", "items": ["null", {"type": "record", "name": "Item", "fields": [
	    {"name": "sku", "type": ["null", "string"]}, {"name": "tags", "type": {"type": "array", "items": ["null", "string"]}}]}]}]},
	  {"name": "attrs", "type": ["null", {"type": "map", "values": ["null", "string"]}]},
	  {"name": "ship", "type": ["null", "Item", {"type": "record", "name": "Item", "namespace": "post", "fields": [
	    {"name": "fee", "type": {"type": "bytes", "logicalType": "decimal", "precision": 3, "scale": 2}}]}]}]}`
	null, some, end := zigzag(0), zigzag(1), zigzag(0)
	items := zigzag(3) + some + some + sized("a") + zigzag(2) + some + sized("x") + null + end + some + null + end + null + end
	attrs := zigzag(2) + sized("1") + some + sized("one") + sized("2") + null + end
	return avroHeader(schema, "null") + avroBlock(2, jan31+some+items+some+attrs+zigzag(2)+sized("\x00\x96")+jan31+some+end+some+end+some+null+end) +
		avroBlock(1, jan31+null+null+null)
}

func TestNestedAvroLoadsAsNestedParquetDoes(t *testing.T) {
	for _, settings := range []string{
		nestedColumns,
		"day: day, columns: {day: date, tag: {type: text, from: items.0.tags.0}}",
		"day: day, columns: {day: date, fee: {type: numeric, from: ship.fee}}",
		"day: day, read: {each: items}, columns: {day: date, sku: {type: text, from: items.sku}, one: {type: text, from: attrs.1}}",
	} {
		want, _, err := read(t, table(t, settings), fixture("nested.parquet"))
		equal(t, err, nil)
		wantRows(t, settings, file("a.avro", nestedAvro()), want...)
	}
}

func TestCutAvroIsRejectedUnlessBetweenBlocks(t *testing.T) {
	settings := table(t, orders)
	for _, codec := range []ocf.Codec{nil, ocf.DeflateCodec(1), ocf.SnappyCodec(), ocf.MustZstdCodec(nil, nil)} {
		content, want := writeAvro(6, "p", ocf.WithBlockCount(2), ocf.WithCodec(codec))
		for size := range len(content) {
			rows, _, err := read(t, settings, file("a.avro", content[:size]))
			if strings.HasSuffix(content[:size], avroSync) {
				equal(t, err, nil)
				equal(t, fmt.Sprint(rows), fmt.Sprint(want[:2*(strings.Count(content[:size], avroSync)-1)]))
			} else if !errors.As(err, new(*decode.Rejection)) || size > 3 && !strings.Contains(err.Error(), "truncated or corrupt") {
				t.Errorf("cut at %d of %d: %v", size, len(content), err)
			}
		}
	}
}

func TestCorruptAvroIsRejected(t *testing.T) {
	schema, record := avroSchema(`"string"`), jan31+sized("tea")
	header, whole := avroHeader(schema, "null"), oneNote(`"string"`, sized("tea"))
	for _, c := range []struct{ content, phrase string }{
		{header + avroBlock(2, record), "line 2: column day: the Avro file is truncated or corrupt: a block ends before"},
		{header + avroBlock(1, record+record), "more bytes than its records"},
		{header + avroBlock(0, record), "more bytes than its records"},
		{whole[:len(whole)-1] + "x", "marker"},
		{whole + whole, "negative"},
		{avroHeader(schema, "snappy") + avroBlock(1, strings.Replace(snappied(record), "tea", "tee", 1)), "CRC"},
		{avroHeader(schema, "zstandard") + avroBlock(1, strings.Replace(zstdOf(1<<20, record), "tea", "tee", 1)), "corrupt"},
		{oneNote(`"string"`, zigzag(-1)), "out of range"},
		{oneNote(`"int"`, zigzag(1<<31)), "out of range"},
		{oneNote(`"long"`, strings.Repeat("\xff", 11)), "out of range"},
		{oneNote(`"boolean"`, "\x02"), "out of range"},
		{oneNote(`["null", "int"]`, zigzag(2)), "out of range"},
		{oneNote(`{"type": "enum", "name": "e", "symbols": ["a"]}`, zigzag(1)), "out of range"},
		{oneNote(`"Unknown"`, ""), "schema"},
	} {
		wantRejection(t, orders, file("a.avro", c.content), c.phrase)
	}
}

func TestDamagedAvroNeverPanicsOrLosesRows(t *testing.T) {
	content, settings := nestedAvro(), table(t, nestedColumns)
	for bit := range 8 * len(content) {
		damaged := []byte(content)
		damaged[bit/8] ^= 1 << (bit % 8)
		rows, _, err := read(t, settings, file("a.avro", string(damaged)))
		if err == nil && len(rows) != 3 || err != nil && (!errors.As(err, new(*decode.Rejection)) || strings.Contains(err.Error(), "runtime error")) {
			t.Errorf("bit %d: %d rows, %v", bit, len(rows), err)
		}
	}
}
