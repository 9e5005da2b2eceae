package decode_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/orderly/orderly/internal/decode"
)

const items = `day: day, read: {each: line_items}, columns: {id: bigint, day: date,
  sku: {type: text, from: line_items.sku, required: true}, qty: {type: integer, from: line_items.qty}}`

func order(id int, array string) string {
	return fmt.Sprintf(`{"id": %d, "day": "2026-03-01", "sku": "the order's own", "line_items": %s}`+"\n", id, array)
}

func TestEachElementIsARowOnItsRecordsLine(t *testing.T) {
	one, two := order(1, `[{"sku": "a", "qty": 1}, {"Qty": 2, "SKU": "b"}, {"sku": "a", "qty": 1}]`), order(2, `[{"sku": "c"}]`)
	want := []string{"1:1|2026-03-01|a|1", "1:1|2026-03-01|b|2", "1:1|2026-03-01|a|1", "2:2|2026-03-01|c|∅"}
	report := wantRows(t, items, file("a.jsonl", one+two), want...)
	equal(t, report, decode.Report{Filled: []string{"id", "day", "sku", "qty"}, Unused: []string{"sku"}})
	wantRows(t, items, file("a.json", strings.ReplaceAll("["+one+","+two+"]", "\n", "")), want...)
	wantRows(t, items, file("a.json", strings.ReplaceAll(one+two, "line_items", "lineItems")), want...)
	wantRows(t, strings.Replace(items, "each:", "records: data, each:", 1), file("a.json", `{"data": [`+one+","+two+"]}"), want...)
}

func TestEachInParquet(t *testing.T) {
	type item struct {
		SKU string `parquet:"sku"`
		Qty *int32 `parquet:"qty"`
	}
	type row struct {
		ID    int64  `parquet:"id"`
		Day   string `parquet:"day"`
		Items []item `parquet:"line_items,list"`
	}
	var content bytes.Buffer
	must(0, parquet.Write(&content, []row{{1, "2026-03-01", []item{{"a", new(int32(1))}, {"b", nil}}}, {2, "2026-03-01", nil}, {3, "2026-03-02", []item{{"c", nil}}}}))
	f := file("a.parquet", content.String())
	wantRows(t, items, f, "1:1|2026-03-01|a|1", "1:1|2026-03-01|b|∅", "2:2|2026-03-01|∅|∅", "3:3|2026-03-02|c|∅")
	wantRejection(t, strings.Replace(items, "line_items.sku", "line_items.code", 1), f, "column sku", "line_items.code")
}

func TestEachFollowsPaths(t *testing.T) {
	wantRows(t, `day: day, read: {each: cart.items}, columns: {day: date, shop: {type: text, from: cart.shop},
	  price: {type: numeric, from: cart.items.price.net}, currency: {type: text, from: [cart.items.currency, currency]}}`,
		file("a.json", `{"day": "2026-03-01", "currency": "EUR", "cart": {"shop": "x", "items": [{"price": {"net": 1.5}, "currency": "USD"}, {}]}}`),
		"1:2026-03-01|x|1.5|USD", "1:2026-03-01|x|∅|EUR")
	wantRows(t, `day: day, read: {each: tags}, columns: {day: date, tag: {type: text, from: "tags."}, all: {type: jsonb, from: tags}}`,
		file("a.json", `{"day": "2026-03-01", "tags": ["a",2]}`), `1:2026-03-01|a|["a",2]`, `1:2026-03-01|2|["a",2]`)
}

