package infer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/config"
)

// settleSpellings writes out the delimiter, decimal separator and date order that all the samples agree on.
func (p *plan) settleSpellings(fields []*field, samples []*sample) {
	var delimiters []string
	for _, s := range samples {
		delimiters = append(delimiters, s.read.Delimiter)
	}
	p.table.Read.Delimiter = unanimous(delimiters)

	var numbers, dates []*field
	for i, f := range fields {
		c := p.table.Columns[i]
		switch {
		case c.Type.IsTime() && c.DateFormat == "":
			dates = append(dates, f)
		case c.Type.Kind == config.Numeric:
			numbers = append(numbers, f)
		case c.Type.Kind == config.Text:
			p.explainText(c.Name, f)
		}
	}
	p.settleDecimal(numbers)
	p.settleDateOrder(dates)
}

// settleDecimal leaves `decimal` to decide if some number can be read in two ways, and no other shows which.
func (p *plan) settleDecimal(numbers []*field) {
	var separators []byte
	var open *field // one that its own values do not settle
	for _, f := range numbers {
		for _, read := range f.number.spellings {
			separators = append(separators, read.Decimal)
		}
		if f.number.ambiguous {
			open = f
		}
	}
	p.table.Read.Decimal = unanimous(separators)
	if p.table.Read.Decimal != 0 || open == nil {
		return
	}
	p.suggested.Decimal = '.'
	p.decide("decimal", fmt.Sprintf(`or ",": the mark before the decimals, in a column that has %q`, open.number.open))
	p.doubt("the marks in %s could be for decimals or for thousands; decide on `decimal`", open.label)
}

// settleDateOrder leaves `date_order` to decide if the dates do not show where their year, or their day, is.
func (p *plan) settleDateOrder(dates []*field) {
	var orders []string
	var openDay, openYear *field // one that its own values do not settle
	for _, f := range dates {
		for _, read := range f.date.spellings {
			orders = append(orders, read.DateOrder)
		}
		if f.date.ambiguous {
			openDay = f
		}
		if f.date.yearIsOpen && !f.shortDates.yearIsLast() {
			openYear = f
		}
	}
	order := unanimous(orders)
	switch {
	case openYear != nil:
		p.suggested.DateOrder = cmp.Or(order, "dmy")
		p.decide("date_order", fmt.Sprintf(`if %q ends in its year, and has the others in this order; if it starts with it, delete this line and give the column a date_format such as %q`,
			openYear.date.open, cmp.Or(openYear.shortDates.format, "%y/%m/%d")))
		p.doubt("the dates in %s could have the year first or last; decide on `date_order`, or set `date_format`", openYear.label)
	case order == "" && openDay != nil:
		if openDay.shortDates.secondVariesMore() {
			p.suggested.DateOrder = "mdy"
			p.decide("date_order", fmt.Sprintf("or dmy, if %q has the day first", openDay.date.open))
		} else {
			p.suggested.DateOrder = "dmy"
			p.decide("date_order", fmt.Sprintf("or mdy, if %q has the month first", openDay.date.open))
		}
		p.doubt("the dates in %s could have the day or the month first; decide on `date_order`", openDay.label)
	default:
		p.table.Read.DateOrder = order
	}
}

// explainText says why a column that looks like numbers or dates is neither.
func (p *plan) explainText(name string, f *field) {
	for _, t := range []*typeTrial{&f.number, &f.date} {
		// Letters in many of a column's ids are no accident.
		isMeantAsText := f.meaning.isLabel || f.meaning.isID && 50*t.misfits >= t.fits
		if t.mostFit() && !t.allFit() && !isMeantAsText {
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
