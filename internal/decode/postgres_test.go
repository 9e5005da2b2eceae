package decode_test

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/dev/testrig"
)

func randomDecimals(random *rand.Rand, wholeDigits int) (texts []string) {
	digits := func(most int) string {
		text := make([]byte, 1+random.IntN(most))
		for i := range text {
			text[i] = "0000099912345678"[random.IntN(16)]
		}
		return string(text)
	}
	for range 2000 {
		text := []string{"", "-"}[random.IntN(2)] + digits(wholeDigits)
		texts = append(texts, text, text+"."+digits(12), text+"."+digits(3)+fmt.Sprintf("e-%d", random.IntN(9)))
	}
	return texts
}

func randomTimes(random *rand.Rand) (texts []string) {
	for range 2000 {
		texts = append(texts, time.Unix(random.Int64N(9e9)-2e9, random.Int64N(1e6)*1e3).UTC().Format("2006-01-02 15:04:05.999999"))
	}
	for _, start := range []string{"2026-03-08", "2026-11-01", "2040-12-31"} { // where clocks change, and a leap year's end
		for step := range 96 {
			texts = append(texts, must(time.Parse(time.DateOnly, start)).Add(time.Duration(step)*30*time.Minute).Format(time.DateTime))
		}
	}
	return texts
}

func TestBytesAreThoseThatPostgreSQLSends(t *testing.T) {
	conn := must(pgx.Connect(t.Context(), testrig.EmptyDatabase(t)))
	defer conn.Close(t.Context())
	must(conn.Exec(t.Context(), "set timezone = 'America/New_York'"))
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		options, send string
		texts         []string
	}{
		{"type: numeric", "numeric_send(v::numeric)", randomDecimals(random, 25)},
		{`type: "numeric(14,3)", round: true`, "numeric_send(v::numeric(14,3))", randomDecimals(random, 10)},
		{"type: bigint, round: true", "int8send(v::numeric::bigint)", randomDecimals(random, 14)},
		{"type: integer", "int4send(v::integer)", []string{"-2147483648", "0", "17"}},
		{"type: double", "float8send(v::float8 + 0)", randomDecimals(random, 25)},
		{"type: date", "date_send(v::date)", append(randomTimes(random), "0001-01-01", "9999-12-31", "2000-02-29")},
		{"type: timestamp", "timestamp_send(v::timestamp)", randomTimes(random)},
		{"type: timestamptz", "timestamptz_send(v::timestamptz)", append(randomTimes(random), "2026-01-31T01:02:03.5-03:30")},
		{"type: boolean", "boolsend(v::boolean)", []string{"yes", "F"}},
		{"type: uuid", "uuid_send(v::uuid)", []string{"123e4567-e89b-12d3-a456-426614174000"}},
		{"type: jsonb", "jsonb_send(v::jsonb)", []string{`{"a": [1.50, "é"]}`}},
	} {
		want := must(pgx.CollectRows(must(conn.Query(t.Context(), "select "+c.send+" from unnest($1::text[]) v", c.texts)), pgx.RowTo[[]byte]))
		var content strings.Builder
		records := [][]string{{"day", "v"}}
		for _, text := range c.texts {
			records = append(records, []string{"2026-01-31", text})
		}
		must(0, csv.NewWriter(&content).WriteAll(records))
		settings := table(t, `day: day, timezone: America/New_York, read: {decimal: "."}, columns: {day: date, v: {`+c.options+`}}`)
		i := 0
		must(decode.Read(t.Context(), settings, file("a.csv", content.String()), func(row *decode.Row) error {
			if string(row.Field(1)) != string(want[i]) {
				t.Fatalf("%s into %s: got %x %v, want %x", c.texts[i], c.options, row.Field(1), row.Faults, want[i])
			}
			i++
			return nil
		}))
		equal(t, i, len(want))
	}
}
