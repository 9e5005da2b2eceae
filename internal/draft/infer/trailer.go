package infer

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
)

// countsRecords marks a line in which a number may be that of the records, and not a sum that happens to equal it.
var countsRecords = regexp.MustCompile(`(?i)record|\brows?\b|\blines?\b|count|\borders?\b|transaction|trailer|^(T|TRL?|EOF|END)\b|anzahl|registros|[笔条件]`)

// countPattern returns the `count` of `totals` for the first of a file's closing lines that states so many records, or "".
func countPattern(closing []*record.Record, records int) string {
	for _, rec := range closing {
		texts := filled(rec)
		if !countsRecords.MatchString(strings.Join(texts, " ")) && !rec.Ragged {
			continue
		}
		delimiter := delimiterPattern(rec)
		gap := `[" ` + delimiter + `]`
		nextField := `(?: *` + delimiter + `(?:"")?)+ *`
		pattern := `^[ ` + delimiter + `]*`
		for i, text := range texts {
			for _, at := range digits.FindAllStringIndex(text, -1) {
				before, after := text[:at[0]], text[at[1]:]
				stated, _ := strconv.Atoi(text[at[0]:at[1]]) // one that is too long is not the count
				isOfLargerValue := endsInNumber.MatchString(before) || startsInNumber.MatchString(after)
				if stated != records || isOfLargerValue {
					continue
				}
				pattern += `"?` + withAnyNumbers(before) + `(\d+)`
				if i == 0 && before == "" { // nothing so far tells this line from others
					pattern += gap + "*" + regexp.QuoteMeta(letters.FindString(strings.Join(texts, "")[at[1]:]))
				}
				return pattern
			}
			if digits.MatchString(text) { // a date or a sum
				pattern += `(?:[^"` + delimiter + `]+|"[^"]*")` + nextField
			} else {
				pattern += `"?` + regexp.QuoteMeta(text) + `"?` + nextField
			}
		}
	}
	return ""
}

var (
	endsInNumber   = regexp.MustCompile(`\d[-./:,]$`)
	startsInNumber = regexp.MustCompile(`^[-./:,]\d`)
)

func withAnyNumbers(text string) string {
	return digits.ReplaceAllLiteralString(regexp.QuoteMeta(text), `\d+`)
}

// delimiterPattern spells a record's delimiter for a regular expression, within brackets or not.
func delimiterPattern(rec *record.Record) string {
	return strings.NewReplacer("\t", `\t`, "-", `\-`).Replace(regexp.QuoteMeta(cmp.Or(rec.Header.Delimiter, ",")))
}

// settleCount writes `totals` if most of the files that have a footer count their records there, so that one that is cut short does not load.
func (p *plan) settleCount(samples []*sample) {
	counted, closed := map[string]int{}, 0
	for _, s := range samples {
		counted[s.countPattern]++
		count(&closed, len(s.closing) > 0)
	}
	s := firstThat(samples, func(s *sample) bool { return s.countPattern != "" && most(counted[s.countPattern], closed) })
	if s == nil {
		return
	}
	if pattern := anyOf([]string{s.countPattern}); pattern != nil {
		p.table.Read.Totals = &config.Totals{Count: pattern}
		p.doubt("%s ends by counting its records, so a file that has others will be rejected; check `totals`", s.file.Path)
	}
}
