package record

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/orderly/orderly/internal/decode/value"
)

// csvReader reads delimited text.
type csvReader struct {
	*text
	splitter
	sieve
	shortRows bool
	footer    *regexp.Regexp
	tail      func(*TailLine)
	record    Record
	isMember  bool
	above     []TailLine
	aboveSize int
	rows      int // so far, with `short_rows`
	fewest    int // fields in one of them
}

func (r *Reader) startCSV(t *text, options Options) (err error) {
	c := &csvReader{text: t, footer: options.Footer, tail: options.Tail, shortRows: options.ShortRows, isMember: r.Section != ""}
	c.quoted, c.escape, c.sieve = !options.NoQuote, options.Escape, newSieve(options, nil)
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
		return err
	}
	r.Header, r.Next, c.sieve = c.record.Header, c.next, newSieve(options, c.record.Header)
	if err := c.settleWidth(); err != nil {
		return err
	}
	r.Above = c.recordsAbove()
	c.escapedLetter = false // as a title may have had
	return nil
}

func (c *csvReader) next() (*Record, error) {
	for {
		if err := c.expectData(); err != nil {
			c.notes.EscapedLetter = c.notes.EscapedLetter || c.escapedLetter
			if !c.isMember {
				c.notes.Ending = c.ending
			}
			return nil, err
		}
		size, err := c.splitAt(0)
		if err != nil {
			return nil, c.locate(err)
		}
		if err := c.check(c.unread()[:size], c.line); err != nil {
			err.Column = c.invalidColumn()
			return nil, c.locate(err)
		}
		r := &c.record
		r.Line, r.Cells, r.Corrections = c.line, c.cells, c.corrections
		c.pos, c.line = c.pos+size, c.line+1+c.breaks
		if isEmptyRow(r.Cells) || c.repeatsHeader(r.Cells) {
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
func (c *csvReader) watchForCut(r *Record) {
	isShortest := c.rows == 0 || len(r.Cells) < c.fewest
	if isShortest {
		c.fewest = len(r.Cells)
	}
	isUnclosed := c.atEOF && c.pos == len(c.buf) && !c.ending.LineEnd
	if isShortest && isUnclosed && c.rows > fewRows && !c.isMember {
		c.notes.CutLine = r.Line
	}
	c.rows++
}

// fit leaves a record one cell for each name, or else marks it as ragged.
func (c *csvReader) fit(r *Record) {
	named := len(r.Header.Names)
	for c.shortRows && len(r.Cells) < r.Width {
		r.Cells = append(r.Cells, value.Cell{})
	}
	if r.Ragged = isRagged(r.Cells, r.Width, named); !r.Ragged {
		r.Cells = r.Cells[:named]
	}
}

func isRagged(cells []value.Cell, width, named int) bool {
	return len(cells) != width || len(withoutTrailingBlanks(cells[named:])) > 0
}

// expectData steps over skipped lines, and returns io.EOF at the end of the file or at its footer.
func (c *csvReader) expectData() error {
	for c.pos == len(c.buf) || c.footer != nil || c.skip != nil {
		line, size, err := c.physicalLine()
		switch {
		case err != nil:
			return err
		case c.footer != nil && c.footer.Match(line):
			return c.readTail()
		case !c.skips(line):
			return nil
		}
		c.pos, c.line = c.pos+size, c.line+1
	}
	return nil
}

// physicalLine returns the next line and its size with its end, leaving it unread.
func (c *csvReader) physicalLine() (line []byte, size int, err error) {
	for {
		line = c.unread()
		if len(line) == 0 && c.atEOF {
			return nil, 0, io.EOF
		}
		end := bytes.IndexAny(line, "\r\n")
		if end < 0 {
			end = len(line)
		}
		if size, err = afterLineEnd(line, end, c.atEOF); err == nil {
			return line[:end], size, nil
		}
		if err := c.more(); err != nil {
			return nil, 0, err
		}
	}
}

// splitAt splits the record that lies offset bytes ahead, leaving it unread.
func (c *csvReader) splitAt(offset int) (int, error) {
	for {
		size, err := c.split(c.unread()[offset:], c.atEOF)
		if err == nil || !errors.Is(err, errShort) {
			return size, err
		}
		if err := c.more(); err != nil {
			return 0, err
		}
	}
}

// isMalformed tells text that cannot be split from a failure to read it.
func isMalformed(err error) bool {
	fault, ok := errors.AsType[*Error](err)
	return ok && (fault.Setting == "quote" || fault.Setting == "escape" || fault.Reason == tooLong || fault.Reason == tooWide)
}

// locate adds the line to an error, and puts a name to its column's number.
func (c *csvReader) locate(err error) error {
	fault, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	located := *fault
	located.Line = c.line
	if n, _ := strconv.Atoi(fault.Column); n > 0 && c.record.Header != nil && n <= len(c.record.Header.Labels) {
		located.Column = c.record.Header.Labels[n-1]
	}
	if located.Reason == tooLong && c.quoted {
		located.Reason += ", or a quote is never closed"
	}
	return &located
}

func (c *csvReader) invalidColumn() string {
	for i := range c.cells {
		if !utf8.Valid(c.cells[i].Bytes) {
			return strconv.Itoa(i + 1)
		}
	}
	return ""
}

// isEmptyRow also accepts the Ctrl-Z with which DOS ended a file.
func isEmptyRow(cells []value.Cell) bool {
	return len(withoutTrailingBlanks(cells)) == 0 || len(cells) == 1 && string(cells[0].Bytes) == "\x1a"
}
