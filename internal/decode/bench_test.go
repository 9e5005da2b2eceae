package decode_test

import (
	"compress/gzip"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/orderly/orderly/internal/decode"
)

const typicalColumns = `day: day, key: [id], columns: {id: bigint, customer: bigint, status: text,
  amount: "numeric(12,2)", currency: text, quantity: integer, day: date, updated: timestamptz}`

type typicalOrder struct {
	ID       int64     `parquet:"id"`
	Customer int64     `parquet:"customer"`
	Status   string    `parquet:"status,dict"`
	Amount   int64     `parquet:"amount,decimal(2:12)"`
	Currency string    `parquet:"currency,dict"`
	Quantity int32     `parquet:"quantity"`
	Day      int32     `parquet:"day,date"`
	Updated  time.Time `parquet:"updated,timestamp(microsecond)"`
}

// typicalFiles returns the same orders in each format.
func typicalFiles(rows int) map[string]decode.File {
	var csv, lines strings.Builder
	csv.WriteString("id,customer,status,amount,currency,quantity,day,updated\n")
	orders := make([]typicalOrder, rows)
	for i := range int64(rows) {
		at := time.Unix(1769817600+i, 0).UTC()
		o := typicalOrder{1e6 + i, i * 7919 % 99991, []string{"paid", "shipped", "refunded"}[i%3], i * 613 % 99999, "EUR", int32(i%9 + 1), int32(at.Unix() / 86400), at}
		values := []any{o.ID, o.Customer, o.Status, float64(o.Amount) / 100, o.Currency, o.Quantity, at.Format(time.DateOnly), at.Format(time.RFC3339)}
		fmt.Fprintf(&csv, "%d,%d,%s,%.2f,%s,%d,%s,%s\n", values...)
		fmt.Fprintf(&lines, `{"id":%d,"customer":%d,"status":%q,"amount":%.2f,"currency":%q,"quantity":%d,"day":%q,"updated":%q}`+"\n", values...)
		orders[i] = o
	}
	return map[string]decode.File{
		"csv": file("a.csv", csv.String()), "gzip": file("a.csv.gz", pack(gzip.NewWriter, csv.String())),
		"zstd": file("a.csv.zst", zstdOf(1<<20, csv.String())), "avro": file("a.avro", typicalAvro(orders)),
		"json": file("a.json", "["+strings.ReplaceAll(strings.TrimSpace(lines.String()), "\n", ",")+"]"), "xlsx": file("a.xlsx", typicalWorkbook(orders)),
		"jsonl": file("a.jsonl", lines.String()), "parquet": file("a.parquet", writeParquet(orders, parquet.Compression(&parquet.Snappy))),
	}
}

func typicalAvro(orders []typicalOrder) string {
	const schema = `{"type": "record", "name": "Order", "fields": [
		{"name": "ID", "type": "long"}, {"name": "Customer", "type": "long"}, {"name": "Status", "type": "string"},
		{"name": "Amount", "type": {"type": "long", "logicalType": "custom-decimal", "scale": 2}},
		{"name": "Currency", "type": "string"}, {"name": "Quantity", "type": "int"}, {"name": "Day", "type": {"type": "int", "logicalType": "date"}},
		{"name": "Updated", "type": {"type": "long", "logicalType": "timestamp-micros"}}]}`
	content := avroHeader(schema, "snappy")
	for block := range slices.Chunk(orders, 2000) {
		var records strings.Builder
		for _, o := range block {
			records.WriteString(zigzag(o.ID) + zigzag(o.Customer) + sized(o.Status) + zigzag(o.Amount) + sized(o.Currency))
			records.WriteString(zigzag(int64(o.Quantity)) + zigzag(int64(o.Day)) + zigzag(o.Updated.UnixMicro()))
		}
		content += avroBlock(int64(len(block)), snappied(records.String()))
	}
	return content
}

func typicalWorkbook(orders []typicalOrder) string {
	book := excelize.NewFile()
	sheet := must(book.NewStreamWriter("Sheet1"))
	must(0, sheet.SetRow("A1", []any{"id", "customer", "status", "amount", "currency", "quantity", "day", "updated"}))
	for i, o := range orders {
		day := o.Updated.Truncate(24 * time.Hour)
		must(0, sheet.SetRow(fmt.Sprint("A", i+2), []any{o.ID, o.Customer, o.Status, float64(o.Amount) / 100, o.Currency, o.Quantity, day, o.Updated}))
	}
	must(0, sheet.Flush())
	return must(book.WriteToBuffer()).String()
}

func TestEveryFormatGivesTheSameBytes(t *testing.T) {
	data := map[string][]byte{}
	for name, f := range typicalFiles(3000) {
		must(decode.Read(t.Context(), table(t, typicalColumns), f, func(row *decode.Row) error {
			data[name] = append(data[name], row.Data...)
			return nil
		}))
	}
	for name := range data {
		if string(data[name]) != string(data["csv"]) {
			t.Errorf("%s differs from csv", name)
		}
	}
	equal(t, len(data), 8)
}

func TestTypicalRowsAllocateNothing(t *testing.T) {
	const rows = 20_000
	settings := table(t, typicalColumns)
	for name, f := range typicalFiles(rows) {
		allocations := testing.AllocsPerRun(1, func() {
			must(decode.Read(t.Context(), settings, f, func(*decode.Row) error { return nil }))
		})
		if allocations > rows/10 {
			t.Errorf("%s: %v allocations for %d rows", name, allocations, rows)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	settings := table(b, typicalColumns)
	for _, rows := range []int{20, 100_000} {
		files := typicalFiles(rows)
		for _, name := range slices.Sorted(maps.Keys(files)) {
			b.Run(fmt.Sprintf("%s/%d", name, rows), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					must(decode.Read(b.Context(), settings, files[name], func(*decode.Row) error { return nil }))
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
			})
		}
	}
}
