package decode_test

import (
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/decode"
)

const bad = "∅ !v"

// wantValues reads each text alone into a column v with these options.
func wantValues(t *testing.T, options, settings string, cases map[string]string) {
	t.Helper()
	settingsOfV := table(t, `day: day, columns: {day: date, v: {`+options+`}}`+settings)
	for text, want := range cases {
		rows, _, err := read(t, settingsOfV, file("a.csv", "day;v\n2026-01-31;\""+strings.ReplaceAll(text, `"`, `""`)+`"`))
		if err != nil || rows[0] != "2:2026-01-31|"+want {
			t.Errorf("%q into %s: got %q, %v; want %s", text, options, rows, err, want)
		}
	}
}

func TestNumberSpellings(t *testing.T) {
	wantValues(t, `type: "numeric(12,2)"`, "", map[string]string{
		"1.234,50 €": "1234.50", "-£0.03": "-0.03", "£-0.03": "-0.03", "($1,234.5)": "-1234.50", "12.50-": "-12.50", "−7": "-7.00",
		"1 234,5": "1234.50", "1\u202f234": "1234.00", "CHF 1'234.50": "1234.50", "R$ 9,90": "9.90", "12,34,567.00": "1234567.00",
		"1.234.567": "1234567.00", "￥１２００": "1200.00", "Rs.50": "50.00", "$.5": "0.50", "+5.": "5.00", "1.5e2": "150.00",
		"1.2500": "1.25", "-0.00": "0", " 7 ": "7.00", " ": "∅", "9999999999.99": "9999999999.99",
		"1.005": bad, "0.001": bad, "10000000000": bad, "NaN": bad, "Infinity": bad, "-": bad, ".": bad, "--1": bad, "(1": bad, "5%": bad, "50¢": bad,
		"1,23.4": bad, "1.2.3": bad, "12 34": bad, "1,2345.6": bad, "12 kg": bad, "ABC 12": bad, "TOP-100": bad, "1e": bad, "1e999999999": bad, "0x10": bad,
	})
	wantValues(t, `type: "numeric(4,2)", round: true`, `, read: {decimal: "."}`, map[string]string{
		"1.005": "1.01", "-1.005": "-1.01", "1.0049": "1.00", "9.995": "10.00", "0.005": "0.01", "-0.0004": "0", "99.995": bad,
	})
	wantValues(t, "type: bigint", "", map[string]string{
		"17850.0": "17850", "1,234,567": "1234567", "007": "7", "-9223372036854775808": "-9223372036854775808", "9223372036854775807": "9223372036854775807",
		"9223372036854775808": bad, "1.5": bad, "1.23457E+11": bad, "1234567890123456.0": "1234567890123456", "9007199254740992.0": bad,
	})
	wantValues(t, "type: integer, round: true", "", map[string]string{"2.5": "3", "-2147483648": "-2147483648", "2147483648": bad})
	wantValues(t, "type: double", "", map[string]string{"1,5": "1.5", "-0": "0", "1e308": "1e+308", "1e309": bad, "1e-999": bad, "inf": bad})
}

func TestDateSpellings(t *testing.T) {
	cases := map[string]string{}
	for _, text := range []string{
		"2026-01-25", "2026/1/25", "2026.01.25", "2026年1月25日", "2026년 1월 25일", "20260125", "25.1.2026", "1/25/2026", "01-25-26", "25 Jan 2026", "25-JAN-26",
		"Jan-25-26", "January 25th, 2026", "Sun, 25 Jan 2026 23:00:00", "25. Januar 2026", "25 janv. 2026", "25 de enero de 2026", "25 de enero del 2026", "25JAN2026", "2026-Jan-25",
	} {
		cases[text] = "2026-01-25"
	}
	for _, text := range []string{"2026-02-29", "2026-13-01", "0000-00-00", "13/13/2026", "2026-01/25", "2026-01", "Jan 2026", "46047", "25 jui 2026", "2026-01-25x", "1/25/202"} {
		cases[text] = bad
	}
	wantValues(t, "type: date", "", cases)
}

