package decode

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/internal/value"
)

// A number loads without its currency sign. So amounts in several currencies
// would be summed as one, unless another column tells them apart.

// currencyName matches the name of a column that is meant to tell currencies apart.
var currencyName = regexp.MustCompile(`(?i)currency|(^|[^a-z])(ccy|curr?)($|[^a-z])|w(ä|ae)hrung|devise|divisa|moneda|moeda|valuta|waluta|通貨|币种`)

// currencies is what the currency signs in a file's numbers have shown.
type currencies struct {
	columns []amountColumn // those of a numeric type that are read from fields
	hasSign bool           // one of them may have a sign in the row at hand
	doubt   *hold.Doubt
}

type amountColumn struct {
	*column
	index       int
	signs       []currencySign // each at its first sighting
	isFormatted bool           // some sign came from a sheet's number format, so a text column could not keep it
}

type currencySign struct {
	text  string
	place sightings
	names []string // by column: what it says of the currency in that row, if anything
}

func newCurrencies(columns []column) *currencies {
	c := &currencies{}
	for i := range columns {
		if columns[i].names != nil && isNumeric(columns[i].Type.Kind) {
			columns[i].encoder.WatchCurrency(&c.hasSign)
			c.columns = append(c.columns, amountColumn{column: &columns[i], index: i})
		}
	}
	return c
}

func isNumeric(kind config.Kind) bool {
	return slices.Contains([]config.Kind{config.Numeric, config.Double, config.Integer, config.Bigint}, kind)
}

// noteCurrencies takes the signs of the row at hand.
func (d *decoder) noteCurrencies(rec *record.Record, b *binding) {
	d.currencies.hasSign = false
	for i := range d.currencies.columns {
		c := &d.currencies.columns[i]
		if sign := c.encoder.TakeCurrency(); sign != nil {
			d.noteCurrency(c, sign, rec.Line)
		}
		for _, shown := range rec.Currencies {
			if shown.Position == b.direct[c.index] {
				c.isFormatted = true
				d.noteCurrency(c, shown.Sign, rec.Line)
			}
		}
	}
}

func (d *decoder) noteCurrency(c *amountColumn, text []byte, line int64) {
	isKnown := slices.ContainsFunc(c.signs, func(s currencySign) bool { return s.text == string(text) })
	hasSeenEnough := d.currencies.doubt != nil || len(c.signs) == maxSigns
	if isKnown || hasSeenEnough || len(d.row.Faults) > 0 {
		return
	}
	sign := currencySign{text: string(text), names: d.currencyNames()}
	sign.place.add(d.section, line)
	for _, earlier := range c.signs {
		if !value.SameCurrency(earlier.text, sign.text) && !d.tellsApart(earlier, sign) {
			d.currencies.doubt = currenciesDoubt(c, earlier, sign)
			return
		}
	}
	c.signs = append(c.signs, sign)
}

// maxSigns is more than there are currencies, and bounds the work on a file of invented ones.
const maxSigns = 500

// currencyNames returns, by column, what the row at hand says of its currency.
func (d *decoder) currencyNames() []string {
	names := make([]string, len(d.columns))
	for i := range d.columns {
		switch c := &d.columns[i]; {
		case currencyName.MatchString(c.Name):
			names[i] = Quote(string(d.row.Field(i)))
		case c.Type.Kind == config.Text:
			names[i] = value.CurrencyIn(d.row.Field(i))
		}
	}
	return names
}

// tellsApart reports whether some column names a different currency in each of two rows.
func (d *decoder) tellsApart(a, b currencySign) bool {
	for i := range d.columns {
		isComputed := d.columns[i].SQL != "" // it has no value yet, so it is trusted for its name
		bothNamed := a.names[i] != "" && b.names[i] != ""
		if bothNamed && (isComputed || a.names[i] != b.names[i]) {
			return true
		}
	}
	return false
}

func currenciesDoubt(c *amountColumn, a, b currencySign) *hold.Doubt {
	answer := fmt.Sprintf("to keep them apart, declare a column that has the currency, such as `%s_as_written: {type: text, from: %q}`",
		c.Name, c.names[0].text)
	if c.isFormatted {
		answer = "to keep them apart, give the sheet a column that has the currency, and declare it as `currency: text`"
	}
	return &hold.Doubt{
		Kind: hold.Currencies,
		Evidence: fmt.Sprintf("column %s has the sign of one currency in %s and of another in %s, and no other column names the currency",
			c.Name, a.place, b.place),
		Answer: answer,
	}
}
