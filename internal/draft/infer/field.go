package infer

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

const (
	maxColumns    = config.MaxColumns
	bigintDigits  = 18 // any number of so many fits
	epochDigits   = 10 // of the seconds since 1970, from 2001 on
	phoneDigits   = 9  // at least, with its area code
	compactDigits = 8  // of 20260131
)

// trait is something that at least one value of a field showed.
type trait uint

const (
	notBoolean   trait = 1 << iota // neither true nor false
	notWhole                       // a number that is not plain digits
	notEpoch                       // a number that cannot be seconds since 1970
	code                           // digits that would not survive as a number: 007, +4930, 12E3
	clock                          // a date with a time of day
	offset                         // a time with its offset from UTC
	nested                         // a JSON object or array
	notOperation                   // none of a change feed's words for an insert, update or delete
	currencies                     // an amount in another currency than an earlier one
	notSerial                      // a number that cannot be a spreadsheet's date
	notDialled                     // a number that cannot be a phone number
)

// field is what is known of one header, in one file or in all.
type field struct {
	label, key string
	isTwin     bool // its header has another with the same key
	meaning    meaning

	values             int // cells that are neither blank nor a placeholder
	continued          int // the other cells, in rows that continue the order above
	rows               int
	spelledNA          int // placeholders that are also the code of a country or a region
	traits             trait
	number, date, uuid typeTrial
	placeholders       map[string]bool
	currency           string
	zone               string // an abbreviation with several meanings
	deletion           string // how a change feed with these values would spell a delete
	shortDates         shortDates
	ids                idEvidence

	lastID uint64 // the hash of its latest value, if the field is taken for the order's id
}

func newField(h *record.Header, i int) *field {
	key := h.Keys[i]
	return &field{
		label:        h.Labels[i],
		key:          key,
		isTwin:       key == "" || slices.Contains(h.Keys[:i], key) || slices.Contains(h.Keys[i+1:], key),
		meaning:      meaningOf(h.Names[i]),
		placeholders: map[string]bool{},
		number:       newTypeTrial(config.Numeric),
		date:         newTypeTrial(config.Timestamptz),
		uuid:         newTypeTrial(config.UUID),
	}
}

// sameAs reports whether two fields feed one column. A key that a header has twice does not tell.
func (f *field) sameAs(other *field) bool {
	keysTell := !f.isTwin && !other.isTwin
	return f.label == other.label || keysTell && f.key == other.key
}

func (f *field) has(t trait) bool { return f.traits&t != 0 }

func (f *field) note(t trait, shown bool) {
	if shown {
		f.traits |= t
	}
}

var idSeed = maphash.MakeSeed()

func hashID(cell *value.Cell) uint64 { return maphash.String(idSeed, strings.TrimSpace(cell.String())) }

func (f *field) isLastID(cell *value.Cell) bool { return !cell.IsBlank() && hashID(cell) == f.lastID }

// add takes in one cell. continues says whether its row has the order id of the row above.
func (f *field) add(cell *value.Cell, line int64, continues bool) {
	text := bytes.TrimSpace(cell.Bytes)
	if !cell.IsText() && cell.Kind != value.JSON {
		text = []byte(cell.String())
	}
	switch {
	case cell.IsBlank():
		count(&f.continued, continues)
	case cell.IsText() && isPlaceholder(text):
		f.placeholders[string(text)] = true
		count(&f.spelledNA, string(text) == "NA")
		count(&f.continued, continues)
	default:
		f.addValue(cell, text, line)
	}
}

func (f *field) addValue(cell *value.Cell, text []byte, line int64) {
	f.values++
	f.ids.add(text)
	if !f.has(notOperation) {
		f.deletion = deletions[string(text)]
		f.note(notOperation, f.deletion == "")
	}
	f.note(nested, cell.Kind == value.JSON)
	f.note(notBoolean, !bytes.EqualFold(text, []byte("true")) && !bytes.EqualFold(text, []byte("false")))
	if f.number.try(cell, line) {
		f.addNumber(cell, text)
	}
	f.tryDate(cell, text, line)
	// Without its hyphens, a UUID may be any hash or code.
	if len(text) == len("00000000-0000-0000-0000-000000000000") {
		f.uuid.try(cell, line)
	} else {
		f.uuid.refuse(cell, line)
	}
}

