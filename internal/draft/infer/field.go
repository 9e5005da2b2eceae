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
	maxColumns    = 1000
	bigintDigits  = 18 // any number of so many fits
	epochDigits   = 10 // of the seconds since 1970, from 2001 on
	phoneDigits   = 9  // at least, with its area code
	compactDigits = 8  // of 20260131
)

// trait is something that at least one value of a field showed.
type trait uint

const (
	notBoolean trait = 1 << iota
	notWhole         // not plain digits
	notEpoch
	code // digits that would not survive as a number: 007, +4930, 12E3
	clock
	offset
	nested
	notOperation // of a change feed
	currencies   // several
	notSerial    // as a spreadsheet's number for a date
	notDialled   // as a phone number, which has many digits
)

// field is what is known of one header, in one file or in all.
type field struct {
	label, key string
	isTwin     bool // its header has another with the same key
	meaning    meaning

	values, continued  int // neither blank nor a placeholder; blank in a row that continues the order above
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

	lastID uint64
}

func newField(h *record.Header, i int) *field {
	key := h.Keys[i]
	return &field{
		label: h.Labels[i], key: key, meaning: meaningOf(h.Names[i]), placeholders: map[string]bool{},
		isTwin: key == "" || slices.Index(h.Keys, key) < i || slices.Contains(h.Keys[i+1:], key),
		number: newTypeTrial(config.Numeric), date: newTypeTrial(config.Timestamptz), uuid: newTypeTrial(config.UUID),
	}
}

func (f *field) sameAs(other *field) bool {
	return f.label == other.label || f.key == other.key && !f.isTwin && !other.isTwin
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

func (f *field) add(cell *value.Cell, line int64, continues bool) {
	text := bytes.TrimSpace(cell.Bytes)
	if !cell.IsText() && cell.Kind != value.JSON {
		text = []byte(cell.String())
	}
	if isBlank := cell.IsBlank(); isBlank || cell.IsText() && isPlaceholder(text) {
		if !isBlank {
			f.placeholders[string(text)] = true
			count(&f.spelledNA, string(text) == "NA")
		}
		if continues {
			f.continued++
		}
		return
	}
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
	// 20260131 is a date, and 32 hexadecimal digits are a UUID, only if the name says so.
	if value.AllDigits(text) && !f.meaning.isTime {
		f.date.refuse(cell, line)
	} else if f.date.try(f.inKnownZone(cell, text), line) && !f.has(offset) {
		f.shortDates.add(text)
		hasClock, hasOffset := value.HasClock(cell)
		f.note(clock, hasClock && (!value.AllDigits(text) || len(text) > compactDigits))
		f.note(offset, hasOffset)
	}
	if len(text) == len("00000000-0000-0000-0000-000000000000") {
		f.uuid.try(cell, line)
	} else {
		f.uuid.refuse(cell, line)
	}
}

func (f *field) addNumber(cell *value.Cell, text []byte) {
	text = bytes.Trim(text, "'") // which keeps a spreadsheet from taking it for a formula or a number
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
	f.note(code, whole && len(unsigned) > bigintDigits || len(text) > 1 && text[0] == '0' && value.AllDigits(text[:2]) ||
		text[0] == '+' && !f.meaning.isMoney ||
		cell.IsText() && value.AllDigits(bytes.Replace(bytes.ToLower(text), []byte("e"), nil, 1)) && !whole)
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
				i, merged = len(merged), append(merged, &field{label: f.label, key: f.key, meaning: f.meaning, placeholders: map[string]bool{}})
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
	f.values, f.continued, f.traits = f.values+other.values, f.continued+other.continued, f.traits|other.traits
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
