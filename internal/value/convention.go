package value

import (
	"fmt"

	"github.com/orderly/orderly/internal/config"
)

// reading is what one value says about its column's convention.
type reading uint8

const (
	neutral reading = iota // reads the same under both
	first                  // fits only a decimal point, or the day first
	second                 // fits only a decimal comma, or the month first
	either                 // fits both, with different results

	point, comma         = first, second
	dayFirst, monthFirst = first, second
)

// setting describes the `read` option that settles a convention.
type setting struct {
	name             string
	ambiguity        string    // what an ambiguous value could have
	otherwise        string    // ends the advice
	values, meanings [3]string // by reading
}

var (
	decimalSetting = &setting{
		name:      "decimal",
		ambiguity: "a decimal or a thousands mark",
		values:    [3]string{point: `"."`, comma: `","`},
		meanings:  [3]string{point: "a decimal point", comma: "a decimal comma"},
	}
	orderSetting = &setting{
		name:      "date_order",
		ambiguity: "the day or the month first",
		values:    [3]string{dayFirst: "dmy", monthFirst: "mdy"},
		meanings:  [3]string{dayFirst: "the day first", monthFirst: "the month first"},
	}
	yearSetting = &setting{
		name:      orderSetting.name,
		values:    orderSetting.values,
		ambiguity: "the year first or last",
		otherwise: ` if it is last, or else a ` + "`date_format`" + ` such as "%y/%m/%d" on the column`,
	}
)

func (s *setting) advice() string {
	return fmt.Sprintf("set `%s: %s` or `%[1]s: %[3]s` under `read`", s.name, s.values[first], s.values[second]) + s.otherwise
}

// AmbiguityError says that a value has two meanings and that its column does
// not tell which. Unlike the other errors, it is a fault of the whole file.
type AmbiguityError struct {
	Mixed   bool // the column has values of both conventions, rather than neither
	setting *setting
}

func (e *AmbiguityError) Error() string {
	if e.Mixed {
		return fmt.Sprintf("is in a column that has both %s and %s; %s",
			e.setting.meanings[first], e.setting.meanings[second], e.setting.advice())
	}
	return fmt.Sprintf("could have %s, and no other value of the column tells; %s", e.setting.ambiguity, e.setting.advice())
}

// convention is a choice made once for a column of a file: by a setting, or
// else by the first value that fits only one side.
type convention struct {
	setting      *setting
	choice       reading
	fixed        bool // by the setting
	reliedOn     bool // an ambiguous value was read by it
	contradicted bool // a value fitted only the other choice
}

// decimalMark returns the convention that `decimal` sets. It is open if mark is zero.
func decimalMark(mark byte) convention {
	switch mark {
	case '.':
		return convention{setting: decimalSetting, choice: point, fixed: true}
	case ',':
		return convention{setting: decimalSetting, choice: comma, fixed: true}
	}
	return convention{setting: decimalSetting}
}

// dateOrder returns the convention that `date_order` sets. It is open if order is empty.
func dateOrder(order string) convention {
	switch order {
	case "dmy":
		return convention{setting: orderSetting, choice: dayFirst, fixed: true}
	case "mdy":
		return convention{setting: orderSetting, choice: monthFirst, fixed: true}
	}
	return convention{setting: orderSetting}
}

// admit checks one value's reading against the column's. A value of the other
// convention is only a bad row, unless it casts doubt on an ambiguous one.
func (c *convention) admit(r reading) error {
	switch {
	case r == neutral || r == c.choice:
		return nil
	case r == either && c.choice == neutral:
		return &AmbiguityError{setting: c.setting}
	case c.choice == neutral:
		c.choice = r
		return nil
	case r == either:
		c.reliedOn = true
	default:
		c.contradicted = true
	}
	s := c.setting
	switch {
	case c.reliedOn && c.contradicted && !c.fixed:
		return &AmbiguityError{setting: s, Mixed: true}
	case r == either:
		return nil
	case c.fixed:
		return fmt.Errorf("has %s, but `%s` is %s", s.meanings[r], s.name, s.values[c.choice])
	}
	return fmt.Errorf("has %s, but earlier values have %s; %s", s.meanings[r], s.meanings[c.choice], s.advice())
}

// Settled reports whether the column has no convention left to settle.
func (e *Encoder) Settled() bool {
	return e.spelling.setting == nil || e.spelling.choice != neutral && !e.year.isOpen()
}

// Observe lets a cell from further down the file settle the convention.
func (e *Encoder) Observe(c *Cell) {
	if e.Settled() || !c.IsText() {
		return
	}
	trial := *e
	_, _ = trial.Append(nil, c) // its faults are reported when its row is read
	e.spelling.choice = trial.spelling.choice
	e.year = trial.year
	e.digits = trial.digits
}

// Inferred returns the options that the column's own values have settled.
func (e *Encoder) Inferred() config.Read {
	switch c := e.spelling; {
	case c.fixed || c.choice == neutral:
		return config.Read{}
	case c.setting == orderSetting:
		return config.Read{DateOrder: orderSetting.values[c.choice]}
	}
	return config.Read{Decimal: e.mark()}
}

func (e *Encoder) mark() byte {
	if e.spelling.choice == comma {
		return ','
	}
	return '.'
}
