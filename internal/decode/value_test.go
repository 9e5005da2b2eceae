package decode_test

import (
	"strings"
	"testing"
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
		"9223372036854775808": bad, "1.5": bad, "1.23457E+11": bad, "1234567890123456.0": bad,
	})
	wantValues(t, "type: integer, round: true", "", map[string]string{"2.5": "3", "-2147483648": "-2147483648", "2147483648": bad})
	wantValues(t, "type: double", "", map[string]string{"1,5": "1.5", "-0": "0", "1e308": "1e+308", "1e309": bad, "1e-999": bad, "inf": bad})
}

func TestDateSpellings(t *testing.T) {
	cases := map[string]string{}
	for _, text := range []string{
		"2026-01-25", "2026/1/25", "2026.01.25", "2026年1月25日", "2026년 1월 25일", "20260125", "25.1.2026", "1/25/2026", "25-01-26", "25 Jan 2026", "25-JAN-26",
		"Jan-25-26", "January 25th, 2026", "Sun, 25 Jan 2026 23:00:00", "25. Januar 2026", "25 janv. 2026", "25 de enero de 2026", "25JAN2026", "2026-Jan-25",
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
