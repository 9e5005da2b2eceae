package value

import (
	"bytes"
	"errors"
	"math"
	"math/big"

	"github.com/orderly/orderly/internal/config"
)

// maxSummedDigits, on each side of the point, is enough for any double.
const maxSummedDigits = 400

var errTooLongToSum = errors.New("has more than 400 digits before or after its point")

// Sum adds up cells exactly, as they are written: it knows nothing of a
// column's range or rounding.
type Sum struct {
	byScale []big.Int // the ith counts in units of 10^-i
	term    big.Int
	digits  []byte // scratch space

	terms     int64
	magnitude float64 // the sum of the floats' absolute values
}

// Add adds a cell of a column, unless it is no number. The column settles what
// 1.234 means, and is left as it was.
func (s *Sum) Add(column *Encoder, c *Cell) error {
	scale, err := s.read(c, column.settledMark())
	if err != nil {
		return err
	}
	for len(s.byScale) <= scale {
		s.byScale = append(s.byScale, big.Int{})
	}
	s.byScale[scale].Add(&s.byScale[scale], &s.term)
	s.terms++
	if c.Kind == Float64 || column.typ.Kind == config.Double {
		unscaled, _ := s.term.Float64()
		s.magnitude += math.Abs(unscaled) * math.Pow10(-min(scale, 300))
	}
	return nil
}

func (e *Encoder) settledMark() byte {
	if e.Settled() {
		return e.mark()
	}
	return 0
}

// read sets term to the cell's value times 10^scale. Mark, which may be zero,
// counts only where the cell has two meanings.
func (s *Sum) read(c *Cell, mark byte) (scale int, err error) {
	if c.Kind == Unreadable {
		return 0, errUnreadable
	}
	e := Encoder{spelling: decimalMark(mark), digits: s.digits}
	if unscaled, scale, ok := e.small(c); ok && scale <= maxSummedDigits {
		s.term.SetInt64(unscaled)
		return scale, nil
	}
	d, err := e.decimal(c)
	if err != nil && mark != 0 {
		e.spelling = decimalMark(0)
		d, err = e.decimal(c)
	}
	s.digits = e.digits
	if err != nil {
		return 0, err
	}
	if d.wholeDigits() > maxSummedDigits || -d.exponent > maxSummedDigits {
		return 0, errTooLongToSum
	}
	s.term.SetString("0"+string(appendZeros(d.digits, d.exponent)), 10)
	if d.negative {
		s.term.Neg(&s.term)
	}
	return max(-d.exponent, 0), nil
}

func scaled(unscaled *big.Int, scale int) *big.Rat {
	return new(big.Rat).SetFrac(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil))
}

func (s *Sum) total() *big.Rat {
	total := new(big.Rat)
	for scale := range s.byScale {
		total.Add(total, scaled(&s.byScale[scale], scale))
	}
	return total
}

// String spells the sum with as many decimals as its longest term.
func (s *Sum) String() string { return s.total().FloatString(max(len(s.byScale)-1, 0)) }

// Equals reports whether a stated total is this sum. Where no value of the
// column has had a decimal mark, 1.234 may mean either.
func (s *Sum) Equals(column *Encoder, stated *Cell) (bool, error) {
	marks := []byte{'.', ','}
	if column.Settled() {
		marks = []byte{column.mark()}
	}
	for _, mark := range marks {
		scale, err := s.read(stated, mark)
		if err != nil {
			return false, err
		}
		difference := new(big.Rat).Sub(s.total(), scaled(&s.term, scale))
		if difference.Abs(difference).Cmp(s.slack()) <= 0 {
			return true, nil
		}
	}
	return false, nil
}

// slack is how far a sum that was made in floats may have strayed: half a bit
// for each addition, and what lies past floatDigits. It never hides a cent.
func (s *Sum) slack() *big.Rat {
	const most = 0.001
	if slack := float64(s.terms+100) * 0x1p-53 * s.magnitude; slack < most {
		return new(big.Rat).SetFloat64(slack)
	}
	return new(big.Rat).SetFloat64(most)
}

// Count reads a stated number of records, in which 1.234 and 1,234 are both whole.
func Count(c *Cell) (int64, error) {
	e := Encoder{spelling: decimalMark(0)}
	n, err := e.wholeNumber(c)
	if _, ok := errors.AsType[*AmbiguityError](err); !ok {
		return n, err
	}
	// Whichever mark the number has groups its thousands, so the other is the decimal mark.
	e.spelling = decimalMark('.')
	if bytes.IndexByte(c.Bytes, '.') >= 0 {
		e.spelling = decimalMark(',')
	}
	return e.wholeNumber(c)
}
