package config

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// minimal has nine lines, and ends inside its columns.
const minimal = `database: embedded
tables:
  orders:
    source: in
    day: placed
    columns:
      id: bigint
      placed: date
      updated: timestamptz
`

func withColumn(line string) string { return minimal + "      " + line + "\n" }
func withTable(lines ...string) string {
	return minimal + "    " + strings.Join(lines, "\n    ") + "\n"
}
func withTop(line string) string { return minimal + line + "\n" }
func replacing(old, with string) string {
	return strings.Replace(minimal, old, with, 1)
}

func load(t *testing.T, text string) (*Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "orderly.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	config, err := load(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	diff := cmp.Diff(want, got,
		cmpopts.IgnoreFields(Position{}, "File"),
		cmpopts.IgnoreFields(Column{}, "Place", "At"),
		cmpopts.IgnoreFields(Config{}, "File", "LoadedAt"),
		cmp.Transformer("name", (*time.Location).String),
		cmp.Comparer(func(a, b *regexp.Regexp) bool { return a == b || (a != nil && b != nil && a.String() == b.String()) }),
	)
	if diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestDefaultsAreFilledIn(t *testing.T) {
	got := mustLoad(t, minimal)
	equal(t, &Config{
		Dir:      filepath.Dir(got.File),
		Database: Embedded,
		Retry:    Retry{Attempts: 5, Base: 2 * time.Second, Cap: time.Minute},
		Serve:    Serve{Listen: "127.0.0.1:8080"},
		Tables: []*Table{{
			Name:   Name{"public", "orders"},
			At:     Position{Line: 3},
			Source: filepath.Join(got.Dir, "in"),
			Columns: []Column{
				{Name: "id", Type: Type{Kind: Bigint}},
				{Name: "placed", Type: Type{Kind: Date}, Required: true},
				{Name: "updated", Type: Type{Kind: Timestamptz}},
			},
			Day: "placed", Timezone: time.UTC, OnNewColumn: WarnOfNewColumn, Sweep: "0 2 * * *", UndoWithin: 7 * 24 * time.Hour,
		}},
	}, got)
}

func TestEverySettingIsRead(t *testing.T) {
	got, err := Load("testdata/everything.yaml")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, Retry{Attempts: 3, Base: 10 * time.Millisecond, Cap: time.Second}, got.Retry)
	equal(t, Serve{Listen: ":9000", Token: "t", SQS: "https://queue.example/1/orders", MinIOListen: true}, got.Serve)
	equal(t, []*Table{{
		Name: Name{"Shop", "Orders"}, At: Position{Line: 5},
		Source: "s3://b/in/", Match: []string{"**/*.{csv,parquet}"}, Exclude: []string{"old/**", "*.bak"},
		Columns: []Column{
			{Name: "shop", Type: Type{Kind: Text}, FromPath: regexp.MustCompile(`^(\w+)`), Required: true},
			{Name: "Order ID", Type: Type{Kind: Bigint}, Required: true, FillDown: true},
			{Name: "amount", Type: Type{Numeric, 12, 2}, From: []string{"Total", "2026"}, Required: true, Round: true},
			{Name: "注文日", Type: Type{Kind: Timestamp}, DateFormat: "%Y%m%d", Required: true},
		},
		Day: "注文日", Timezone: time.FixedZone("Asia/Tokyo", 0), Key: []string{"shop", "Order ID"}, Version: "注文日",
		ManyRowsPerKey: true, RemoveOnDelete: true, OnNewColumn: RejectNewColumn, MaxBadRows: Tolerance{Percent: 2.5},
		DropRows: []Rule{{Name: "test", SQL: "shop = 'test'", At: Position{Line: 22}}},
		Checks: []Rule{
			{Name: "positive", SQL: "amount > 0", At: Position{Line: 24}},
			{Name: "modest", SQL: "amount < 100", WarnOnly: true, At: Position{Line: 25}},
		},
		LateAfter: new(time.Duration(0)), FreshWithin: 36 * time.Hour, Sweep: "@hourly",
		Summaries: []Summary{
			{Name: Name{"Shop", "sales"}, SQL: "select 1", At: Position{Line: 30}},
			{Name: Name{"public", "counts"}, SQL: "select 2", At: Position{Line: 31}},
		},
		Publish:    "s3://b/in_mirror/",
		UndoWithin: 48 * time.Hour, History: Forever, Retain: 720 * time.Hour,
		Extract: &Extract{Database: "host=shop", Table: Name{"public", "live"}, Lookback: 30 * time.Minute, Lag: 5 * time.Second},
		Read: Read{
			Format: "parquet", Delimiter: "\t", Encoding: "Shift_JIS", NoHeader: true, NoQuote: true,
			Nulls: []string{"NULL", "~", "0", "n/a"}, Decimal: ',', DateOrder: "dmy",
			Footer: regexp.MustCompile("^Total"), Sheets: []string{"2026"}, Records: "data.orders",
			Member: "*.csv", Escape: '\\', SkipMatching: regexp.MustCompile("^#"), ShortRows: true, Tidy: true,
		},
	}}, got.Tables)
}

