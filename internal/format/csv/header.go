package csv

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/format/text"
)

// widthSample is how many rows may vote on whether rows end in a delimiter.
const widthSample = 100

// findHeader consumes the lines up to and including the header.
func (c *reader) findHeader(match func(*record.Header) (int, error), delimiters []string) error {
	search := record.HeaderSearch{Match: match}
	for c.Line <= record.MaxTitleLines {
		line, size, err := c.physicalLine()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if err := c.Check(line, c.Line); err != nil {
			return err
		}
		if record.HasNULRun(line) {
			return record.ErrorAt(c.Line, "the file has %s", record.NULRun)
		}
		if bytes.IndexByte(line, 0) >= 0 {
			return record.ErrorAt(c.Line, "the file holds NUL bytes, so it is not text in %s; if it is UTF-16, set `encoding: utf-16le` under `read`", c.Encoding())
		}
		if err := c.offerLine(&search, candidates(line, delimiters)); err != nil {
			return err
		}
		if search.Found != nil {
			return c.consumeHeader(search.Found)
		}
		c.keepAbove(c.Unread()[:len(line)]) // reading on may have moved the line
		c.Advance(size, 1)
	}
	return search.Failure()
}

// candidates returns the delimiters worth trying on a line. One that it lacks
// may yet follow a line break in quotes.
func candidates(line []byte, delimiters []string) []string {
	if bytes.IndexByte(line, '"') >= 0 {
		return delimiters
	}
	present := slices.DeleteFunc(slices.Clone(delimiters), func(d string) bool { return !bytes.Contains(line, []byte(d)) })
	if len(present) == 0 {
		return delimiters[:1]
	}
	return present
}

func (c *reader) offerLine(search *record.HeaderSearch, delimiters []string) error {
	for _, delimiter := range delimiters {
		c.use(delimiter)
		_, err := c.splitAt(0)
		fault, isFault := errors.AsType[*record.Error](err)
		switch {
		case err == nil && !record.IsEmptyRow(c.cells):
			search.Offer(c.Line, delimiter, c.cells)
		case isFault && fault.Reason == record.TooWide:
			search.Missed(c.locate(err), record.MaxColumns)
		case isFault && fault.Setting != "": // a title may have stray quotes
			search.Missed(c.locate(err), -1)
		case err != nil:
			return c.locate(err)
		}
	}
	return nil
}

func (c *reader) consumeHeader(h *record.Header) error {
	c.use(h.Delimiter)
	size, err := c.splitAt(0)
	if err != nil {
		return err
	}
	if err := c.Check(c.Unread()[:size], c.Line); err != nil {
		return err
	}
	c.record.Header = h
	c.record.Width = len(c.cells)
	c.spaced = c.spaces > 0 && c.spaces >= len(h.Names)-1
	c.Advance(size, 1+c.breaks)
	return nil
}

// assumeHeader picks the delimiter by which the most rows fit the names.
func (c *reader) assumeHeader(names []string, delimiters []string) error {
	if c.AtEOF && len(bytes.TrimSpace(c.Unread())) == 0 {
		return record.ErrorAt(0, "the file is empty, which is usually a failed export")
	}
	h := record.PositionalHeader(names)
	best := -1
	for _, delimiter := range delimiters {
		c.use(delimiter)
		widths, err := c.sampleWidths(len(names), widthSample)
		if err != nil {
			return err
		}
		if fitting := widths[len(names)] + widths[len(names)+1]; fitting > best {
			h.Delimiter = delimiter
			best = fitting
		}
	}
	c.use(h.Delimiter)
	c.record.Header = h
	c.record.Width = len(names)
	return nil
}

// settleWidth decides, once for the file, whether rows end in a delimiter that
// the header lacks, or the reverse. Deciding row by row would let a stray
// delimiter shift the values of any row whose last field is empty.
func (c *reader) settleWidth() error {
	named, width := len(c.record.Header.Names), c.record.Width
	widths, err := c.sampleWidths(named, 1)
	if err != nil || widths[width] > 0 {
		return err
	}
	widths, err = c.sampleWidths(named, widthSample)
	for _, other := range []int{named, width + 1} {
		if widths[other] > 2*widths[c.record.Width] {
			c.record.Width = other
		}
	}
	return err
}

// sampleWidths counts the coming rows by their number of fields, leaving out
// those with a value beyond the named ones.
func (c *reader) sampleWidths(named, rows int) (map[int]int, error) {
	widths := map[int]int{}
	for offset := 0; rows > 0 && offset < text.BufferSize; {
		if size := c.skippedAt(offset); size > 0 {
			offset += size
			continue
		}
		size, err := c.splitAt(offset)
		if isMalformed(err) {
			break // it is reported when its row is read
		}
		if err != nil || size == 0 {
			return widths, err
		}
		offset += size
		if record.IsEmptyRow(c.cells) {
			continue
		}
		rows--
		if len(record.WithoutTrailingBlanks(c.cells)) <= named {
			widths[len(c.cells)]++
		}
	}
	return widths, nil
}

// skippedAt returns the size of the line that lies offset bytes ahead, if `skip_matching` leaves it out.
func (c *reader) skippedAt(offset int) int {
	if c.Skip == nil {
		return 0
	}
	line := c.Unread()[offset:]
	if end := bytes.IndexAny(line, "\r\n"); end > 0 && c.Skip.Match(line[:end]) {
		return end + 1
	}
	return 0
}

// keepAbove keeps a line that is not the header, until it is known how to split it.
func (c *reader) keepAbove(line []byte) {
	if c.MatchesSkip(line) || c.aboveSize+len(line) > record.MaxAbove {
		return
	}
	c.aboveSize += len(line)
	c.above = append(c.above, record.TailLine{Line: c.Line, Text: bytes.Clone(line)})
}

// recordsAbove returns the lines above the header that have as many fields as a row.
func (c *reader) recordsAbove() (records []*record.Record) {
	size := 0
	for _, line := range c.above {
		if _, err := c.split(line.Text, true); err != nil || size > record.MaxAbove {
			continue
		}
		rec := &record.Record{Line: line.Line, Header: c.record.Header, Width: c.record.Width, Cells: record.CloneCells(c.cells)}
		c.fit(rec)
		if rec.Ragged {
			continue
		}
		size += record.CellSize * len(rec.Cells)
		records = append(records, rec)
	}
	return records
}
