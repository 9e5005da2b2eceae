package infer_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"github.com/ulikunitz/xz"
	"github.com/xuri/excelize/v2"

	"github.com/orderly/orderly/internal/decode"
)

// zipped takes names and contents in turn.
func zipped(members ...string) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for pair := range slices.Chunk(members, 2) {
		must(io.WriteString(must(w.Create(pair[0])), pair[1]))
	}
	must(0, w.Close())
	return archive.String()
}

func packed(content string, pack func(io.Writer) io.WriteCloser) string {
	var out bytes.Buffer
	w := pack(&out)
	must(io.WriteString(w, content))
	must(0, w.Close())
	return out.String()
}

// wantAdmitted takes paths and contents in turn, and checks which of them the draft loads.
func wantAdmitted(t *testing.T, want string, files ...string) {
	t.Helper()
	draft := draftFor(t, files...)
	var got []string
	for pair := range slices.Chunk(files, 2) {
		if decode.Admits(draft.table, pair[0]) {
			got = append(got, pair[0])
			if rows, err := load(t, draft.yaml, file(pair[0], pair[1])); rows == 0 || err != nil {
				t.Errorf("%s: %d rows, %v", pair[0], rows, err)
			}
		}
	}
	if strings.Join(got, " ") != want {
		t.Errorf("%v load, want %s, by\n%s", got, want, draft.yaml)
	}
}

func TestMatchNamesTheExportsAndNothingElse(t *testing.T) {
	tabs := strings.ReplaceAll(orders(2), ",", "\t")
	withXZ := packed(orders(3), func(w io.Writer) io.WriteCloser { return must(xz.NewWriter(w)) })
	withSnappy := packed(orders(4), func(w io.Writer) io.WriteCloser { return snappy.NewBufferedWriter(w) })
	wantAdmitted(t, "a.txt b.TXT", "a.txt", tabs, "b.TXT", tabs, "README.txt", "Our exports", "manual.pdf", "%PDF-1.4"+strings.Repeat("x", 999))
	wantAdmitted(t, "b.txt", "about.json", `{"shop": "x"}`, "b.txt", tabs)
	wantAdmitted(t, "a.csv", "a.csv", orders(1), "run.log", "when,level\n2026-01-31,info\n")
	wantAdmitted(t, "a.csv b.txt c.csv.xz d.snappy e.zip",
		"a.csv", orders(1), "b.txt", tabs, "c.csv.xz", withXZ, "d.snappy", withSnappy, "e.zip", zipped("e.csv", orders(5)))
	wantAdmitted(t, "a.csv", "a.csv", orders(1), "a.zip", zipped("a.csv", orders(1)))
	wantAdmitted(t, "a/x.csv", "a/x.csv", orders(1), "a.zip", zipped("x.csv", orders(1)))
	wantAdmitted(t, "000 001", "000", orders(1), "001", orders(2), "logo.png", "x")
}

func TestAvroFilesAreMatchedAndTyped(t *testing.T) {
	type order struct {
		ID  int64  `avro:"id"`
		Day string `avro:"day"`
	}
	var out bytes.Buffer
	w := must(ocf.NewWriter(&out, avro.MustSchemaFor[order]()))
	must(0, w.Encode(order{1, "2026-01-31"}))
	must(0, w.Close())
	wantRows(t, one("a.avro", out.String()), "1|2026-01-31", "id: bigint", "day: date")
}

func TestTheMembersWithOrdersAreRead(t *testing.T) {
	const both = "1|2026-01-31\n2|2026-01-31"
	draft := wantRows(t, one("a.zip", zipped("a.csv", orders(1)+"1 row\n", "b.csv", "A title\n"+orders(2)+"1 row\n")), both)
	lacks(t, string(draft.YAML), "member")
	wantRows(t, one("a.zip", zipped("jan.txt", orders(1), "feb.txt", orders(2), "README", "Hello")), "2|2026-01-31\n1|2026-01-31")
	wantRows(t, one("a.zip", zipped("customers.csv", "name,city\nAnn,Rome\n", "orders_2026-01.csv", orders(1, 2), "refunds.csv", orders(3))), both, `member: "**/*orders*"`)
	wantDecision(t, one("a.zip", zipped("orders_01.csv", orders(1, 2), "orders_01_by_shop.csv", "shop,sum\nx,3\n")), `decide member: "orders_??.csv"`, both)
	wantDecision(t, one("a.zip", zipped(encoded("gbk", "2088_明细.csv"), orders(1, 2), encoded("gbk", "2088_明细(汇总).csv"), "shop,sum\nx,3\n")), "decide member", both)
	wantRows(t, one("a.zip", zipped("2088_业务明细.csv", orders(1, 2), "2088_业务汇总.csv", "shop,sum\nx,3\n")), both)
}

