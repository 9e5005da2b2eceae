package decode

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
	"github.com/orderly/orderly/internal/words"
)

// totals compares what a footer states with the records as they were sent:
// before any fix, rounding or filling, and whatever becomes of their rows.
type totals struct {
	count   footerTotal
	sums    []columnSum
	records int64
	ragged  int64 // the line of the first ragged record, or zero
}

// footerTotal is one figure that the footer should have.
type footerTotal struct {
	pattern *regexp.Regexp // nil if it is not asked for
	line    int64          // where it was found, or zero
	figure  value.Cell
}

type columnSum struct {
	footerTotal
	column int
	sum    value.Sum
	fault  *record.Error // about the first cell that is no number
}

func newTotals(d *decoder) *totals {
	table := d.table
	if table.Read.Totals == nil {
		return nil
	}
	t := &totals{count: footerTotal{pattern: table.Read.Totals.Count}}
	for _, sum := range table.Read.Totals.Sums {
		t.sums = append(t.sums, columnSum{footerTotal: footerTotal{pattern: sum.Pattern}, column: d.index(sum.Column)})
	}
	return t
}

var errNoFooter = &record.Error{Reason: "`totals` cannot be checked, as JSON, Parquet and Avro have no footer; leave the file out with `exclude`, or give it a table of its own"}

// addToTotals adds a record to the totals. It returns an error only if looking ahead fails.
func (d *decoder) addToTotals(rec *record.Record, b *binding) error {
	t := d.totals
	t.records++
	if rec.Ragged && t.ragged == 0 {
		t.ragged = rec.Line
	}
	for i := range t.sums {
		s := &t.sums[i]
		c := &d.columns[s.column]
		cell := b.cell(s.column, c, rec)
		if d.isNull(c, cell) || isMergedDown(rec, b.direct[s.column]) {
			continue
		}
		err := s.sum.Add(&c.encoder, cell)
		if isAmbiguous(err) && !c.searched {
			if err := d.lookAhead(c); err != nil {
				return err
			}
			err = s.sum.Add(&c.encoder, cell)
		}
		c.encoder.TakeCurrency() // discards the currency sign, which would else be taken for the next row's
		if err != nil && s.fault == nil {
			s.fault = &record.Error{Line: rec.Line, Column: c.Name, Reason: c.explain(cell, err)}
		}
	}
	return nil
}

// lookIn takes from a line the figures that no line above had.
func (t *totals) lookIn(line *record.TailLine) {
	t.count.lookIn(line)
	for i := range t.sums {
		t.sums[i].lookIn(line)
	}
}

func (s *footerTotal) lookIn(line *record.TailLine) {
	if s.pattern == nil || s.line > 0 {
		return
	}
	if groups := s.pattern.FindSubmatch(line.Text); groups != nil && groups[1] != nil {
		s.line = line.Line
		s.figure = line.Figure(groups[1])
	}
}

// checkTotals rejects a file whose records are not what its footer says.
func (d *decoder) checkTotals() error {
	t := d.totals
	if d.footerLine == 0 {
		return &record.Error{Reason: fmt.Sprintf(
			"no line matches `footer` %s, so the file has no totals and may be cut short; it has %s", d.table.Read.Footer, words.Count(t.records, "record"))}
	}
	fault := t.checkCount(d.footerLine)
	for i := range t.sums {
		fault = cmp.Or(fault, t.checkSum(&t.sums[i], &d.columns[t.sums[i].column], d.footerLine))
	}
	if fault != nil {
		return fault
	}
	return nil
}

func (t *totals) checkCount(footer int64) *record.Error {
	if t.count.pattern == nil {
		return nil
	}
	n, err := value.Count(&t.count.figure)
	if err == nil && n == t.records {
		return nil
	}
	return t.count.disagreement("count", footer, err, "the file has "+words.Count(t.records, "record"))
}

func (t *totals) checkSum(s *columnSum, c *column, footer int64) *record.Error {
	equal, err := s.sum.Equals(&c.encoder, &s.figure)
	c.encoder.TakeCurrency() // discards the footer's currency sign, which belongs to no row
	if s.fault != nil && s.line > 0 {
		s.fault.Reason = fmt.Sprintf("the file cannot be summed, as %s; the footer's sum is %s, and the other values add up to %s",
			s.fault.Reason, Quote(s.figure.String()), &s.sum)
		return s.fault
	}
	if equal {
		return nil
	}
	found := fmt.Sprintf("the sum of %s is %s", words.Count(t.records, "record"), &s.sum)
	if !c.present {
		found = "the file has no field " + describe([]*column{c})
	} else if t.ragged > 0 {
		found += fmt.Sprintf(" (line %d has the wrong number of fields)", t.ragged)
	}
	fault := s.disagreement("sum", footer, err, found)
	fault.Column = c.Name
	return fault
}

// disagreement words a figure that is absent, unreadable or other than what was found.
func (s *footerTotal) disagreement(what string, footer int64, unreadable error, found string) *record.Error {
	switch {
	case s.line == 0:
		return &record.Error{Line: footer, Reason: fmt.Sprintf("no line from the footer on matches `%s` %s; %s", what, s.pattern, found)}
	case unreadable != nil:
		return &record.Error{Line: s.line, Reason: fmt.Sprintf("the footer's %s %s; %s", what, explain(&s.figure, unreadable), found)}
	}
	return &record.Error{Line: s.line, Reason: fmt.Sprintf("the footer's %s is %s, but %s", what, Quote(s.figure.String()), found)}
}