func TestTimeSpellings(t *testing.T) {
	wantValues(t, "type: timestamptz", ", timezone: America/Chicago", map[string]string{
		"2026-01-25T10:00:00Z":              "2026-01-25 10:00:00",
		"2026-01-25 10:00:00 -0500":         "2026-01-25 15:00:00",
		"2026-01-25T10:00:00.1234567+05:30": "2026-01-25 04:30:00.123456",
		"2026-01-25 10:00:00+09":            "2026-01-25 01:00:00",
		"2026-01-25 10:00":                  "2026-01-25 16:00:00",
		"1/25/2026 12:05 AM":                "2026-01-25 06:05:00",
		"Jan 25, 2026 12:05:01\u202fPM PST": "2026-01-25 20:05:01",
		"2026/01/25 9:00:00 CST":            "2026-01-25 15:00:00",
		"2026-01-25 09:00:00 GMT+9":         "2026-01-25",
		"2026年1月25日 9時5分":                   "2026-01-25 15:05:00",
		"9 de septiembre de 2025 13:39 hs.": "2025-09-09 18:39:00",
		"9 de setembro de 2025 às 13:39h":   "2025-09-09 18:39:00",
		"25. Januar 2026 um 10:00 Uhr":      "2026-01-25 16:00:00",
		"25/01/2026 1:05 p. m.":             "2026-01-25 19:05:00",
		"2026-11-01 01:30":                  "2026-11-01 07:30:00", // the later of the two
		"2026-03-08 02:30":                  "2026-03-08 08:30:00", // which the clocks skipped
		"20260125T100000Z":                  "2026-01-25 10:00:00",
		"2026-01-25 09:00:00 IST":           bad,
		"2026-01-25 24:00:00":               bad,
		"2026-01-25 13:00 PM":               bad,
		"2026-01-25T10:00:00+25:00":         bad,
	})
	wantValues(t, "type: timestamp", ", timezone: Asia/Tokyo", map[string]string{"2026-01-25 10:00:00": "2026-01-25 10:00:00", "2026-01-25T10:00:00Z": "2026-01-25 19:00:00"})
}

func TestDateFormat(t *testing.T) {
	wantValues(t, `type: timestamp, date_format: "%y/%m/%d %I.%M%p"`, "", map[string]string{"26/3/04 1.30PM": "2026-03-04 13:30:00", "26/02/30 1.30PM": bad, "2026-03-04": bad})
	wantValues(t, `type: timestamptz, date_format: "%a %b %e %T %z %Y"`, "", map[string]string{"Sun Jan  4 10:00:00 +0100 2026": "2026-01-04 09:00:00"})
	wantValues(t, `type: timestamptz, date_format: "%s"`, "", map[string]string{"1769335200": "2026-01-25 10:00:00", "1769335200000": bad})
	wantValues(t, `type: timestamptz, date_format: "%Q"`, "", map[string]string{"1769335200250": "2026-01-25 10:00:00.25"})
	wantValues(t, `type: date, date_format: "%Y-%j"`, "", map[string]string{"2026-032": "2026-02-01", "2026-366": bad})
}

func TestSerialNumbersAreDatesOnlyByTheirFormat(t *testing.T) {
	wantValues(t, "type: timestamp, date_format: serial", "", map[string]string{
		"46082": "2026-03-01", "46082.5": "2026-03-01 12:00:00", "46082,75": "2026-03-01 18:00:00", "59": "1900-02-28", "61": "1900-03-01",
		"0.5": bad, "-1": bad, "1e4": bad, "9999999": bad, "2026-03-01": bad,
	})
	wantValues(t, "type: date, date_format: serial1904", "", map[string]string{"44620": "2026-03-01"})
	wantFault(t, idAndDay, file("a.csv", "id,day\n1,46082.25\n"), "serial number", "`date_format: serial`")
}