func TestRecordsWithoutGoodElements(t *testing.T) {
	wantRows(t, items, file("a.jsonl", order(1, "[]")+order(2, "null")+`{"id": 3, "day": "2026-03-01"}`+"\n"+
		order(4, `{"sku": "a"}`)+order(5, `[7, {"qty": "x"}, null, {"sku": "a"}]`)+`{"id": "x", "day": "2026-03-01", "line_items": []}`),
		"1:1|2026-03-01|∅|∅", "2:2|2026-03-01|∅|∅ !line_items", "3:3|2026-03-01|∅|∅ !line_items", "4:4|2026-03-01|∅|∅ !array_shape",
		"5:5|2026-03-01|∅|∅ !array_shape", "5:5|2026-03-01|∅|∅ !sku !qty", "5:5|2026-03-01|∅|∅ !array_shape", "5:5|2026-03-01|a|∅",
		"6:∅|2026-03-01|∅|∅ !id")

	report := wantRows(t, items, file("a.jsonl", order(1, "[]")), "1:1|2026-03-01|∅|∅")
	equal(t, report.Warnings, nil)
	wantRejection(t, items, file("a.jsonl", order(1, `[{"qty": 1}]`)), "column sku", "line_items.sku")
	wantRejection(t, items, file("a.jsonl", order(1, `[{"sku": "a", "qty": 1, "qty": 2}]`)), "line 1", "column qty", "matches both")
}

func TestEachRejectsFormatsWithoutArrays(t *testing.T) {
	wantRejection(t, items, file("a.csv", "id,day,line_items.sku\n1,2026-03-01,a\n"), "CSV", "no arrays", "`each`")
	wantRejection(t, items, file("a.xlsx", workbook(false)), "workbook", "no arrays", "`each`")
}

func TestLaterElementsSettleASpelling(t *testing.T) {
	wantRows(t, `day: day, read: {each: items}, columns: {day: {type: date, from: items.day}}`,
		file("a.jsonl", `{"items": [{"day": "01/02/2026"}, {"day": "03/02/2026"}]}`+"\n"+`{"items": [{"day": "04/02/2026"}, {"day": "25/02/2026"}]}`),
		"1:2026-02-01", "1:2026-02-03", "2:2026-02-04", "2:2026-02-25")
}

func TestFixesNameElements(t *testing.T) {
	const a, b, unfixed = "1:1|2026-03-01|a|1", "1:1|2026-03-01|b|2", "1:1|2026-03-01|b|∅ !qty !fix"
	for fix, want := range map[string][]string{
		`{"line_items.1.qty": "2"}`:                             {a, b},
		`{"line_items.1.qty": 2, "id": 9}`:                      {"1:9|2026-03-01|a|1", "1:9|2026-03-01|b|2"},
		`{"line_items.1.qty": ""}`:                              {a, "1:1|2026-03-01|b|∅"},
		`{"line_items.1": {"sku": "c"}}`:                        {a, "1:1|2026-03-01|c|∅"},
		`{"line_items.1": null}`:                                {a},
		`{"line_items": [null, {"sku": "b", "qty": 2}]}`:        {b},
		`{"line_items": [{"sku": "b"}], "line_items.0.qty": 2}`: {b},
		`{"line_items": []}`:                                    {"1:1|2026-03-01|∅|∅"},
		`{"line_items.2.qty": 2}`:                               {a + " !fix", unfixed},
		`{"line_items.1.colour": 2}`:                            {a + " !fix", unfixed},
		`{"line_items.1.qty": 2, "colour": 2}`:                  {a + " !fix", unfixed},
		`{"qty": 2}`:                                            {a + " !fix", unfixed},
		`[]`:                                                    {a + " !fix", unfixed},
	} {
		t.Run(fix, func(t *testing.T) {
			f := file("a.jsonl", order(1, `[{"sku": "a", "qty": 1}, {"sku": "b", "qty": "two"}]`))
			f.Repairs = map[int64]decode.Repair{1: {Fix: []byte(fix)}}
			wantRows(t, items, f, want...)
		})
	}
}

func TestUnstoredElementsAreRedacted(t *testing.T) {
	for from, want := range map[string]string{"items.to": `{"items":[{"sku":"a"}]}`, "items.": `{}`} {
		settings := table(t, `day: day, read: {each: items}, columns: {day: date, sku: {type: text, from: items.sku}, recipient: {type: text, from: "`+from+`", store: false}}`)
		equal(t, string(decode.NewRedactor(settings).Redact([]byte(`{"items": [{"sku": "a", "to": "ann"}]}`))), want)
	}
}
