package infer

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
)

// countsRecords matches a line in which a number may be that of the records, and not a sum that happens to equal it.
var countsRecords = regexp.MustCompile(`(?i)record|\brows?\b|\blines?\b|count|\borders?\b|transaction|trailer|^(T|TRL?|EOF|END)\b|anzahl|registros|[笔条件]`)

// countPattern returns the `count` of `totals` for the first of a file's closing lines that states so many records, or "".
func countPattern(closing []*record.Record, records int) string {
	for _, rec := range closing {
		if !rec.Ragged && !countsRecords.MatchString(strings.Join(filled(rec), " ")) {
			continue
		}
		if pattern := patternUpToCount(rec, records); pattern != "" {
			return pattern
		}
	}
	return ""
}

// patternUpToCount describes a line, field by field, as far as the number that equals records.
// That number is the pattern's group. It returns "" if the line has no such number.
func patternUpToCount(rec *record.Record, records int) string {
	texts := filled(rec)
	delimiter := delimiterPattern(rec)
	gap := `[" ` + delimiter + `]`
	nextField := `(?: *` + delimiter + `(?:"")?)+ *`
	pattern := `^[ ` + delimiter + `]*`
	for i, text := range texts {
		start, end, found := findNumber(text, records)
		switch {
		case found:
			pattern += `"?` + withAnyNumbers(text[:start]) + `(\d+)`
			if i == 0 && start == 0 { // nothing so far tells this line from others, so add the next word
				pattern += gap + "*" + regexp.QuoteMeta(letters.FindString(strings.Join(texts, "")[end:]))
			}
			return pattern
		case digits.MatchString(text): // a date or a sum
			pattern += `(?:[^"` + delimiter + `]+|"[^"]*")` + nextField
		default:
			pattern += `"?` + regexp.QuoteMeta(text) + `"?` + nextField
		}
	}
	return ""
}

// findNumber returns where a text has a number by itself, and not as a part of a date or an amount.
func findNumber(text string, number int) (start, end int, found bool) {
	for _, at := range digits.FindAllStringIndex(text, -1) {
		start, end = at[0], at[1]
		stated, _ := strconv.Atoi(text[start:end]) // one that is too long is not the count
		isOfLargerValue := endsInNumber.MatchString(text[:start]) || startsInNumber.MatchString(text[end:])
		if stated == number && !isOfLargerValue {
			return start, end, true
		}
	}
	return 0, 0, false
}

var (
	endsInNumber   = regexp.MustCompile(`\d[-./:,]$`)
	startsInNumber = regexp.MustCompile(`^[-./:,]\d`)
)

// settleCount writes `totals` if most of the files that have a footer count their records there, so that one that is cut short does not load.
func (p *plan) settleCount(samples []*sample) {
	counted := map[string]int{}
	closed := 0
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
