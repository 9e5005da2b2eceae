// Package csv reads delimited text.
package csv

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/format/text"
	"github.com/orderly/orderly/internal/value"
)

type reader struct {
	*text.Window
	splitter
	record.RowFilter
	shortRows bool
	footer    *regexp.Regexp
	tail      func(*record.TailLine)
	record    record.Record
	isMember  bool
	above     []record.TailLine // the lines above the header
	aboveSize int               // their bytes
	rows      int               // so far; counted only with `short_rows`
	fewest    int               // the fields in the shortest of those rows
}

// Open finds the header. A member of an archive leaves no notes of how it ends.
func Open(window *text.Window, isMember bool, options record.Options) (_ *record.Reader, err error) {
	c := &reader{
		Window:    window,
		RowFilter: record.NewRowFilter(options, nil),
		splitter:  splitter{quoted: !options.NoQuote, escape: options.Escape},
		footer:    options.Footer,
		tail:      options.Tail,
		shortRows: options.ShortRows,
		isMember:  isMember,
	}
	delimiters := []string{",", ";", "\t", "|"}
	if options.Delimiter != "" {
		delimiters = []string{options.Delimiter}
	}
	if options.NoHeader {
		err = c.assumeHeader(options.Names, delimiters)
	} else {
		err = c.findHeader(options.Match, delimiters)
	}
	if err != nil {
		return nil, err
	}
	c.RowFilter = record.NewRowFilter(options, c.record.Header)
	if err := c.settleWidth(); err != nil {
		return nil, err
	}
	above := c.recordsAbove()
	c.escapedLetter = false // one in a title is worth no warning
	return &record.Reader{Header: c.record.Header, Above: above, Next: c.next}, nil
}

func (c *reader) next() (*record.Record, error) {
	for {
		if err := c.expectData(); err != nil {
			c.Notes.EscapedLetter = c.Notes.EscapedLetter || c.escapedLetter
			if !c.isMember {
				c.Notes.Ending = c.Ending
			}
			return nil, err
		}
		size, err := c.splitAt(0)
		if err != nil {
			return nil, c.locate(err)
		}
		if err := c.Check(c.Unread()[:size], c.Line); err != nil {
			err.Column = c.invalidColumn()
			return nil, c.locate(err)
		}
		r := &c.record
		r.Line = c.Line
		r.Cells = c.cells
		r.Corrections = c.corrections
		c.Advance(size, 1+c.breaks)
		if record.IsEmptyRow(r.Cells) || c.RepeatsHeader(r.Cells) {
			continue
		}
		r.SpansLines = c.breaks > 0 && c.quoted
		if c.shortRows {
			c.watchForCut(r)
		}
		c.fit(r)
		return r, nil
	}
}

// fewRows are too few to tell how short a row may be.
const fewRows = 10

// watchForCut notes a last row that has no line end, and fewer fields than any before it.
func (c *reader) watchForCut(r *record.Record) {
	isShortest := c.rows == 0 || len(r.Cells) < c.fewest
	if isShortest {
		c.fewest = len(r.Cells)
	}
	isUnclosed := c.AtEOF && len(c.Unread()) == 0 && !c.Ending.LineEnd
	canTell := c.rows > fewRows && !c.isMember
	if canTell && isShortest && isUnclosed {
		c.Notes.CutLine = r.Line
	}
	c.rows++
}

// fit leaves a record one cell for each name, or else marks it as ragged.
func (c *reader) fit(r *record.Record) {
	named := len(r.Header.Names)
	for c.shortRows && len(r.Cells) < r.Width {
		r.Cells = append(r.Cells, value.Cell{})
	}
	r.Ragged = isRagged(r.Cells, r.Width, named)
	if !r.Ragged {
		r.Cells = r.Cells[:named]
	}
}

func isRagged(cells []value.Cell, width, named int) bool {
	return len(cells) != width || len(record.WithoutTrailingBlanks(cells[named:])) > 0
}

// expectData steps over skipped lines, and returns io.EOF at the end of the file or at its footer.
func (c *reader) expectData() error {
	for len(c.Unread()) == 0 || c.footer != nil || c.Skip != nil {
		line, size, err := c.physicalLine()
		switch {
		case err != nil:
			return err
		case c.footer != nil && c.footer.Match(line):
			return c.readTail()
		case !c.Skips(line):
			return nil
		}
		c.Advance(size, 1)
	}
	return nil
}

// physicalLine returns the next line and its size with its end, leaving it unread.
func (c *reader) physicalLine() (line []byte, size int, err error) {
	for {
		line = c.Unread()
		if len(line) == 0 && c.AtEOF {
			return nil, 0, io.EOF
		}
		end := bytes.IndexAny(line, "\r\n")
		if end < 0 {
			end = len(line)
		}
		if size, err = afterLineEnd(line, end, c.AtEOF); err == nil {
			return line[:end], size, nil
		}
		if err := c.More(); err != nil {
			return nil, 0, err
		}
	}
}

// splitAt splits the record that lies offset bytes ahead, leaving it unread.
func (c *reader) splitAt(offset int) (int, error) {
	for {
		size, err := c.split(c.Unread()[offset:], c.AtEOF)
		if err == nil || !errors.Is(err, text.ErrShort) {
			return size, err
		}
		if err := c.More(); err != nil {
			return 0, err
		}
	}
}

// isMalformed tells text that cannot be split from a failure to read it.
func isMalformed(err error) bool {
	fault, ok := errors.AsType[*record.Error](err)
	if !ok {
		return false
	}
	isBadSyntax := fault.Setting == "quote" || fault.Setting == "escape"
	isOverLimit := fault.Reason == record.TooLong || fault.Reason == record.TooWide
	return isBadSyntax || isOverLimit
}

// locate adds the line to an error, and puts a name to its column's number.
func (c *reader) locate(err error) error {
	fault, ok := errors.AsType[*record.Error](err)
	if !ok {
		return err
	}
	located := *fault
	located.Line = c.Line
	number, _ := strconv.Atoi(fault.Column) // from 1, or zero if the fault is in no column
	if h := c.record.Header; h != nil && 0 < number && number <= len(h.Labels) {
		located.Column = h.Labels[number-1]
	}
	switch {
	case located.Reason != record.TooLong:
	case record.HasNULRun(c.Unread()):
		located.Reason = "the file has " + record.NULRun
	case c.quoted:
		located.Reason += ", or a quote is never closed"
	}
	return &located
}

func (c *reader) invalidColumn() string {
	for i := range c.cells {
		if !utf8.Valid(c.cells[i].Bytes) {
			return strconv.Itoa(i + 1)
		}
	}
	return ""
}
