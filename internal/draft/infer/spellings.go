package infer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/config"
)

// settleSpellings writes out what all the samples agree on.
func (p *plan) settleSpellings(fields []*field, samples []*sample) {
	var delimiters []string
	for _, s := range samples {
		delimiters = append(delimiters, s.read.Delimiter)
	}
	var separators []byte
	var orders []string
	var openNumber, openDate, openYear *field // one that its own values do not settle
	for i, f := range fields {
		switch c := p.table.Columns[i]; {
		case c.Type.IsTime() && c.DateFormat == "":
			for _, read := range f.date.spellings {
				orders = append(orders, read.DateOrder)
			}
			if f.date.ambiguous {
				openDate = f
			}
			if f.date.yearIsOpen && !f.shortDates.yearIsLast() {
				openYear = f
			}
		case c.Type.Kind == config.Numeric:
			for _, read := range f.number.spellings {
				separators = append(separators, read.Decimal)
			}
			if f.number.ambiguous {
				openNumber = f
			}
		case c.Type.Kind == config.Text:
			p.explainText(c.Name, f)
		}
	}
	read := &p.table.Read
	read.Delimiter, read.Decimal, read.DateOrder = unanimous(delimiters), unanimous(separators), unanimous(orders)
	if read.Decimal == 0 && openNumber != nil {
		p.suggested.Decimal, p.hints["decimal"] = '.', fmt.Sprintf(`or ",": the mark before the decimals, in a column that has %q`, openNumber.number.open)
		p.doubt("the marks in %s could be for decimals or for thousands; decide on `decimal`", openNumber.label)
	}
	if openYear != nil {
		p.suggested.DateOrder, read.DateOrder = cmp.Or(read.DateOrder, "dmy"), ""
		p.hints["date_order"] = fmt.Sprintf(`if %q ends in its year, and has the others in this order; if it starts with it, delete this line and give the column a date_format such as %q`,
			openYear.date.open, cmp.Or(openYear.shortDates.format, "%y/%m/%d"))
		p.doubt("the dates in %s could have the year first or last; decide on `date_order`, or set `date_format`", openYear.label)
	} else if read.DateOrder == "" && openDate != nil {
		p.suggested.DateOrder, p.hints["date_order"] = "dmy", fmt.Sprintf("or mdy, if %q has the month first", openDate.date.open)
		if openDate.shortDates.secondVariesMore() {
			p.suggested.DateOrder, p.hints["date_order"] = "mdy", fmt.Sprintf("or dmy, if %q has the day first", openDate.date.open)
		}
		p.doubt("the dates in %s could have the day or the month first; decide on `date_order`", openDate.label)
	}
}

// explainText says why a column that looks like numbers or dates is neither.
func (p *plan) explainText(name string, f *field) {
	for _, t := range []*typeTrial{&f.number, &f.date} {
		// Letters in many of a column's ids are no accident.
		if t.mostFit() && !t.allFit() && !f.meaning.isLabel && (!f.meaning.isID || 50*t.misfits < t.fits) {
			p.notes[name] = t.firstMisfit
			p.doubt("%s is text because %s; if that stands for no value, list it in `nulls` and change the type, or else compute a column from it with `sql`", name, t.firstMisfit)
			return
		}
	}
}

// unanimous returns the only value other than zero, if there is just one.
func unanimous[T cmp.Ordered](values []T) (zero T) {
	values = slices.DeleteFunc(values, func(v T) bool { return v == zero })
	if len(values) == 0 || slices.Min(values) != slices.Max(values) {
		return zero
	}
	return values[0]
}
