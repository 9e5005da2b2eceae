package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

type refusal struct {
	text    string
	line    int
	message string
}

const (
	secondTable = "{source: other, day: d, columns: {d: date}"
	extractLine = "extract: {database: host=shop, table: live}"
)

func withShop(lines ...string) string {
	return withColumn(`shop: {type: text, from_path: "shop=(.+)/"}`) + "    " + strings.Join(lines, "\n    ") + "\n"
}

// badShapes are refused by the JSON Schema too.
var badShapes = []refusal{
	{withTop("notify: [{events: loaded}]"), 10, "`url` is required"},
	{withTop("notify: [{url: hooks.example/a}]"), 10, "starts with https:// or http://"},
	{withTop("notify: [{url: 'http://127.0.0.1/a', events: [failed]}]"), 10, "`problem` or `recovered` or `loaded`"},
	{withTop("notify: [{url: 'http://127.0.0.1/a', events: []}]"), 10, "at least one event"},
	{withTable("read: {totals: {count: (.+)}}"), 10, "read.totals: needs `footer`"},
	{withTable("read: {footer: ^T, totals: {}}"), 10, "needs `count` or `sum`"},
	{withTable("read: {footer: ^T, totals: {sum: (.+)}}"), 10, "must be a mapping"},
	{withTable("read: {footer: ^T, totals: {cuont: (.+)}}"), 10, "did you mean `count`?"},
	{"- a\n", 1, "must be a mapping"},
	{"database: embedded\n", 1, "`tables` is required"},
	{"database: embedded\ntables: {}\n", 2, "at least one table"},
	{replacing("database: embedded\n", ""), 1, "`database` is required"},
	{replacing("source:", "sorce:"), 4, "unknown setting \"sorce\"; did you mean `source`?"},
	{replacing("source: in", "source:"), 4, "source: has no value"},
	{replacing("source: in", "source: [a, b]"), 4, "must be a single value"},
	{replacing("source: in", "source: gs://b/in"), 4, "sftp://user@host/path/ or a directory"},
	{replacing("source: in", "source: s3:///in"), 4, "must be s3://bucket/prefix/"},
	{replacing("orders:", "orderly.orders:"), 3, "schema orderly is reserved"},
	{replacing("orders:", "a.b.c:"), 3, "not a name"},
	{withTop("colour: red"), 10, "choose from database, retry, serve, notify, tables"},
	{withTop("retry: {attempts: 0}"), 10, "from 1"},
	{withTop("retry: {base: 5}"), 10, "not a duration"},
	{withTop("serve: {minio_listen: maybe}"), 10, "true or false"},
	{withTop("serve: {sqs: orders}"), 10, "the queue's URL"},
	{withColumn("a: intger"), 10, "did you mean `integer`?"},
	{withColumn("a: varchar(10)"), 10, "choose from"},
	{withColumn("a: {from: b}"), 10, "`type` is required"},
	{withColumn("a: {type: numeric(12,2)}"), 10, "quote a value that has a comma"},
	{withColumn("a: {type: text, from: b, from_path: (c)}"), 10, "not both"},
	{withColumn("_day: date"), 10, "reserved"},
	{withColumn("xmin: text"), 10, "system column"},
	{withColumn(strings.Repeat("a", 64) + ": text"), 10, "64 bytes"},
	{withColumns(998), 6, "limit is 1,000"},
	{withTable("key:"), 10, "has no value"},
	{withTable("delivery: {}"), 10, "needs `marker`, `quiet` or `listed_in`"},
	{withTable("delivery: {markr: _SUCCESS}"), 10, "did you mean `marker`?"},
	{withTable("replaces: month"), 10, "table"},
	{withShop("replaces_per: shop"), 11, "needs `replaces`"},
	{withTable("version: updated"), 10, "needs `key`"},
	{withTable("rows_per_key: many"), 10, "needs `key`"},
	{withTable("unchanged_rows: keep"), 10, "`rewrite` or `skip`"},
	{withTable("on_delete: drop"), 10, "`keep` or `remove`"},
	{withTable("timezone: Local"), 10, "IANA"},
	{withTable("max_bad_rows: -1"), 10, "a count"},
	{withTable("max_bad_rows: 0.05"), 10, "a count"},
	{withTable("max_bad_rows: 101%"), 10, "up to 100%"},
	{withTable("late_after: -3d"), 10, "not a duration"},
	{withTable("checks: [id > 0]"), 10, "must be a mapping"},
	{withTable("checks:", "  a: {sql: id > 0, severity: info}"), 11, "`error` or `warn`"},
	{withTable("drop_rows: {a: {sql: id > 0}}"), 10, "single value"},
	{withTable("read: {delimiter: 'between each two fields'}"), 10, "up to 16 characters"},
	{withTable(`read: {delimiter: '"'}`), 10, "without a double quote"},
	{withTable(`read: {skip_matching: 2}`), 10, "not a number of lines"},
	{withTable("read: {date_order: ymd}"), 10, "`dmy` or `mdy`"},
}

