package config

import (
	"strings"
	"testing"
)

const withSources = `database: embedded
tables:
  orders:
    day: placed
    key: [channel, id]
    columns:
      channel: {type: text, from_path: "^([^/]+)/"}
      id: bigint
      placed: {type: date, from: Date, date_format: "%d.%m.%Y"}
    replaces: days
    read: {delimiter: ";", decimal: ","}
    sources:
      shop: {source: in}
`

func withSource(line string) string { return withSources + "      " + line + "\n" }

func TestSourceHasTheTablesSettingsButForItsOwn(t *testing.T) {
	text := withSource(`till: {source: "s3://b/t", replaces: ~, read: {decimal: .}, match: "*.csv", columns: {placed: {sql: "'2026-03-01'"}, id: {from_path: "^(.)"}}}`)
	if err := schemaValidator(t)(text); err != nil {
		t.Fatal(err)
	}
	table := mustLoad(t, text).Tables[0]
	shop, till := table.SourceOf("shop/a.csv"), table.SourceOf("till")
	equal(t, []Replaces{ReplacesDays, ""}, []Replaces{shop.Replaces, till.Replaces})
	equal(t, []Read{{Delimiter: ";", Decimal: ','}, {Delimiter: ";", Decimal: '.'}}, []Read{shop.Read, till.Read})
	equal(t, table.Columns, shop.Columns)
	equal(t, Column{Name: "placed", Type: Type{Kind: Date}, Required: true, SQL: "'2026-03-01'"}, till.Columns[2])
	equal(t, []string{"", "till/"}, []string{till.Columns[0].PathWithin, till.Columns[1].PathWithin})
	equal(t, []bool{true, false}, []bool{till.Matches("till/a.csv"), till.Matches("till/x/a.csv")})
	equal(t, []string{"till/x/a.csv"}, table.Locate("s3://b/t/x/a.csv"))
	equal(t, true, table.SourceOf("tillage/a.csv") == table)
}

func TestSourcesShapeDependsOnItsNameOnlyWhereAColumnSeesThat(t *testing.T) {
	shapeOf := func(text string) string { return mustLoad(t, text).Tables[0].AllSources()[0].Shape() }
	equal(t, shapeOf(minimal), shapeOf(replacing("source: in", "sources: {a: {source: in}}")))
	equal(t, false, shapeOf(withSources) == shapeOf(strings.Replace(withSources, "shop:", "web:", 1)))
}

func TestSettingsThatSourcesOrAMissingDayRuleOutAreRefused(t *testing.T) {
	undated := replacing("    day: placed\n", "")
	for _, c := range []struct {
		text    string
		line    int
		message string
	}{
		{replacing("    source: in\n", ""), 3, "`source` is required"},
		{withTable("sources: {a: {source: in}}"), 10, "takes the place of `source`"},
		{replacing("source: in", "sources: {}"), 4, "at least one source"},
		{withSource("till:"), 14, "`source` is required"},
		{withSource("till: {match: a}"), 14, "`source` is required"},
		{withSource("_till: {source: a}"), 14, "must start with a letter or digit"},
		{withSource("a/b: {source: a}"), 14, "must start with a letter or digit"},
		{withSource("till: {source: a, key: id}"), 14, `unknown setting "key"`},
		{withSource("till: {source: a, columns: {di: {from: x}}}"), 14, "is not one of the table's columns"},
		{withSource("till: {source: a, columns: {id: {type: text}}}"), 14, `unknown setting "type"`},
		{withSource("till: {source: a, columns: {id: {date_format: '%Y'}}}"), 14, "applies only to date"},
		{withSource("till: {source: a, columns: {channel: {from_path: '^([^/]+)/'}}}"), 10, "name it in `replaces_per`"},
		{withSource("till: {source: a, read: {each: items}}"), 14, "rows_per_key: many"},
		{withSources + "    publish: in/mirror\n", 14, "lies inside the source"},
		{withSources + "    " + extractLine + "\n", 14, "cannot go with `sources`"},
		{undated + "    replaces: days\n", 9, "needs `day`"},
		{undated + "    late_after: 1d\n", 9, "needs `day`"},
		{undated + "    summaries: {s: select 1}\n", 9, "needs `day`"},
	} {
		_, err := load(t, c.text)
		wantError(t, err, c.line, c.message)
	}
}
