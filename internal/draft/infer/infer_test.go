package infer_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/charmap"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/dev/testrig"
	"github.com/orderly/orderly/internal/draft/infer"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func file(path, content string) decode.File {
	return decode.File{Path: path, Size: int64(len(content)), Open: func(offset, length int64) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(content[offset : offset+length])), nil
	}}
}

func draftOf(t *testing.T, files []decode.File) (infer.Draft, error) {
	return infer.Config(t.Context(), infer.Source{Setting: "in", Location: "s3://b/in/", Files: files}, infer.Flags{})
}

func parse(t *testing.T, yaml string) (*config.Config, error) {
	path := filepath.Join(t.TempDir(), "orderly.yaml")
	must(0, os.WriteFile(path, []byte(yaml), 0o600))
	return config.Load(path)
}

// decided takes every line to decide as it stands.
func decided(yaml string) string { return strings.ReplaceAll(yaml, "  "+config.Undecided, "  ") }

// load counts the rows that yaml loads, up to the first that is bad.
func load(t *testing.T, yaml string, files ...decode.File) (rows int, err error) {
	t.Helper()
	cfg, err := parse(t, yaml)
	if err != nil {
		t.Fatalf("%v in\n%s", err, yaml)
	}
	for _, f := range files {
		if _, err := decode.Read(t.Context(), cfg.Tables[0], f, func(row *decode.Row) error {
			if rows++; len(row.Faults) > 0 {
				return fmt.Errorf("line %d: %v", row.Line, row.Faults)
			}
			return nil
		}); err != nil {
			return rows, err
		}
	}
	return rows, nil
}

var contains = testrig.Mentions

// wantDraft checks that the draft loads so many rows and has these phrases.
func wantDraft(t *testing.T, files []decode.File, rows int, phrases ...string) infer.Draft {
	t.Helper()
	draft := must(draftOf(t, files))
	if got, err := load(t, decided(string(draft.YAML)), files...); got != rows || err != nil {
		t.Errorf("loaded %d rows of %d: %v\n%s", got, rows, err, draft.YAML)
	}
	contains(t, string(draft.YAML), phrases...)
	return draft
}

func one(path, content string) []decode.File { return []decode.File{file(path, content)} }

func TestTypesAreSafe(t *testing.T) {
	const row = "%s,01234,12,2,17850.0,+4930123,true,123e4567-e89b-12d3-a456-426614174000,2026-01-31 10:00,20260131,1769335200,12345678901234567890,20260131\n"
	content := "Invoice No,Branch,Total,Qty,CustomerID,Contact,Paid,Ref,Updated At,Order Date,created,Card,Batch\n" +
		strings.Repeat(fmt.Sprintf(row, "7"), 5000) + fmt.Sprintf(row, "C7")
	draft := wantDraft(t, one("a.csv", content), 5001,
		"invoice_no: text", "branch: text", "total: numeric", "qty: bigint", "customer_id: bigint", "contact: text", "paid: boolean", "ref: uuid",
		"updated_at: timestamp\n", "order_date: date", `created: {type: timestamptz, date_format: "%s"}`, "card: text", "batch: numeric",
		"day: order_date", " key: [invoice_no]", "decide rows_per_key: many", " version: updated_at")
	contains(t, strings.Join(draft.Doubts, "\n"), `line 5002 has "C7"`)
}

func TestSeveralFilesAreSampled(t *testing.T) {
	var files []decode.File
	for i := range 30 {
		files = append(files, file(fmt.Sprintf("%02d.csv", i), "id;day;weight\n1;03/04/2026;1,500\n"))
	}
	files = append(files, file("30.csv", "Day;ID;weight;coupon\n25/04/2026;A1;0,5;x\n"))
	wantDraft(t, files, 31, "id: text", "coupon: text", "date_order: dmy", `decimal: ","`, `delimiter: ";"`)
}

func TestEveryHeaderGetsAUsableName(t *testing.T) {
	long := strings.Repeat("長", 30)
	content := ",注文日,Order,Total,Total,Tax,Tax %,_day,_file_id,xmin,2nd,${HOME},#,\"a\nb: [c]\"," + long + "a," + long + "b\n" +
		"0,2026-01-31" + strings.Repeat(",1", 14) + "\n"
	wantDraft(t, one("a.csv", content), 1, "注文日: date", "order_: bigint", `total_2: {type: numeric, from: "Total[2]"}`,
		`from: "Tax %"`, " day: bigint", "xmin_: ", "column_2nd: ", "home: ", "a_b_c: ", strings.Repeat("長", 20)+"_2: ")
	wantDraft(t, one("a.csv", "day,${A},${A}\n2026-01-31,1,2\n"), 1, `from: "$${A}[2]"`)
}

