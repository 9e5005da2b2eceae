package format

import (
	"bytes"
	"io"
)

// lineCounter counts all the lines of a member, even those that a setting leaves out. Repairs are
// found by line, so a change of settings must not move the lines of the next section.
type lineCounter struct {
	io.Reader
	ended int64
	open  bool // the last line has no end yet
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if read := bytes.TrimRight(p[:n], "\x00"); len(read) > 0 { // in UTF-16 a NUL follows the line feed
		c.ended += int64(bytes.Count(read, []byte("\n")))
		c.open = read[len(read)-1] != '\n'
	}
	return n, err
}

func (c *lineCounter) lines() int64 {
	if c.open {
		return c.ended + 1
	}
	return c.ended
}
