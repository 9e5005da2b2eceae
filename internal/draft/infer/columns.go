package infer

import (
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
)

// declareColumns gives the table a column for each field, at the same position.
func (p *plan) declareColumns(fields []*field) {
	hasCurrencyColumn := slices.ContainsFunc(fields, func(f *field) bool { return f.meaning.isCurrency && f.values > 0 })
	for _, f := range fields {
		c := config.Column{Name: p.sqlName(f.label), Type: config.Type{Kind: f.kind()}}
		if later := p.laterNames[f.label]; later != nil {
			c.From = append([]string{f.label}, later...)
		} else if f.isTwin || record.Key(c.Name) != f.key {
			c.From = []string{f.label}
		}
		c.DateFormat = p.dateFormatOf(c, f)
		if f.has(currencies) && f.number.allFit() {
			if hasCurrencyColumn {
				c.Type.Kind = config.Numeric
			} else {
				p.doubt("%s is text because it has amounts in several currencies, which a number would lose", c.Name)
			}
		}
		p.table.Columns = append(p.table.Columns, c)
		if f.values == 0 && len(f.placeholders) == 0 {
			p.notes[c.Name] = "always empty in the sample"
		}
	}
}

// dateFormatOf returns the `date_format` that a column needs, or "".
func (p *plan) dateFormatOf(c config.Column, f *field) string {
	switch {
	case f.isEpoch():
		return "%s"
	case f.isSerial():
		p.doubt("the numbers in %s are taken for a spreadsheet's dates; check `date_format`", c.Name)
		return config.SerialDates
	case c.Type.IsTime() && f.shortDates.yearIsFirst():
		p.doubt("the dates in %s are taken to start with the year, since their last number varies as days do; check `date_format`", c.Name)
		return f.shortDates.format
	}
	return ""
}

// kind is the narrowest type that keeps every sampled value as it is meant.
func (f *field) kind() config.Kind {
	switch {
	case f.has(nested):
		return config.JSONB
	case f.values == 0 && f.meaning.isMoney && !f.meaning.isTime:
		return config.Numeric
	case f.values == 0:
		return config.Text
	case !f.has(notBoolean):
		return config.Boolean
	case f.uuid.allFit():
		return config.UUID
	case f.date.allFit() && !f.meaning.isID && !f.meaning.isLabel:
		return f.timeKind()
	case f.isEpoch():
		return config.Timestamptz
	case f.isSerial() && f.has(notWhole):
		return config.Timestamp
	case f.isSerial():
		return config.Date
	case !f.number.allFit() || f.has(code|currencies) || f.meaning.isLabel:
		return config.Text
	}
	return f.numberKind()
}

// numberKind takes whole numbers for amounts unless something says otherwise, since the next file's may have cents.
func (f *field) numberKind() config.Kind {
	m := f.meaning
	isNamedWhole := m.isID || m.isCount || m.isTime || m.orderIDRank > 0
	switch {
	case m.isID && f.has(notWhole):
		return config.Text
	case m.isMoney || f.has(notWhole):
		return config.Numeric
	case isNamedWhole:
		return config.Bigint
	case !f.has(notDialled): // they look like phone numbers, and a later one may start with + or 0
		return config.Text
	case f.ids.areLikely(f.values):
		return config.Bigint
	}
	return config.Numeric
}

// isSerial reports whether the field has dates as a spreadsheet's serial numbers.
func (f *field) isSerial() bool {
	isNamedSo := f.meaning.isTime && !f.meaning.isID && !f.meaning.isMoney && !f.meaning.isCount
	return isNamedSo && f.number.allFit() && !f.has(notSerial)
}

// isEpoch reports whether the field has times as seconds since 1970.
func (f *field) isEpoch() bool {
	isNamedSo := f.meaning.isTime && !f.meaning.isID
	return isNamedSo && f.number.allFit() && !f.has(notEpoch|code)
}

func (f *field) timeKind() config.Kind {
	switch {
	case f.has(offset):
		return config.Timestamptz
	case f.has(clock):
		return config.Timestamp
	}
	return config.Date
}
