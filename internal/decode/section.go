package decode

import (
	"errors"
	"fmt"
	"io"
	"sort"

	"github.com/orderly/orderly/internal/format/record"
)

// Sections are a file's members and sheets in order, if it is an archive or several sheets are read.
type Sections []Section

// Section is a member or a sheet.
type Section struct {
	Name   string // as in `member "a.csv"`
	Offset int64  // the lines before it
}

// Locate returns the section that a line of the file is in, if any, and the line's number there.
func (s Sections) Locate(line int64) (section string, own int64) {
	after := sort.Search(len(s), func(i int) bool { return s[i].Offset >= line })
	if after == 0 {
		return "", line
	}
	return s[after-1].Name, line - s[after-1].Offset
}

// eachSection visits the file's sections. It keeps private values out of the errors of package format, and leaves those of visit alone.
func (d *decoder) eachSection(options record.Options, visit func(*record.Reader) error) error {
	var stopped error
	err := d.source.Sections(options, func(reader *record.Reader) error {
		stopped = visit(reader)
		return stopped
	})
	if stopped != nil {
		return err
	}
	return d.withoutQuotedValues(err)
}

// startSection resets what is true only within a section. The decimal mark and the order of dates last for the whole file.
func (d *decoder) startSection(reader *record.Reader) {
	d.section = reader.Section
	if d.section != "" {
		d.sections = append(d.sections, Section{d.section, reader.Offset})
	}
	d.totals = newTotals(d)
	d.footerLine = 0
	if d.filler != nil {
		d.filler = newFiller(len(d.columns))
	}
	if d.each != nil {
		d.each.seenBefore = d.each.seen
	}
	for i := range d.columns {
		c := &d.columns[i]
		c.present = c.SQL != "" || c.FromPath != nil
	}
}

func (d *decoder) readSection(reader *record.Reader, visit func(*Row) error) (err error) {
	d.startSection(reader)
	isNestedFormat := reader.Header == nil || reader.Header.Nested
	if d.totals != nil && isNestedFormat {
		return errNoFooter
	}
	var b *binding
	if reader.Header != nil {
		if b, err = d.adoptHeader(reader.Header); err != nil {
			return err
		}
		if err := d.checkPresent(reader); err != nil {
			return err
		}
		d.searchAbove(reader)
	}
	for {
		rec, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return d.withoutQuotedValues(err)
		}
		if b == nil || rec.Header != b.header {
			if b, err = d.adoptHeader(rec.Header); err != nil {
				return err
			}
		}
		d.inspect(rec, b)
		if err := d.emitAll(rec, b, visit); err != nil {
			return err
		}
		if d.totals != nil {
			if err := d.addToTotals(rec, b); err != nil {
				return err
			}
		}
	}
	if err := d.flush(visit); err != nil {
		return err
	}
	if b == nil { // an empty JSON array lacks no column
		return nil
	}
	return d.finishSection(reader)
}

// finishSection checks the totals of a section that has been read, and notes the columns that it lacks.
func (d *decoder) finishSection(reader *record.Reader) error {
	if d.totals != nil {
		if err := d.checkTotals(); err != nil {
			return err
		}
	}
	for i := range d.columns {
		if c := &d.columns[i]; !d.has(c) {
			c.lacking.add(d.section, 0)
		}
	}
	return d.checkPresent(reader)
}

// sightings are the places that one warning is about.
type sightings struct {
	count   int
	section string // of the first
	line    int64
}

func (s *sightings) add(section string, line int64) {
	s.count++
	if s.count == 1 {
		s.section, s.line = section, line
	}
}

// String names the first place, and counts the others.
func (s sightings) String() string {
	place := s.section
	switch {
	case s.line > 0 && place != "":
		place += fmt.Sprintf(", line %d", s.line)
	case s.line > 0:
		place = fmt.Sprintf("line %d", s.line)
	}
	if s.count > 1 {
		place += fmt.Sprintf(" and %d more", s.count-1)
	}
	return place
}
