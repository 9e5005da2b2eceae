package value

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/orderly/orderly/internal/config"
)

var (
	errUnreadable = errors.New("cannot be read")
	errBlank      = errors.New("is blank")
	errNUL        = errors.New("holds a NUL character, which PostgreSQL cannot store")
	errNotUTF8    = errors.New("is not valid UTF-8")
	errNotBool    = errors.New("is not true or false")
	errNotUUID    = errors.New("is not a UUID")
)

// Encoder encodes the cells of one column of one file. Its errors complete a
// sentence that starts with the cell: `"x" is not a number`.
type Encoder struct {
	encode      func(*Encoder, []byte, *Cell) ([]byte, error)
	typ         config.Type
	round       bool
	tidy        bool
	isKey       bool // equal values must have equal bytes
	guardsKey   bool // see GuardKey
	format      string
	zone        zone
	spelling    convention
	year        yearPlace
	digits      []byte // scratch space
	currency    []byte // see TakeCurrency
	sawCurrency *bool  // see WatchCurrency
}

// NewEncoder returns an encoder for a column of table.
func NewEncoder(table *config.Table, column *config.Column) Encoder {
	e := Encoder{
		typ:    column.Type,
		round:  column.Round,
		tidy:   table.Read.Tidy,
		isKey:  slices.Contains(table.Key, column.Name),
		year:   yearPlace{isLast: table.Read.DateOrder != ""},
		format: column.DateFormat,
		zone:   zone{location: table.Timezone},
	}
	switch column.Type.Kind {
	case config.Text:
		e.encode = (*Encoder).text
	case config.Boolean:
		e.encode = (*Encoder).boolean
	case config.UUID:
		e.encode = (*Encoder).uuid
	case config.JSONB:
		e.encode = (*Encoder).jsonb
	case config.Integer, config.Bigint:
		e.encode = (*Encoder).integer
		e.spelling = decimalMark(table.Read.Decimal)
	case config.Numeric:
		e.encode = (*Encoder).numeric
		e.spelling = decimalMark(table.Read.Decimal)
	case config.Double:
		e.encode = (*Encoder).double
		e.spelling = decimalMark(table.Read.Decimal)
	case config.Date:
		e.encode = (*Encoder).date
		e.spelling = dateOrder(table.Read.DateOrder)
	case config.Timestamp, config.Timestamptz:
		e.encode = (*Encoder).timestamp
		e.spelling = dateOrder(table.Read.DateOrder)
	}
	return e
}

// GuardKey says whether to refuse a value that several ids could have become in a float or a
// spreadsheet. It is for a key column, or one that a key column is computed from.
func (e *Encoder) GuardKey(guards bool) { e.guardsKey = guards }

// Append appends a cell that is not null as a field of binary COPY: a length
// and that many bytes. After an error, the slice it returns is of no use.
func (e *Encoder) Append(dst []byte, c *Cell) ([]byte, error) {
	if c.Kind == Unreadable {
		return nil, errUnreadable
	}
	return e.encode(e, dst, c)
}

// AppendFix is Append for a cell that a person typed to repair a row. Plain
// numbers and ISO dates mean what they say whatever the file's spelling, and
// the cell is no evidence of that spelling.
func (e *Encoder) AppendFix(dst []byte, c *Cell) ([]byte, error) {
	trial := *e
	if c.IsText() {
		if _, ok := parseISO(c.Bytes); ok {
			trial.format = ""
		}
		if plainNumber.Match(c.Bytes) && e.spelling.setting == decimalSetting {
			trial.spelling = decimalMark('.')
		}
		if e.typ.Kind == config.JSONB && CheckJSON(c.Bytes) == nil {
			c = &Cell{Kind: Text, Bytes: c.Bytes}
		}
	}
	return trial.Append(dst, c)
}

// append32 appends a field of four bytes. Its length and its value are written as one word.
func append32(dst []byte, v int32) []byte {
	return binary.BigEndian.AppendUint64(dst, 4<<32|uint64(uint32(v)))
}

func append64(dst []byte, v int64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, 0, 0, 0, 8), uint64(v))
}

func appendBytes(dst, b []byte) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(b))), b...)
}

func (e *Encoder) text(dst []byte, c *Cell) ([]byte, error) {
	text := c.Bytes
	if !c.IsText() {
		e.digits = c.AppendText(e.digits[:0])
		text = e.digits
	}
	if e.guardsKey {
		if err := e.checkIdentity(c); err != nil {
			return nil, err
		}
	}
	if e.isKey {
		if text = SpellKey(text); len(text) == 0 {
			return nil, errBlank
		}
	}
	for e.tidy && len(text) > 0 && isPadding(text[0]) {
		text = text[1:]
	}
	for e.tidy && len(text) > 0 && isPadding(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	switch {
	case len(text) <= 16 && isPlainASCII(text):
	case bytes.IndexByte(text, 0) >= 0:
		return nil, errNUL
	case !utf8.Valid(text):
		return nil, errNotUTF8
	}
	return appendBytes(dst, text), nil
}

func isPadding(b byte) bool { return b == ' ' || b == '\t' }

// isPlainASCII reports whether text is ASCII without a NUL.
func isPlainASCII(text []byte) bool {
	for _, b := range text {
		if b-1 >= 0x7f { // a NUL wraps round
			return false
		}
	}
	return true
}

func (e *Encoder) boolean(dst []byte, c *Cell) ([]byte, error) {
	e.digits = c.AppendText(e.digits[:0])
	for i, b := range e.digits {
		if 'A' <= b && b <= 'Z' {
			e.digits[i] += 'a' - 'A'
		}
	}
	switch string(trim(e.digits)) {
	case "true", "t", "yes", "y", "on", "1", "1.0":
		return append(dst, 0, 0, 0, 1, 1), nil
	case "false", "f", "no", "n", "off", "0", "0.0":
		return append(dst, 0, 0, 0, 1, 0), nil
	}
	return nil, errNotBool
}

func (*Encoder) uuid(dst []byte, c *Cell) ([]byte, error) {
	if c.Kind == UUID && len(c.Bytes) == len(uuid.UUID{}) {
		return appendBytes(dst, c.Bytes), nil
	}
	text := bytes.Trim(trim(c.Bytes), "{}")
	id, err := uuid.ParseBytes(text)
	// ParseBytes takes any two characters for braces.
	if err != nil || !c.IsText() || len(text) == len("{}")+36 {
		return nil, errNotUUID
	}
	return appendBytes(dst, id[:]), nil
}
