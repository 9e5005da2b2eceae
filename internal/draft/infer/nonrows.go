package infer

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

const (
	maxPending      = 10_000 // lines of a file that may wait to be judged
	maxDescriptions = 3      // rows under a header that may describe the columns
)

var (
	totalWord = regexp.MustCompile(`(?i)^((grand |sub-? ?)?totals?|sum|trailer|(gesamt|zwischen)?summe|gesamt|totaal|totale|合計|総計|小計|合计|总计|小计|합계|итого) ?[:：]?$`)
	// remark matches the start of a report's own words: a count, a stamp, a rule or a comment.
	remark = regexp.MustCompile(`(?i)^(\(?\d+ (records?|rows?|lines?|orders?|transactions?|results?)(\(s\))?($|\)| (downloaded|exported|selected|affected|found|returned|in total))` +
		`|(total|number of|count of) (records|rows|lines|orders|transactions|count|amount)\b|(record|row) count\b|end of (report|file|data|statement|export)\b|eof$` +
		`|(report )?(generated|exported|downloaded|printed)( (on|at|by)\b| ?:)|copyright\b|©|共 ?\d+ ?[笔条件]|导出时间|[-=*_]{4}|#+ |#[-=\p{Han}]|// )`)
	unitOfMeasure = regexp.MustCompile(`^(\(\D*\)|\[\D*\])$`)
	digits        = regexp.MustCompile(`\d+`)
)

// nonRows is the lines below a header that are no orders. Read as rows, they
// would make every column look like text.
type nonRows struct {
	pending   []*record.Record
	afterRows int  // held[afterRows:] have had no row after them
	isDated   bool // some row has a date

	skipped  []nonRow
	closing  []nonRow // the first of those at the end of the file, or of each of its parts
	doubtful *nonRow  // the same, if it may yet be an order
	// countPattern finds the number of records in those lines, if they state it.
	countPattern string
}

// nonRow is such a line, and a regular expression for its like.
type nonRow struct{ text, pattern string }

// setAside keeps a line that may be no row for when the rows are known, and reports whether it did.
func (s *sample) setAside(rec *record.Record, isDated bool) bool {
	if isDated && !rec.Ragged && s.dateAt == 0 || len(s.pending) == maxPending {
		return false
	}
	first := slices.IndexFunc(rec.Cells, func(c value.Cell) bool { return !c.IsBlank() })
	switch {
	case first < 0:
		return false
	case isDated && !rec.Ragged && (first > 0 || len(rec.Cells[0].Bytes) > len("Zwischensumme :") || !totalWord.Match(rec.Cells[0].Bytes)):
		return false
	case isDated && rec.Ragged && !isRemark(rec) && (s.afterRows == len(s.pending) || !isSparse(rec)):
		return false
	case s.rows == 0 && len(s.pending) < maxDescriptions && isAllWords(rec):
	case !isDated && !isRemark(rec) && (s.continues(rec) || !isSparse(rec) && !rec.Ragged):
		return false
	}
	kept := &record.Record{Line: rec.Line, Header: rec.Header, Ragged: rec.Ragged, Width: rec.Width, Cells: record.CloneCells(rec.Cells)}
	s.pending = append(s.pending, kept)
	return true
}

// judgePending sorts the held lines into rows, lines to skip and the file's closing lines.
func (s *sample) judgePending(atEnd bool) {
	pending, afterRows := s.pending, s.afterRows
	s.pending, s.afterRows = nil, 0
	var rows []*record.Record
	for i, rec := range pending {
		closes := atEnd && i >= afterRows && s.rows > 0
		isCertain := s.isDated && s.isNoRow(rec) || rec.Ragged && isRemark(rec)
		line := describe(rec)
		if closes {
			records := s.rows + s.short + len(rows)
			s.countPattern = countPattern(pending[i:], records)
			isCertain = isCertain || s.countPattern != "" && rec.Ragged && isSparse(rec) && records > 1
		}
		if closes && isCertain {
			s.closing = append(s.closing, line)
			break
		} else if closes && (isRemark(rec) || rec.Ragged && isSparse(rec) || s.isDated && rec.Cells[0].IsBlank() && i == len(pending)-1) {
			s.doubtful = &line
			break
		}
		switch {
		case s.describesColumns(rec):
			s.skipped = append(s.skipped, nonRow{line.text, patternOfWords(rec)})
		case isCertain && !strings.ContainsAny(line.text, "\r\n"):
			s.skipped = append(s.skipped, line)
		case !rec.Ragged:
			rows = append(rows, rec)
		case len(rec.Cells) < rec.Width && !closes:
			s.short++
		}
	}
	for _, rec := range rows {
		s.addRow(rec)
	}
}

