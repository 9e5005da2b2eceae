package mirror_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

func TestDuckDBReadsEveryTypeBackExactly(t *testing.T) {
	duckdb := testrig.RequireProgram(t, "duckdb")
	s := newSite(t)
	s.configure("lake", `{id: bigint, placed: timestamptz, note: text, paid: boolean, items: integer, tax: "numeric(4,2)",
    amount: "numeric(12,2)", rate: "numeric(38,18)", huge: "numeric(50,1)", free: numeric, weight: double, due: date,
    seen: timestamp, token: uuid, extra: jsonb}`)
	s.write("in/a.jsonl", strings.ReplaceAll(`{"id": -9223372036854775808, "placed": "2026-02-28T15:00:00.000001Z", "note": "注文、ありがとう", "paid": true,
	"items": -2147483648, "tax": -99.99, "amount": -0.01, "rate": -12345678901234567890.123456789012345678,
	"huge": 1234567890123456789012345678901234567890123456789.5, "free": 12.50,
	"weight": 0.30000000000000004, "due": "1969-12-31", "seen": "1969-12-31 23:59:59.999999",
	"token": "0b9f6c1e-5d2a-4c3b-8e7f-a1b2c3d4e5f6", "extra": {"a": [1.50, null]}}
{"id": 2, "placed": "2026-03-01T14:59:59Z", "note": "", "paid": false, "rate": 0.000000000000000001}
{"id": 3, "placed": "2026-03-01T15:00:00Z"}
`, "\n\t", " "))
	s.sync()

	ask := func(sql string) []string {
		command := exec.CommandContext(t.Context(), duckdb, "-list", "-noheader", "-nullvalue", "∅", "-c", "set autoinstall_known_extensions = false; "+sql)
		command.Dir = s.dir
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return strings.Split(strings.TrimSpace(string(output)), "\n")
	}
	const lake = `read_parquet('lake/**/*.parquet', hive_partitioning = true)`
	s.equal(ask(`select * replace (make_timestamp(epoch_us(placed)) as placed) from `+lake+` order by id`),
		"-9223372036854775808|2026-02-28 15:00:00.000001|注文、ありがとう|true|-2147483648|-99.99|-0.01|-12345678901234567890.123456789012345678|"+
			"1234567890123456789012345678901234567890123456789.5|12.500000000000000000|0.30000000000000004|"+
			`1969-12-31|1969-12-31 23:59:59.999999|0b9f6c1e-5d2a-4c3b-8e7f-a1b2c3d4e5f6|{"a": [1.50, null]}|2026-03-01`,
		"2|2026-03-01 14:59:59||false|∅|∅|∅|0.000000000000000001|∅|∅|∅|∅|∅|∅|∅|2026-03-01",
		"3|2026-03-01 15:00:00|∅|∅|∅|∅|∅|∅|∅|∅|∅|∅|∅|∅|∅|2026-03-02")
	s.equal(ask(`select column_type from (describe from `+lake+`)`),
		"BIGINT", "TIMESTAMP WITH TIME ZONE", "VARCHAR", "BOOLEAN", "INTEGER", "DECIMAL(4,2)", "DECIMAL(12,2)", "DECIMAL(38,18)",
		"VARCHAR", "DECIMAL(38,18)", "DOUBLE", "DATE", "TIMESTAMP", "VARCHAR", "JSON", "DATE")
	// A filter goes by the file's statistics, which must order negative decimals rightly.
	s.equal(ask(`select items from `+lake+` where rate < 0`), "-2147483648")
	s.equal(ask(`select distinct compression from parquet_metadata('lake/**/*.parquet')`), "ZSTD")
}
