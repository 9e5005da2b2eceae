package infer

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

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
	pending   []*record.Record // lines that are judged once the rows are known
	afterRows int              // pending[afterRows:] have had no row after them
	isDated   bool             // some row has a date

	skipped  []nonRow
	closing  []nonRow // the first of those at the end of the file, or of each of its parts
	doubtful *nonRow  // a closing line that may yet be an order
	// countPattern finds the number of records in those lines, if they state it.
	countPattern string
}

// nonRow is such a line, and a regular expression for its like.
type nonRow struct{ text, pattern string }

// setAside adds a line to the pending ones if it may be no row, and reports whether it did.
func (s *sample) setAside(rec *record.Record, isDated bool) bool {
	if len(s.pending) == maxPending || !s.mayBeNoRow(rec, isDated) {
		return false
	}
	kept := &record.Record{Line: rec.Line, Header: rec.Header, Ragged: rec.Ragged, Width: rec.Width, Cells: record.CloneCells(rec.Cells)}
	s.pending = append(s.pending, kept)
	return true
}

// mayBeNoRow is asked of every line, so it rules out an ordinary row first and cheaply.
func (s *sample) mayBeNoRow(rec *record.Record, isDated bool) bool {
	if isDated && !rec.Ragged {
		return s.dateAt != 0 && isTotalWord(&rec.Cells[0])
	}
	if !slices.ContainsFunc(rec.Cells, func(c value.Cell) bool { return !c.IsBlank() }) {
		return false
	}
	if isDated {
		followsPending := s.afterRows != len(s.pending)
		return isRemark(rec) || followsPending && isSparse(rec)
	}
	isUnderHeader := s.rows == 0 && len(s.pending) < maxDescriptions
	if isUnderHeader && isAllWords(rec) || isRemark(rec) {
		return true
	}
	return !s.continues(rec) && (isSparse(rec) || rec.Ragged)
}

func isTotalWord(cell *value.Cell) bool {
	const longest = len("Zwischensumme :")
	return !cell.IsBlank() && len(cell.Bytes) <= longest && totalWord.Match(cell.Bytes)
}

// judgePending sorts the pending lines into rows, lines to skip and the file's closing lines.
// atEnd says whether the file, sheet or member was read to its end.
func (s *sample) judgePending(atEnd bool) {
	pending, afterRows := s.pending, s.afterRows
	s.pending, s.afterRows = nil, 0
	var rows []*record.Record
	for i, rec := range pending {
		isAfterLastRow := atEnd && i >= afterRows && s.rows > 0
		isCertain := s.isDated && s.isNoRow(rec) || rec.Ragged && isRemark(rec)
		if isAfterLastRow && s.takeFooter(pending[i:], s.rows+s.short+len(rows), isCertain) {
			break
		}
		line := describe(rec)
		switch {
		case s.describesColumns(rec):
			s.skipped = append(s.skipped, nonRow{line.text, patternOfWords(rec)})
		case isCertain && !strings.ContainsAny(line.text, "\r\n"):
			s.skipped = append(s.skipped, line)
		case !rec.Ragged:
			rows = append(rows, rec)
		case len(rec.Cells) < rec.Width && !isAfterLastRow:
			s.short++
		}
	}
	for _, rec := range rows {
		s.addRow(rec)
	}
}

// takeFooter reports whether a file's last lines are, or may be, its footer, and if so notes the first of them.
// records is how many come before it, and isCertain says whether that line is already known to be no row.
func (s *sample) takeFooter(last []*record.Record, records int, isCertain bool) bool {
	rec := last[0]
	s.countPattern = countPattern(last, records)
	isStub := rec.Ragged && isSparse(rec)
	countsTheRecords := s.countPattern != "" && records > 1
	mayBeSums := s.isDated && len(last) == 1 && rec.Cells[0].IsBlank()
	switch {
	case isCertain || isStub && countsTheRecords:
		s.closing = append(s.closing, describe(rec))
	case isRemark(rec) || isStub || mayBeSums:
		s.doubtful = new(describe(rec))
	default:
		return false
	}
	return true
}

// isNoRow reports whether a line has no date, and either says what it is or,
// like an opening balance, fills only fields that every order leaves blank.
func (s *sample) isNoRow(rec *record.Record) bool {
	if !rec.Ragged && s.hasDate(rec.Cells) {
		return false
	}
	first := filled(rec)[0]
	startsUnlikeRow := totalWord.MatchString(first) || unitOfMeasure.MatchString(first)
	isUnlikeRow := rec.Ragged || isSparse(rec) || startsUnlikeRow
	if isRemark(rec) && isUnlikeRow {
		return true
	}
	// An order's items may be on lines of their own, and fill such fields too, so only a balance counts.
	hasBalance := false
	for i := range rec.Cells {
		if rec.Cells[i].IsBlank() {
			continue
		}
		if rec.Ragged || s.current[i].values > 0 {
			return false
		}
		hasBalance = hasBalance || s.current[i].meaning.isBalance
	}
	return hasBalance
}

// isAllWords reports whether a line has the header's fields, and no value but wording.
func isAllWords(rec *record.Record) bool {
	isFigure := func(c value.Cell) bool {
		if c.IsBlank() {
			return false
		}
		return !c.IsText() || !letters.Match(c.Bytes) || value.IsDate(c.Bytes)
	}
	return !rec.Ragged && !slices.ContainsFunc(rec.Cells, isFigure)
}

// describesColumns reports whether a line just under the header has wording where all the rows have dates.
func (s *sample) describesColumns(rec *record.Record) bool {
	spansLines := rec.Header.Delimiter != "" && strings.ContainsAny(strings.Join(filled(rec), ""), "\r\n")
	if rec.Line > rec.Header.Line+maxDescriptions || spansLines {
		return false
	}
	if !isAllWords(rec) || isSparse(rec) {
		return false
	}
	dates, numbers := 0, 0
	for i := range rec.Cells {
		text := bytes.TrimSpace(rec.Cells[i].Bytes)
		if len(text) == 0 || isPlaceholder(text) {
			continue
		}
		f := s.current[i]
		if f.number.allFit() && value.CurrencyIn(text) != "" && digits.Match(text) {
			return false // an order's amount
		}
		count(&dates, f.date.allFit())
		count(&numbers, f.number.allFit())
	}
	return dates > 0 && dates+numbers > 1
}

// filled returns the texts of the cells that are not blank.
func filled(rec *record.Record) (texts []string) {
	for i := range rec.Cells {
		if !rec.Cells[i].IsBlank() {
			texts = append(texts, strings.TrimSpace(rec.Cells[i].String()))
		}
	}
	return texts
}

// isSparse reports whether a line fills at most half of the header's fields.
func isSparse(rec *record.Record) bool { return 2*len(filled(rec)) <= len(rec.Header.Names) }

// isRemark reports whether a line that is not blank reads as a total, a report's own words, or units of measure.
func isRemark(rec *record.Record) bool {
	texts := filled(rec)
	start := strings.Join(texts[:min(len(texts), 2)], " ")
	isNoUnit := func(text string) bool { return !unitOfMeasure.MatchString(text) }
	return totalWord.MatchString(texts[0]) || remark.MatchString(start) || !slices.ContainsFunc(texts, isNoUnit)
}