func (f *field) tryDate(cell *value.Cell, text []byte, line int64) {
	isNumber := value.AllDigits(text)
	// 20260131 is a date only if the field's name says so.
	if isNumber && !f.meaning.isTime {
		f.date.refuse(cell, line)
		return
	}
	if !f.date.try(f.inKnownZone(cell, text), line) || f.has(offset) {
		return
	}
	f.shortDates.add(text)
	hasClock, hasOffset := value.HasClock(cell)
	isCompactDate := isNumber && len(text) <= compactDigits
	f.note(clock, hasClock && !isCompactDate)
	f.note(offset, hasOffset)
}

func (f *field) addNumber(cell *value.Cell, text []byte) {
	text = bytes.Trim(text, "'") // exporters add one, so that a spreadsheet keeps the value as text
	if cell.IsText() && !value.AllDigits(text) {
		f.addCurrency(value.CurrencyIn(text))
	}
	unsigned := bytes.TrimPrefix(text, []byte("-"))
	if f.meaning.isID { // pandas writes 17850.0 where a column has gaps
		unsigned = bytes.TrimSuffix(unsigned, []byte(".0"))
	}
	whole := value.AllDigits(unsigned)
	f.note(notWhole, !whole || cell.Kind == value.Float32)
	f.note(notDialled, !whole || len(text) < phoneDigits)
	f.note(notSerial, f.has(notSerial) || !value.LooksSerial(text))
	f.note(notEpoch, !whole || len(text) != epochDigits)

	f.note(code, whole && len(unsigned) > bigintDigits)
	f.note(code, hasLeadingZero(text))
	f.note(code, text[0] == '+' && !f.meaning.isMoney)
	f.note(code, cell.IsText() && !whole && isDigitsAroundE(text))
}

func hasLeadingZero(text []byte) bool {
	return len(text) > 1 && text[0] == '0' && value.AllDigits(text[:2])
}

// isDigitsAroundE reports whether a text is like 12E3, which is likelier a code than 12,000.
func isDigitsAroundE(text []byte) bool {
	return value.AllDigits(bytes.Replace(bytes.ToLower(text), []byte("e"), nil, 1))
}

func (f *field) addCurrency(currency string) {
	if currency != "" {
		f.note(currencies, f.currency != "" && !value.SameCurrency(f.currency, currency))
		f.currency = currency
	}
}

// merge adds up the samples' fields, in the order in which they first appear.
func merge(samples []*sample) (merged []*field) {
	rows := 0
	for _, s := range samples {
		rows += s.rows
		for _, f := range s.fields {
			i := slices.IndexFunc(merged, f.sameAs)
			if i < 0 {
				i = len(merged)
				merged = append(merged, &field{label: f.label, key: f.key, meaning: f.meaning, placeholders: map[string]bool{}})
			}
			merged[i].absorb(f, s.file.Path)
		}
	}
	for _, f := range merged {
		f.rows = rows
	}
	merged = slices.DeleteFunc(merged, func(f *field) bool { return f.key == "" && f.values == 0 })
	return merged[:min(len(merged), maxColumns)]
}

func (f *field) absorb(other *field, path string) {
	f.values += other.values
	f.continued += other.continued
	f.traits |= other.traits
	f.spelledNA += other.spelledNA
	f.isTwin = f.isTwin || other.isTwin
	maps.Copy(f.placeholders, other.placeholders)
	f.zone = cmp.Or(f.zone, other.zone)
	f.deletion = cmp.Or(f.deletion, other.deletion)
	f.addCurrency(other.currency)
	f.shortDates.absorb(other.shortDates)
	f.ids.absorb(other.ids)
	f.number.absorb(&other.number, path)
	f.date.absorb(&other.date, path)
	f.uuid.absorb(&other.uuid, path)
}