// isNoRow reports whether a line has no date, and either says what it is or,
// like an opening balance, fills only fields that every order leaves blank.
func (s *sample) isNoRow(rec *record.Record) bool {
	if !rec.Ragged && s.hasDate(rec.Cells) {
		return false
	}
	if isRemark(rec) && (rec.Ragged || isSparse(rec) || totalWord.MatchString(filled(rec)[0]) || unitOfMeasure.MatchString(filled(rec)[0])) {
		return true
	}
	// An order's items may be on lines of their own, and fill such fields too, so only a balance counts.
	hasBalance := false
	for i := range rec.Cells {
		if !rec.Cells[i].IsBlank() {
			if rec.Ragged || s.current[i].values > 0 {
				return false
			}
			hasBalance = hasBalance || s.current[i].meaning.isBalance
		}
	}
	return hasBalance
}

// isAllWords reports whether a line has the header's fields, and no value but wording.
func isAllWords(rec *record.Record) bool {
	isFigure := func(c value.Cell) bool {
		return !c.IsBlank() && (!c.IsText() || !letters.Match(c.Bytes) || value.IsDate(c.Bytes))
	}
	return !rec.Ragged && !slices.ContainsFunc(rec.Cells, isFigure)
}

// describesColumns reports whether a line just under the header has wording where all the rows have dates.
func (s *sample) describesColumns(rec *record.Record) bool {
	spansLines := rec.Header.Delimiter != "" && strings.ContainsAny(strings.Join(filled(rec), ""), "\r\n")
	if rec.Line > rec.Header.Line+maxDescriptions || spansLines || !isAllWords(rec) || isSparse(rec) {
		return false
	}
	dates, numbers := 0, 0
	for i := range rec.Cells {
		text := bytes.TrimSpace(rec.Cells[i].Bytes)
		isWording := len(text) > 0 && !isPlaceholder(text)
		if isWording && s.current[i].number.allFit() && value.CurrencyIn(text) != "" && digits.Match(text) {
			return false // an order's amount
		}
		count(&dates, isWording && s.current[i].date.allFit())
		count(&numbers, isWording && s.current[i].number.allFit())
	}
	return dates > 0 && dates+numbers > 1
}

func filled(rec *record.Record) (texts []string) {
	for i := range rec.Cells {
		if !rec.Cells[i].IsBlank() {
			texts = append(texts, strings.TrimSpace(rec.Cells[i].String()))
		}
	}
	return texts
}

func isSparse(rec *record.Record) bool { return 2*len(filled(rec)) <= len(rec.Header.Names) }

func isRemark(rec *record.Record) bool {
	texts := filled(rec)
	return totalWord.MatchString(texts[0]) || remark.MatchString(strings.Join(texts[:min(len(texts), 2)], " ")) ||
		!slices.ContainsFunc(texts, func(text string) bool { return !unitOfMeasure.MatchString(text) })
}

// describe words a pattern narrowly, since it will be tried on files that init has not seen.
func describe(rec *record.Record) nonRow {
	text := strings.Join(filled(rec), cmp.Or(rec.Header.Delimiter, ","))
	if !isRemark(rec) && !rec.Ragged {
		return nonRow{text, shapeOf(rec, delimiterPattern(rec))}
	}
	return nonRow{text, patternOfWords(rec)}
}

// patternOfWords describes a line by what it starts with.
func patternOfWords(rec *record.Record) string {
	texts, delimiter := filled(rec), delimiterPattern(rec)
	gap := `[" ` + delimiter + `]`
	words := []string{texts[0]}
	if value.AllDigits([]byte(texts[0])) && len(texts) > 1 {
		words = texts[:2]
	}
	last, end := len(words)-1, `[" ]*(`+delimiter+`|$)`
	if stem := stemOf(words[last]); stem != words[last] {
		words[last], end = stem, ""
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