func TestLayouts(t *testing.T) {
	const order = `{"id": 1, "created_at": "2026-01-31T10:00:00Z", "items": [{"sku": "a"}]}`
	wantDraft(t, one("a.csv", "Name,Created at,Lineitem name\n#1,2026-01-31 10:00:00 -0500,a\n#1,,b\n"), 2, "fill_down: true", " key: [name]")
	wantDraft(t, one("a.csv", "Orders, January\nExported;2026-02-01\n\nid;day;sum\n1;2026-01-31;1,5\n2;2026-01-31;2,5\n"), 2, "sum: numeric")
	wantDraft(t, one("a.TBL", "1|2026-01-31|a, b|\n2|2026-01-31|c|\n"), 2, `"**/*.TBL{`, "header: false", "day: column_2")
	wantDraft(t, one("a.json", `{"data": {"orders": [`+order+","+order+`]}}`), 2, `records: "data.orders"`, "items: jsonb")
	wantDraft(t, append(one("a.json", order), file("b.json", "[]")), 1)
	wantDraft(t, one("a.json", order), 1, "day: created_at")
	wantDraft(t, one("a.json", order+"\n"+`{"created_at": "2026-01-31", "note": "x"}`), 2, "note: text")
	wantDraft(t, one("dt=2026-01-31/a.csv", "id,total\n1,2\n"), 1, "day: file_date", "from_path")
	wantDraft(t, one("a.csv", "id,order_date\n"), 0, "order_date: date")

	book := excelize.NewFile()
	must(book.NewSheet("Data"))
	must(0, book.SetSheetRow("Data", "A2", &[]string{"day", "fee"}))
	must(0, book.SetSheetRow("Data", "A3", &[]any{"2026-01-31", 0.1 + 0.7}))
	wantDraft(t, one("a.xlsx", must(book.WriteToBuffer()).String()), 1, `sheet: "*data*"`, "fee: numeric")

	var columnar bytes.Buffer
	must(0, parquet.Write(&columnar, []struct {
		Day  int32    `parquet:"day,date"`
		Tags []string `parquet:"tags,list"`
	}{{20484, []string{"a"}}}))
	wantDraft(t, one("a.parquet", columnar.String()), 1, "day: date", "tags: jsonb")
}

func TestRiskySettingsAreLeftToDecide(t *testing.T) {
	for _, c := range []struct{ setting, value, content string }{
		{"date_order", "dmy", "id,day\n1,03/04/2026\n"},
		{"decimal", `"."`, "day,weight\n2026-01-31,1.250\n"},
		{"encoding", "windows-1252", must(charmap.Windows1252.NewEncoder().String("day,Société\n2026-01-31,Théière pour les amis de la société\n"))},
		{"quote", "none", "day\tnote\n2026-01-31\t\"Big\" mug\n"},
		{"footer", `'^([" ]*,){2}[" ]*[^" ,]'`, "id,day,sum\n1,2026-01-31,2\n,,2\n"},
	} {
		f := file("a.csv", c.content)
		draft := must(draftOf(t, []decode.File{f}))
		contains(t, strings.Join(draft.Doubts, "\n"), "`"+c.setting)
		option := c.setting + ": " + c.value
		_, err := parse(t, string(draft.YAML))
		contains(t, fmt.Sprint(err), "decide "+option+"  # ")
		if rows, err := load(t, decided(string(draft.YAML)), f); rows != 1 || err != nil {
			t.Errorf("with %s: %d rows, %v\n%s", option, rows, err, draft.YAML)
		}
	}
}

func TestWhatCannotLoadIsSaid(t *testing.T) {
	files := []decode.File{file("a.csv", "id,day\n1,2026-01-31\n2,2026-01-31\n3,soon\n"), file("b.csv", ""), file("logo.png", "x")}
	contains(t, strings.Join(must(draftOf(t, files)).Doubts, "\n"), "a.csv: line 4: column day", "max_bad_rows", "b.csv", "`match`")

	_, err := draftOf(t, nil)
	contains(t, fmt.Sprint(err), "no files")

	errStore := errors.New("the store failed")
	_, err = draftOf(t, []decode.File{files[0], {Path: "c.csv", Size: 1, Open: func(_, _ int64) (io.ReadCloser, error) { return nil, errStore }}})
	if !errors.Is(err, errStore) {
		t.Errorf("got %v, want the store's error", err)
	}
}

// FuzzDraftParses checks that whatever a file holds, its draft is a valid configuration.
func FuzzDraftParses(f *testing.F) {
	f.Add("Title\nid;Order Date;\"a b\"\n1;3.4.2026;1,5\nTotal;;\n")
	f.Add(`{"orders": [{"day": "2026-01-31", "a.b": [1], "": 2}]}`)
	f.Add("Column1~|~Column2\nid~|~day~|~balance\n(a)\n1~|~26/01/05~|~--\n~|~~|~3\n1 row(s)\n")
	f.Add("a,b,c\n2026-01-31,,\"\\\"\xe9\"\n,2026-02-01\n")
	f.Fuzz(func(t *testing.T, content string) {
		draft, err := draftOf(t, one("2026-01-31.csv", content))
		if _, ok := errors.AsType[*config.Error](err); ok && strings.Contains(err.Error(), "the draft") {
			t.Error(err)
		} else if err == nil {
			if _, err := parse(t, decided(string(draft.YAML))); err != nil {
				t.Errorf("%v in\n%s", err, draft.YAML)
			}
		}
	})
}