func TestAnchorsShareSettingsButNotTheirEffects(t *testing.T) {
	tables := mustLoad(t, `
database: embedded
tables:
  z: &shared
    source: s3://b/z
    columns: &columns {id: bigint, placed: date}
    day: placed
  a:
    source: s3://b/a
    <<: *shared
    key: id
    columns: {<<: [*columns], id: text, note: text}
`).Tables
	equal(t, "s3://b/a/", tables[1].Source)
	equal(t, Column{Name: "id", Type: Type{Kind: Bigint}}, tables[0].Columns[0])
	equal(t, []Column{
		{Name: "id", Type: Type{Kind: Text}, Required: true},
		{Name: "placed", Type: Type{Kind: Date}, Required: true},
		{Name: "note", Type: Type{Kind: Text}},
	}, tables[1].Columns)
}

func TestSourceHasOneSpelling(t *testing.T) {
	for written, want := range map[string]string{"s3://b": "s3://b/", "s3://b/in/": "s3://b/in/", "/data/x/../in/": "/data/in"} {
		equal(t, want, mustLoad(t, replacing("source: in", "source: "+written)).Tables[0].Source)
	}
}

func TestTabHasSeveralSpellings(t *testing.T) {
	for _, written := range []string{`tab`, `"\t"`, `'\t'`} {
		equal(t, "\t", mustLoad(t, withTable("read: {delimiter: "+written+"}")).Tables[0].Read.Delimiter)
	}
}

func TestPublishCannotReachTheSourceThroughALink(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	_, err := load(t, replacing("source: in", "source: "+dir+"\n    publish: "+link+"/mirror"))
	wantError(t, err, 5, "inside the source")
}

func TestMissingFileSaysHowToGetOne(t *testing.T) {
	_, err := Load(filepath.Join(t.TempDir(), "orderly.yaml"))
	wantError(t, err, 0, "orderly init")
}

func wantError(t *testing.T, err error, line int, text string) {
	t.Helper()
	fault, ok := errors.AsType[*Error](err)
	if !ok || fault.At.Line != line || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v\nwant an *Error on line %d with %q", err, line, text)
	}
}

func FuzzLoad(f *testing.F) {
	for _, c := range slices.Concat(badShapes, badMeanings) {
		f.Add(c.text)
	}
	f.Add("&a {<<: *a, database: embedded, tables: *a}")
	f.Fuzz(func(t *testing.T, text string) {
		_, err := load(t, text)
		if fault, ok := errors.AsType[*Error](err); err != nil && (!ok || fault.At.Line < 1) {
			t.Errorf("the error names no line: %v", err)
		}
	})
}
