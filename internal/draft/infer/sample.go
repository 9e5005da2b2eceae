package infer

import (
	"bytes"
	"errors"
	"hash/maphash"
	"io"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/format"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// maxCells bounds the time spent on one file.
const maxCells = 10_000_000

// sample is what one file has shown.
type sample struct {
	file            decode.File
	read            config.Read // the options that it was read with
	keyFlag         []string    // the value of --key
	sheets, members []string
	narrow          []string // the settings, of `sheet` and `member`, that may miss a later file's sections
	fields          []*field
	rows            int
	cut             bool     // reading stopped before its end
	hashes          []uint64 // of the first rows
	dates           dateSets
	nonRows

	foreign      string // see noteForeign; empty if all is ASCII
	hasBackslash bool
	isColumnar   bool
	needsUTF8    bool // an `encoding` would garble it
	onlyEscapes  bool // it needs `escape`, which changes none of its other backslashes
	short        int  // rows with too few fields, but for a last one, which may be cut
	endsShort    bool // the latest row has too few fields
	endsBlank    bool // some row has all its fields, and the last is blank

	header  *record.Header // of the sheet or member being read
	current []*field       // the fields under header
	orderID int            // the position of the field that seems to be the order's id, or -1
	dateAt  int            // the position of the latest date, where the next row's is sought first
}

func (s *sample) scan(source *format.File, read config.Read, limit int) error {
	options, err := findLayout(source, s.file.Path, read)
	if err != nil {
		return err
	}
	reader, err := source.Open(options)
	if err != nil {
		return err
	}
	defer reader.Close()
	s.read = options.Read
	s.sheets, s.members = source.Sheets, source.Members
	if reader.Header != nil {
		s.isColumnar = reader.Header.Nested
		s.useHeader(reader.Header)
	}
	cells := 0
	for !s.cut {
		rec, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		s.add(rec)
		cells += len(rec.Cells) + 1
		s.cut = cells >= limit
	}
	s.judgePending(!s.cut)
	if s.endsShort && s.rows > 0 {
		s.short--
	}
	return nil
}

func (s *sample) useHeader(h *record.Header) {
	s.header = h
	s.current = s.current[:0]
	for i := range h.Names {
		f := newField(h, i)
		if known := slices.IndexFunc(s.fields, f.sameAs); known >= 0 {
			f = s.fields[known]
		} else if len(s.fields) < maxColumns {
			s.fields = append(s.fields, f)
		}
		s.current = append(s.current, f)
	}
	s.noteForeign([]byte(strings.Join(h.Names, ",")))
	s.orderID = findOrderID(s.current, func(*field) bool { return true })
	if len(s.keyFlag) == 1 {
		s.orderID = slices.IndexFunc(s.current, func(f *field) bool { return f.isNamed(s.keyFlag[0]) })
	}
}

func (s *sample) add(rec *record.Record) {
	if rec.Header != s.header {
		s.judgePending(true) // a sheet or a member has ended
		s.useHeader(rec.Header)
	}
	if rec.Header.Nested {
		s.addRow(rec)
		return
	}
	isDated := s.hasDate(rec.Cells)
	if s.setAside(rec, isDated) {
		return
	}
	s.afterRows = len(s.pending)
	s.isDated = s.isDated || isDated
	s.endsShort = rec.Ragged && len(rec.Cells) < rec.Width
	if s.endsShort {
		s.short++
	} else if !rec.Ragged {
		s.endsBlank = s.endsBlank || len(rec.Cells) > 0 && rec.Cells[len(rec.Cells)-1].IsBlank()
		s.addRow(rec)
	}
}

func (s *sample) hasDate(cells []value.Cell) bool {
	isDateAt := func(i int) bool {
		if i < len(s.current) && !s.current[i].meaning.isTime && value.AllDigits(bytes.TrimSpace(cells[i].Bytes)) {
			return false
		}
		return isDateCell(&cells[i])
	}
	if s.dateAt < len(cells) && isDateAt(s.dateAt) {
		return true
	}
	for i := range cells {
		// A field that has given up on dates would cost much, in a file that has none.
		if (i >= len(s.current) || !s.current[i].date.gaveUp()) && isDateAt(i) {
			s.dateAt = i
			return true
		}
	}
	return false
}

// continues reports whether a record has the order id of the row above.
func (s *sample) continues(rec *record.Record) bool {
	return s.orderID >= 0 && s.orderID < len(rec.Cells) && s.current[s.orderID].isLastID(&rec.Cells[s.orderID])
}

func hashRow(rec *record.Record) uint64 {
	var h maphash.Hash
	h.SetSeed(idSeed)
	for i := range rec.Cells {
		_, _ = h.WriteString(rec.Cells[i].String() + "\x00") // it never fails
	}
	return h.Sum64()
}

func (s *sample) addRow(rec *record.Record) {
	s.rows++
	if s.rows <= probeCells {
		s.hashes = append(s.hashes, hashRow(rec))
	}
	continues := s.continues(rec)
	if s.orderID >= 0 && s.orderID < len(rec.Cells) && !rec.Cells[s.orderID].IsBlank() {
		s.current[s.orderID].lastID = hashID(&rec.Cells[s.orderID])
	}
	for i := range rec.Cells {
		cell, f := &rec.Cells[i], s.current[i]
		dates := f.date.fits
		f.add(cell, rec.Line, continues)
		if f.date.fits > dates {
			s.dates.add(f)
		}
		if cell.IsText() || cell.Kind == value.JSON {
			s.noteForeign(cell.Bytes)
			s.hasBackslash = s.hasBackslash || rec.Header.Delimiter != "" && bytes.IndexByte(cell.Bytes, '\\') >= 0
		}
	}
	s.dates.endRow()
}