// badMeanings are beyond what the schema checks.
var badMeanings = []refusal{
	{withColumn("a: {type: text, sql: id, from: b}"), 10, "cannot go with `sql`"},
	{withColumn("a: {type: text, store: false}") + "    key: a\n", 11, "`store: false`"},
	{withColumn("a: {type: date, store: false}") + "    key: id\n    version: a\n", 12, "`store: false`"},
	{withColumn("a: {type: text, renamed_from: id}"), 10, "which is taken"},
	{withColumn("n: {type: integer, sql: id}") + "    read: {footer: ^T, totals: {sum: {n: (.+)}}}\n", 11, "is computed"},
	{withTable("read: {each: items}", "key: id"), 10, "needs `rows_per_key: many`"},
	{withTable("read: {each: items, format: csv}"), 10, "has no arrays"},
	{withTable("read: {footer: ^T, totals: {count: .+}}"), 10, "totals.count: needs exactly one group"},
	{withTable("read: {footer: ^T, totals: {sum: {id: (.)(.)}}}"), 10, "sum.id: needs exactly one group in parentheses, and has 2"},
	{withTable("read: {footer: ^T, totals: {sum: {ID: (.+)}}}"), 10, "did you mean `id`?"},
	{withTable("read: {footer: ^T, totals: {sum: {placed: (.+)}}}"), 10, "placed is date, and only"},
	{withTable("read: {footer: ^T, format: json, totals: {count: (.+)}}"), 10, "only CSV and xlsx"},
	{withColumn("n: {type: integer, from_path: (.+)}") + "    read: {footer: ^T, totals: {sum: {n: (.+)}}}\n", 11, "comes from the path"},
	{withTable("delivery: {group: (a)}"), 10, "needs `marker`, `quiet` or `listed_in`"},
	{withTable("delivery: {marker: a, listed_in: b}"), 10, "takes the place of"},
	{withTable("delivery: {marker: a/_SUCCESS}"), 10, "plain name"},
	{withTable("delivery: {quiet: 0s}"), 10, "longer than zero"},
	{withTable("delivery: {quiet: 1m, group: abc}"), 10, "exactly one group"},
	{withTable("replaces: days", "max_bad_rows: 1"), 10, "max_bad_rows: 0"},
	{withTable("replaces: days", "replaces_per: id"), 11, "no `from_path`"},
	{withShop("replaces: days", "key: [shop, id]"), 11, "name it in `replaces_per`"},
	{withTable("on_overwrite: accumulate"), 10, "needs `key` or `replaces: days`"},
	{withTable("on_overwrite: accumulate", "key: id", "replaces: table"), 10, "cannot go with `replaces: table`"},
	{withTable("on_overwrite: accumulate", "key: id", "on_delete: remove"), 10, "cannot go with `on_delete: remove`"},
	{withTable("on_overwrite: accumulate", "key: id", "delivery: {quiet: 1m}"), 10, "cannot go with `delivery`"},
	{withTable(extractLine, "key: id", "version: updated", "replaces: days"), 10, "cannot go with `delivery` or `replaces`"},
	{"# nothing\n", 1, "the file is empty"},
	{withTop("---\na: b"), 10, "one YAML document"},
	{withTop("\tretry: 1"), 10, "not tabs"},
	{withTop("# caf\xe9"), 10, "not valid YAML"},
	{withTable("match: **/*.csv"), 10, "needs quotes"},
	{withTable("read: *nowhere"), 10, "unknown anchor"},
	{withTop("   key: id") + "retry: {}\n", 10, "expected key"},
	{withTable("key: [id", "version: updated"), 10, "not valid YAML"},
	{withTop("serve: {token: ${T}}"), 10, "in quotes"},
	{replacing("embedded", "local"), 1, "or `embedded`"},
	{replacing("embedded", "${ORDERLY_TEST_UNSET}"), 1, "ORDERLY_TEST_UNSET is not set"},
	{replacing("embedded", "${A:=embedded}"), 1, "${NAME:-text}"},
	{replacing("day: placed", "day: Placed"), 5, "did you mean `placed`?"},
	{replacing("day: placed", "day: id"), 5, "id is bigint"},
	{withTop("serve: {listen: ':8080'}"), 10, "token is required"},
	{withTop("serve: {listen: 8080}"), 10, "host and port"},
	{withTop("  public.orders: " + secondTable + "}"), 10, "already declared on line 3"},
	{withTop("  b: " + secondTable + ", publish: in/mirror}"), 10, "inside the source of orders"},
	{withTable("publish: out") + "  b: " + secondTable + ", publish: ./out/}", 10, "same place"},
	{withColumn("id: text"), 10, "already set on line 7"},
	{withColumn(strings.Repeat("注", 22) + ": text"), 10, "66 bytes"},
	{withColumn("a: numeric(2,3)"), 10, "scale no greater"},
	{withColumn("a: {type: text, from_path: shop}"), 10, "exactly one group"},
	{withColumn("a: {type: text, from_path: (}"), 10, "missing closing )"},
	{withColumn("a: {type: text, date_format: '%Y'}"), 10, "applies only to date"},
	{withColumn("a: {type: date, date_format: DD/MM/YYYY}"), 10, "strftime"},
	{withColumn("a: {type: text, round: true}"), 10, "applies only to numeric"},
	{withColumn("a: jsonb") + "    key: a", 11, "cannot identify"},
	{withColumn("a: double") + "    key: a", 11, "cannot identify"},
	{withColumn("a: boolean") + "    key: id\n    version: a", 12, "newer from older"},
	{withTable("key:", "- id", "- nope"), 12, "not one of the columns"},
	{withTable("key: [id, id]"), 10, "twice"},
	{withTable("match: '[a'"), 10, "a glob"},
	{withTable("match: ./*.csv"), 10, "relative to the source"},
	{withTable("exclude: archive/"), 10, "add **"},
	{withTable("timezone: Mars/Olympus"), 10, "IANA"},
	{withTable("sweep: 0 0 2 * * *"), 10, "five fields"},
	{withTable("sweep: 0 0 30 2 *"), 10, "never comes"},
	{withTable("sweep: TZ=UTC"), 10, "no zone of its own"},
	{withTable("fresh_within: 0s"), 10, "longer than zero"},
	{withTop("notify: [{url: 'http://127.0.0.1/a', secret: 'not base64'}]"), 10, "openssl rand"},
	{withTop("notify:\n- {url: 'http://127.0.0.1/a'}\n- {url: 'http://127.0.0.1/a', events: loaded}"), 12, "same url as line 11"},
	{withTable("files_due: 0s"), 10, "longer than zero"},
	{withTable("files_due: daily"), 10, "a duration such as 26h, a cron expression"},
	{withTable("files_due: 0 0 30 2 *"), 10, "never comes"},
	{withTable("summaries: {orders: select 1}"), 10, "already declared on line 3"},
	{withTable("publish: in"), 10, "inside the source"},
	{withTable("key: id", "version: placed", "extract: {database: host=shop, table: live, lag: 1s}"), 12, "timestamp or timestamptz"},
	{withTable(extractLine, "match: 'extract-*'"), 10, `add "0-history-*.parquet"`},
	{withTable(extractLine, "replaces: table"), 10, "ranks below the others"},
	{withTable(extractLine, "read: {each: items}"), 10, "cannot go with `read.each`"},
	{withTable("key: id", "version: updated", extractLine, "match: '*.csv'"), 12, "match leaves out"},
	{withTable("key: id", "version: updated", extractLine, "exclude: '*.parquet'"), 12, "exclude leaves out"},
	{withTable("key: id", "version: updated", extractLine, "read: {format: csv}"), 12, "another format"},
	{withTable("read: {encoding: ebcdic}"), 10, "WHATWG"},
	{withTable("read: {encoding: iso-2022-kr}"), 10, "WHATWG"},
	{withTable(`read: {escape: '"'}`), 10, "doubled"},
	{withTable(`read: {escape: backslash}`), 10, "one ASCII sign"},
	{withTable(`read: {escape: '~', delimiter: '~|'}`), 10, "part of `delimiter`"},
	{withTable(`read: {skip_matching: '#*'}`), 10, "matches every line"},
	{withTable(`read: {member: '[a'}`), 10, "a glob"},
}

func withColumns(extra int) string {
	var text strings.Builder
	for i := range extra {
		fmt.Fprintf(&text, "      c%d: text\n", i)
	}
	return minimal + text.String()
}

func TestRefusalsNameTheLineAndTheFault(t *testing.T) {
	for _, c := range slices.Concat(badShapes, badMeanings) {
		t.Run(c.message, func(t *testing.T) {
			_, err := load(t, c.text)
			wantError(t, err, c.line, c.message)
		})
	}
}

func TestRefusalsOfNotifyQuoteNeitherURLNorSecret(t *testing.T) {
	for _, entry := range []string{
		"{url: 'ftp://example/hush'}", "{url: 'http://hush:port/'}", "{url: 'http://127.0.0.1/', secret: 'hush!'}",
		"'https://example/hush'", "{'https://example/hush': 1}", "{url: 'http://127.0.0.1/hush'}, {url: 'http://127.0.0.1/hush'}",
	} {
		if _, err := load(t, withTop("notify: ["+entry+"]")); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: %v", entry, err)
		}
	}
}
