package value

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"regexp"
	"strconv"

	"github.com/orderly/orderly/internal/config"
)

var (
	errRoundsAsDouble = errors.New("has more digits than a double holds")
	errCutsClock      = errors.New("has a time of day, which a date would lose (a column with `sql` can cut it)")
	errCutsFraction   = errors.New("has a fraction of a second finer than the microseconds that PostgreSQL holds")

	finerThanMicros = regexp.MustCompile(`:\d\d[.,]\d{6}0*[1-9]`)
)

// Cast turns the stored values of a column into cells, for its Encoder under new
// settings. A file can be read again and a stored value cannot, so a cast also
// refuses what an Encoder would round or cut.
type Cast struct {
	from, to config.Kind
	cell     Cell
	text     []byte
	clocks   []Encoder // read a cell as a timestamp, in each order of dates, to see whether a date would lose its time of day
}

// NewCast returns a cast from the type that a column had.
func NewCast(table *config.Table, column *config.Column, from config.Type) *Cast {
	c := &Cast{from: from.Kind, to: column.Type.Kind}
	if c.to == config.Date && c.from != config.Date {
		clock := *column
		clock.Type.Kind = config.Timestamp
		for _, order := range []string{"dmy", "mdy"} {
			ordered := *table
			ordered.Read.DateOrder = order
			c.clocks = append(c.clocks, NewEncoder(&ordered, &clock))
		}
	}
	return c
}

// FromText reports whether the cells may be texts, whose meaning depends on their spelling.
func (c *Cast) FromText() bool { return c.from == config.Text || c.from == config.JSONB }

// Cell takes nil for null, a numeric or jsonb as text, and any other value in
// binary form. The cell is valid until the next call.
func (c *Cast) Cell(field []byte) *Cell {
	c.cell.Set(Null, nil, 0)
	if field != nil {
		c.read(field)
	}
	return &c.cell
}

func (c *Cast) read(field []byte) {
	cell := &c.cell
	switch c.from {
	case config.Text:
		cell.Set(Text, field, 0)
	case config.Boolean:
		cell.Set(Bool, nil, int64(field[0]))
	case config.Integer:
		cell.Set(Decimal, nil, int64(int32(binary.BigEndian.Uint32(field))))
	case config.Bigint:
		cell.Set(Decimal, nil, int64(binary.BigEndian.Uint64(field)))
	case config.Numeric:
		keepsZeros := c.to == config.Numeric || c.to == config.Text || c.to == config.JSONB
		if !keepsZeros && bytes.IndexByte(field, '.') >= 0 {
			field = bytes.TrimSuffix(bytes.TrimRight(field, "0"), []byte(".")) // the old type's scale may have added these zeros
		}
		cell.Set(Number, field, 0)
	case config.Double:
		cell.Set(Float64, nil, int64(binary.BigEndian.Uint64(field)))
		if c.to != config.Double { // as a float it would be taken to 15 digits
			c.text = cell.AppendText(c.text[:0])
			cell.Set(Number, c.text, 0)
		}
	case config.Date:
		days := min(max(int64(int32(binary.BigEndian.Uint32(field))), -1e7), 1e7) // beyond any year that loads, but no overflow
		cell.Set(Date, nil, days*microsPerDay+postgresEpoch)
	case config.Timestamp:
		cell.Set(WallClock, nil, int64(binary.BigEndian.Uint64(field))+postgresEpoch)
	case config.Timestamptz:
		cell.Set(Instant, nil, int64(binary.BigEndian.Uint64(field))+postgresEpoch)
	case config.UUID:
		cell.Set(UUID, field, 0)
	case config.JSONB:
		if c.to == config.JSONB {
			cell.Set(JSON, field, 0)
		} else {
			*cell = JSONCell(field)
		}
	}
}

// Loses says what is lost of a cell in the value that it was encoded to, if anything is.
func (c *Cast) Loses(cell *Cell, encoded []byte) error {
	switch {
	case c.from == c.to:
	case c.to == config.Double:
		f := math.Float64frombits(binary.BigEndian.Uint64(encoded))
		c.text = cell.AppendText(c.text[:0])
		if !bytes.Equal(significant(c.text), significant(strconv.AppendFloat(nil, f, 'e', -1, 64))) {
			return errRoundsAsDouble
		}
	case c.to == config.Date:
		for i := range c.clocks {
			field, err := c.clocks[i].Append(nil, cell)
			if err != nil {
				continue
			}
			micros := int64(binary.BigEndian.Uint64(field[4:])) // after the field's length
			if micros%microsPerDay != 0 {
				return errCutsClock
			}
		}
	case c.to == config.Timestamp || c.to == config.Timestamptz:
		if cell.IsText() && finerThanMicros.Match(cell.Bytes) {
			return errCutsFraction
		}
	}
	return nil
}

// significant returns the digits of a number in any spelling, from the first to the last that is not zero.
func significant(number []byte) (digits []byte) {
	for i, b := range number {
		if isDigit(b) {
			digits = append(digits, b)
		} else if b|0x20 == 'e' && i > 0 && isDigit(number[i-1]) {
			break
		}
	}
	return bytes.Trim(digits, "0")
}