func TestYearOfTwoDigitsIsLastOnlyIfSomethingSaysSo(t *testing.T) {
	days := func(dates ...string) decode.File { return file("a.csv", "day\n"+strings.Join(dates, "\n")) }
	const settings = "day: day, columns: {day: date}"
	for _, f := range []decode.File{
		days("26/03/01"), days("26/03/01", "26/03/02"), days("26-03-15 10:00", "26-04-15 10:00"), days("26.3.15"),
		days("30/12/25", "31/12/25", "02/01/26"), days("25/12/31", "26/01/01"), days("26/03/01", "2026-03-02"),
	} {
		wantRejection(t, settings, f, "line 2", "year first or last", "`date_order: dmy`", "`date_format`")
	}
	wantRows(t, settings, days("01/03/26", "01/03/26", "14/03/26"), "2:2026-03-01", "3:2026-03-01", "4:2026-03-14")
	wantRows(t, settings, days("03/01/26", "03/13/26"), "2:2026-03-01", "3:2026-03-13")
	wantRows(t, settings, days("26/03/01", "27/03/2001"), "2:2001-03-26", "3:2001-03-27")
	wantRows(t, settings, days("26/03/99"), "2:1999-03-26")
	wantRejection(t, settings, days("01/03/26", "02/03/26"), "the day or the month first")
	wantRows(t, settings+", read: {date_order: dmy}", days("26/03/01"), "2:2001-03-26")
	wantRows(t, `day: day, columns: {day: {type: date, date_format: "%y/%m/%d"}}`, days("26/03/01"), "2:2026-03-01")
	wantFault(t, settings, days("99/03/01"), "starts with its year", "`date_format`")
}

func TestLongWholeNumberIsExactOrABadRow(t *testing.T) {
	inSheet := func(number string) decode.File {
		return file("a.xlsx", handmade(map[string]string{"rows": `<row><c><v>` + number + `</v></c><c s="1"><v>46053</v></c></row>`}, 0))
	}
	inJSON := func(number string) decode.File {
		return file("a.jsonl", "\n"+`{"day": "2026-01-31", "id": `+number+"}")
	}
	type floatOrder struct {
		ID  float64 `parquet:"id"`
		Day int32   `parquet:"day,date"`
	}
	asFloat := func(number float64) decode.File {
		return file("a.parquet", writeParquet([]floatOrder{{ID: 1, Day: 20484}, {ID: number, Day: 20484}}))
	}
	const lost = "∅ !id"
	for _, c := range []struct {
		file decode.File
		want string
	}{
		{inSheet("731234567890123451"), "731234567890123451"},
		{inSheet("-731234567890123451"), "-731234567890123451"},
		{inSheet("7.312345678901234E+15"), "7312345678901234"},
		{inSheet("7.3123456789012301E+17"), lost},
		{inJSON("731234567890123451"), "731234567890123451"},
		{asFloat(7312345678901234), "7312345678901234"},
		{asFloat(1<<53 - 1), "9007199254740991"},
		{asFloat(1 << 53), lost},
		{asFloat(-731234567890123451), lost},
	} {
		for _, column := range []string{"{id: numeric, day: date}", `{id: "numeric(20,0)", day: date}`, "{id: bigint, day: date}", "{id: text, day: date}, key: id"} {
			rows, _, err := read(t, table(t, "day: day, columns: "+column), c.file)
			equal(t, err, nil)
			equal(t, strings.Replace(rows[len(rows)-1], "|2026-01-31", "", 1), "2:"+c.want)
		}
	}
	wantFault(t, "day: day, columns: {id: numeric, day: date}", inJSON("7.312345678901235e+17"), "lost its last digits")
	wantValues(t, "type: numeric", "", map[string]string{"7.31235E+17": bad, "1.23457E+11": "123457000000"})
}

func TestKeyThatASpreadsheetHasSpoiltIsABadRow(t *testing.T) {
	wantValues(t, "type: text", ", key: v", map[string]string{
		"7.31235E+17": bad, "7,31235E+17": bad, "1e+11": bad, "#N/A": bad, "#WERT!": bad,
		"#1001": "#1001", "#NAVY": "#NAVY", "12E+345": "12E+345", "7E17": "7E17",
	})
	wantValues(t, "type: numeric", ", key: v", map[string]string{"1.23457E+11": bad})
	wantValues(t, "type: text", "", map[string]string{"7.31235E+17": "7.31235E+17"})
	const computed = `day: day, key: k, columns: {day: date, id: text, k: {type: text, sql: "'eu-' || id"}}`
	wantFault(t, computed, file("a.csv", "id,day\n7.31235E+17,2026-01-31\n"), "lost its last digits")
}