// workbook takes the names of sheets and their lines in turn. It hides those that start with a dot.
func workbook(sheets ...string) []decode.File {
	book := excelize.NewFile()
	for pair := range slices.Chunk(sheets, 2) {
		must(book.NewSheet(pair[0]))
		for i, line := range strings.Fields(pair[1]) {
			must(0, book.SetSheetRow(pair[0], must(excelize.CoordinatesToCellName(1, i+1)), new(strings.Split(line, ","))))
		}
		must(0, book.SetSheetVisible(pair[0], pair[0][0] != '.'))
	}
	must(0, book.DeleteSheet("Sheet1"))
	return one("a.xlsx", must(book.WriteToBuffer()).String())
}

func TestTheSheetsWithOrdersAreRead(t *testing.T) {
	const both = "1|2026-01-31\n2|2026-01-31"
	wantRows(t, workbook("Jan", orders(1), "Feb", orders(2), ".Earlier", orders(3)), both, `sheet: "*"`)
	wantRows(t, workbook("Cover", "shop,sum x,3", "Orders EU", orders(1), "Orders US", orders(2), "Refunds", orders(3)), both, `sheet: "*orders*"`)
	wantRows(t, workbook("All", orders(1, 2), "Jan", orders(1), "Feb", orders(2)), both, `sheet: "*all*"`)
	lacks(t, string(wantRows(t, workbook("Jan", orders(1, 2), "Notes", "shop,sum x,3"), both).YAML), "sheet")
}

func TestSheetsThatMayMissLaterOnesAreLeftToDecide(t *testing.T) {
	const both = "1|2026-01-31\n2|2026-01-31"
	wantDecision(t, workbook("Cover", "shop,sum x,3", "EU", orders(1), "US", orders(2)), `decide sheet: ["EU", "US"]`, both)
	wantDecision(t, workbook("Cover", "shop,sum x,3", "Jan", orders(1, 2)), `decide sheet: "Jan"`, both)
}

func TestLaterFilesOfTheSameKindAreNotSkipped(t *testing.T) {
	table := draftFor(t, "a.txt", orders(1)).table
	for _, later := range []string{"b.txt.gz", "2026/c.txt", "d.csv", "e.csv.gz", "f.zip", "g.parquet"} {
		if !decode.Admits(table, later) {
			t.Errorf("%s is skipped by %q", later, table.Match)
		}
	}
	table = draftFor(t, "a.csv", orders(1), "a.csv.gz", "any", "b.csv.gz", packed(orders(2), func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })).table
	if table.Match != nil || !slices.Equal(table.Exclude, []string{"a.csv.gz"}) {
		t.Errorf("got match %q and exclude %q", table.Match, table.Exclude)
	}
}

func TestFilesWithOtherColumnsAreExcluded(t *testing.T) {
	shipments := csv("order_id,shipped_on,carrier", "1,2026-02-01,DHL")
	d := draftFor(t, "orders-1.csv", orders(1), "shipments-1.csv", shipments, "customers.csv", csv("name,city", "Ann,Rome"))
	lacks(t, d.yaml, "decide", "carrier", "city")
	if !decode.Admits(d.table, "orders-2.csv") || decode.Admits(d.table, "shipments-2.csv") || decode.Admits(d.table, "customers.csv") {
		t.Errorf("the wrong files would load:\n%s", d.yaml)
	}
	contains(t, draftFor(t, "orders.csv", orders(1), "order_items.csv", csv("sku,sold_on,qty", "a,2026-01-31,1")).yaml, "decide exclude: [")
}

func TestAFileThatWouldBeHeldIsNotSaidToLoad(t *testing.T) {
	files := []decode.File{file("1.csv", "id,day,total\n1,2026-01-31,2.50\nTotal,,2.50\n"), file("2.csv", "7,2026-02-01,1.00\nid,day,total\n2,2026-02-01,3.00\n")}
	draft := must(draftOf(t, files))
	contains(t, string(draft.YAML), "decide accept: [left_out]")
	if tried := draft.Rehearsal; tried.Files != 1 || tried.Held != 1 || tried.Rows != 1 {
		t.Errorf("got %+v", tried)
	}
}
