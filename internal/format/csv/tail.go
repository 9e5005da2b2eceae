package csv

import (
	"cmp"
	"errors"
	"io"

	"github.com/orderly/orderly/internal/format/record"
)

// maxStrayQuotes bounds how often an open quote in the tail is followed past its line, since each try may read many megabytes.
const maxStrayQuotes = 100

// readTail passes on the lines from the footer's. They are free text, so
// nothing in them is a fault.
func (c *reader) readTail() error {
	tail := record.TailLine{Delimiter: string(c.delimiter)}
	for strays := 0; c.tail != nil; {
		line, size, err := c.physicalLine()
		if errors.Is(err, io.EOF) || isMalformed(err) {
			break
		}
		if err != nil {
			return err
		}
		tail.Line = c.Line
		tail.Record = nil
		if !c.footer.Match(line) && !c.MatchesSkip(line) {
			_, err := c.split(line, true)
			if err != nil && strays < maxStrayQuotes { // a cell may contain a line break
				strays++
				_, err = c.splitAt(0)
			}
			if err != nil && !isMalformed(err) {
				return err
			}
			if err == nil {
				tail.Record = c.tailRecord()
			}
		}
		tail.Text = c.Unread()[:len(line)]
		c.tail(&tail)
		c.Advance(size, 1)
	}
	c.Ending.LineEnd = true
	return cmp.Or(c.Drain(), io.EOF)
}

// tailRecord returns the cells that were split last as a record, or nil if they make none.
func (c *reader) tailRecord() *record.Record {
	r := &c.record
	r.Line = c.Line
	r.Cells = c.cells
	if record.IsEmptyRow(r.Cells) || c.RepeatsHeader(r.Cells) {
		return nil
	}
	c.fit(r)
	if r.Ragged {
		return nil
	}
	return r
}