func TestFloatsLoadWithoutTheirNoise(t *testing.T) {
	for number, want := range map[string]string{
		"10.5": "10.5", "-0.07": "-0.07", "100": "100", "0": "0", "0.30000000000000004": "0.3", "1.005": "1.005", "9999999999999.99": "9999999999999.99",
	} {
		f := file("a.xlsx", handmade(map[string]string{"rows": `<row><c><v>` + number + `</v></c><c s="1"><v>46053</v></c></row>`}, 0))
		wantRows(t, "day: day, columns: {id: numeric, day: date}", f, "2:"+want+"|2026-01-31")
	}
}

func TestNullsOfAColumnLeaveTheOthersAlone(t *testing.T) {
	const settings = `day: day, read: {nulls: "-"}, columns: {day: date, fee: {type: numeric, nulls: [NA]}, country: text}`
	wantRows(t, settings, file("a.csv", "day,fee,country\n2026-01-31,NA,NA\n2026-01-31,-,-\n"), "2:2026-01-31|∅|NA", "3:2026-01-31|∅|∅")
}

func TestTrueCauseIsNamed(t *testing.T) {
	nuls := strings.Repeat("\x00", 40)
	for _, settings := range []string{idAndDay, idAndDay + ", read: {short_rows: true}"} {
		wantFault(t, settings, file("a.csv", march1+nuls), "run of NUL bytes")
		wantFault(t, settings, file("a.csv", march1+"2,2026-03-02"+nuls), "run of NUL bytes")
		wantFault(t, settings, file("a.csv", "```csv\n"+march1+"```\n"), "code fence")
	}
	for _, content := range []string{nuls, nuls + march1, march1 + strings.Repeat(nuls, 500_000), `{"day": "2026-03-01"}` + "\n" + nuls} {
		wantRejection(t, idAndDay, file("a", content), "run of NUL bytes")
	}

	for wrapped, settings := range map[string]string{
		`{"$date": "2026-03-01T10:00:00Z"}`:           `from: "day.$date"`,
		`{"$date": {"$numberLong": "1772359200000"}}`: `from: "day.$date.$numberLong", date_format: "%Q"`,
	} {
		f := file("a.jsonl", `{"day": `+wrapped+"}")
		wantFault(t, "day: day, columns: {day: date}", f, append(strings.Split(settings, ", "), "MongoDB")...)
		wantRows(t, "day: day, columns: {day: {type: date, "+settings+"}}", f, "1:2026-03-01")
	}
}

func TestOtherTypes(t *testing.T) {
	const id = "123e4567-e89b-12d3-a456-426614174000"
	wantValues(t, "type: boolean", "", map[string]string{"TRUE": "true", "yes": "true", "0": "false", "N": "false", "2": bad})
	wantValues(t, "type: uuid", "", map[string]string{"{" + strings.ToUpper(id) + "}": id, strings.ReplaceAll(id, "-", ""): id, "x" + id + "x": bad, id[1:]: bad})
	wantValues(t, "type: jsonb", "", map[string]string{`{"a": "\\u0000"}`: `{"a": "\\u0000"}`, "{a}": bad, `"\udc00"`: bad, strings.Repeat("[", 101) + strings.Repeat("]", 101): bad})
	wantValues(t, "type: text", "", map[string]string{" 007 ": " 007 ", " ": " ", "NULL": "NULL", "a\x00": bad})
}

func TestEqualNumericKeysHaveEqualBytes(t *testing.T) {
	wantValues(t, "type: numeric", ", key: [v]", map[string]string{"10.50": "10.5", "1.05e1": "10.5", "-0.00": "0", "10000.0": "10000"})
	wantValues(t, "type: numeric", "", map[string]string{"10.50": "10.50"})
}
