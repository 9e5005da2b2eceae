package infer

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// These functions write the regular expressions for `skip_matching` and `footer`, from one line that is no row.

// describe returns a line's text, and a pattern for its like. That is narrow, since it will be tried on files that init has not seen.
func describe(rec *record.Record) nonRow {
	text := strings.Join(filled(rec), cmp.Or(rec.Header.Delimiter, ","))
	if !isRemark(rec) && !rec.Ragged {
		return nonRow{text, shapeOf(rec, delimiterPattern(rec))}
	}
	return nonRow{text, patternOfWords(rec)}
}

// patternOfWords describes a line by what it starts with.
func patternOfWords(rec *record.Record) string {
	texts := filled(rec)
	delimiter := delimiterPattern(rec)
	gap := `[" ` + delimiter + `]`
	words := []string{texts[0]}
	if value.AllDigits([]byte(texts[0])) && len(texts) > 1 {
		words = texts[:2]
	}
	last := len(words) - 1
	end := `[" ]*(` + delimiter + `|$)`
	if stem := stemOf(words[last]); stem != words[last] {
		words[last] = stem
		end = ""
	}
	for i, word := range words {
		words[i] = strings.ReplaceAll(withAnyNumbers(word), `"`, `""?`)
	}
	return "^" + gap + "*" + strings.Join(words, gap+"+") + end
}

// shapeOf describes a line by its longest run of blank fields before a value.
func shapeOf(rec *record.Record, delimiter string) string {
	start, length, run := 0, 0, 0
	for i := range rec.Cells {
		if rec.Cells[i].IsBlank() {
			run++
			continue
		}
		if run > length {
			start, length = i-run, run
		}
		run = 0
	}
	before := ""
	if start > 0 {
		before = fmt.Sprintf(`([^%s]*%[1]s){%d}`, delimiter, start)
	}
	return fmt.Sprintf(`^%s([" ]*%s){%d}[" ]*[^" %[2]s]`, before, delimiter, length)
}

// stemOf cuts off what varies from file to file, such as a date or a seller's name.
func stemOf(text string) string {
	if found := remark.FindString(text); found != "" && !strings.ContainsFunc(found, unicode.IsDigit) {
		return found
	}
	if i := strings.IndexAny(text, ":：\r\n"); i > 0 {
		return text[:i]
	}
	return text
}

func withAnyNumbers(text string) string {
	return digits.ReplaceAllLiteralString(regexp.QuoteMeta(text), `\d+`)
}

// delimiterPattern spells a record's delimiter for a regular expression, within brackets or not.
func delimiterPattern(rec *record.Record) string {
	return strings.NewReplacer("\t", `\t`, "-", `\-`).Replace(regexp.QuoteMeta(cmp.Or(rec.Header.Delimiter, ",")))
}
