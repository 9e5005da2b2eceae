package record

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// widthSample is how many rows may vote on whether rows end in a delimiter.
const widthSample = 100

// findHeader consumes the lines up to and including the header.
func (c *csvReader) findHeader(match func(*Header) (int, error), delimiters []string) error {
	search := headerSearch{match: match}
	for c.line <= maxTitleLines {
		line, size, err := c.physicalLine()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if err := c.check(line, c.line); err != nil {
			return err
		}
		if bytes.IndexByte(line, 0) >= 0 {
			return errorAt(c.line, "the file holds NUL bytes, so it is not text in %s; if it is UTF-16, set `encoding: utf-16le` under `read`", c.encoding)
		}
		if err := c.offerLine(&search, candidates(line, delimiters)); err != nil {
			return err
		}
		if search.found != nil {
			return c.consumeHeader(search.found)
		}
		c.keepAbove(c.unread()[:len(line)]) // reading on may have moved the line
		c.pos, c.line = c.pos+size, c.line+1
	}
	return search.failure()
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

func (c *csvReader) offerLine(search *headerSearch, delimiters []string) error {
	for _, delimiter := range delimiters {
		c.use(delimiter)
		_, err := c.splitAt(0)
		fault, isFault := errors.AsType[*Error](err)
		switch {
		case err == nil && !isEmptyRow(c.cells):
			search.offer(c.line, delimiter, c.cells)
		case isFault && fault.Reason == tooWide:
			search.missed(c.locate(err), maxColumns)
		case isFault && fault.Setting != "": // a title may have stray quotes
			search.missed(c.locate(err), -1)
		case err != nil:
			return c.locate(err)
		}
	}
	return nil
}

func (c *csvReader) consumeHeader(h *Header) error {
	c.use(h.Delimiter)
	size, err := c.splitAt(0)
	if err != nil {
		return err
	}
	if err := c.check(c.unread()[:size], c.line); err != nil {
		return err
	}
	c.record.Header, c.record.Width = h, len(c.cells)
	c.spaced = c.spaces > 0 && c.spaces >= len(h.Names)-1
	c.pos, c.line = c.pos+size, c.line+1+c.breaks
	return nil
}

// assumeHeader picks the delimiter by which the most rows fit the names.
func (c *csvReader) assumeHeader(names []string, delimiters []string) error {
	if c.atEOF && len(bytes.TrimSpace(c.unread())) == 0 {
		return errorAt(0, "the file is empty, which is usually a failed export")
	}
	h, best := positionalHeader(names), -1
	for _, delimiter := range delimiters {
		c.use(delimiter)
		widths, err := c.sampleWidths(len(names), widthSample)
		if err != nil {
			return err
		}
		if fitting := widths[len(names)] + widths[len(names)+1]; fitting > best {
			h.Delimiter, best = delimiter, fitting
		}
	}
	c.use(h.Delimiter)
	c.record.Header, c.record.Width = h, len(names)
	return nil
}

// settleWidth decides, once for the file, whether rows end in a delimiter that
// the header lacks, or the reverse. Deciding row by row would let a stray
// delimiter shift the values of any row whose last field is empty.
func (c *csvReader) settleWidth() error {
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
func (c *csvReader) sampleWidths(named, rows int) (map[int]int, error) {
	widths := map[int]int{}
	for offset := 0; rows > 0 && offset < textBufferSize; {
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
		if offset += size; isEmptyRow(c.cells) {
			continue
		}
		if rows--; len(withoutTrailingBlanks(c.cells)) <= named {
			widths[len(c.cells)]++
		}
	}
	return widths, nil
}

// skippedAt returns the size of the line that lies offset bytes ahead, if `skip_matching` leaves it out.
func (c *csvReader) skippedAt(offset int) int {
	if c.skip == nil {
		return 0
	}
	line := c.unread()[offset:]
	if end := bytes.IndexAny(line, "\r\n"); end > 0 && c.skip.Match(line[:end]) {
		return end + 1
	}
	return 0
}
