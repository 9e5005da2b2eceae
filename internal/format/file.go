package format

import (
	"context"
	"errors"
	"io"
	"iter"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/pgp"
	"github.com/orderly/orderly/internal/format/record"
)

// File is a stored file. It can be read more than once, even at the same time, by one goroutine.
type File struct {
	*input.File
	// The names of a workbook's sheets, and of an archive's members that are not hidden. They are set once the file is opened.
	Sheets, HiddenSheets, Members []string
	// Untrusted says why a PGP message could not be opened, or failed its checks. It takes precedence over any error in the content.
	Untrusted error

	keys *pgp.Keys
}

// NewFile fetches nothing yet. The caller must close the file. keys may be nil.
func NewFile(ctx context.Context, path string, size int64, open input.Opener, keys *pgp.Keys) *File {
	return &File{File: input.NewFile(ctx, path, size, open), keys: keys}
}

// Sections gives visit a reader for each section in turn, which it must read to its end
// or else return an error. A section is a run of records with a header and a footer of its
// own: a sheet, a member of an archive, or else the whole file. A *record.Error names its section.
func (f *File) Sections(options record.Options, visit func(*record.Reader) error) error {
	w := &walk{file: f, visit: visit, budget: input.Budget{Left: input.MaxUnpacked}}
	return w.read(f.File, options)
}

// walk is one pass through the sections of a file.
type walk struct {
	file     *File
	visit    func(*record.Reader) error
	budget   input.Budget
	offset   int64 // the lines of the sections so far
	members  int   // so far
	unloaded *walk // through the members that are not loaded, once there are any
}

// pass hands over the reader of one section, and counts its lines.
func (w *walk) pass(r *record.Reader) error {
	if r.Section == "" {
		return w.visit(r)
	}
	var last int64
	next := r.Next
	r.Offset = w.offset
	r.Next = func() (*record.Record, error) {
		rec, err := next()
		if err == nil {
			rec.Offset = r.Offset
			last = rec.Line
		}
		return rec, err
	}
	if err := w.visit(r); err != nil {
		return err
	}
	if r.Lines != nil {
		last = max(last, r.Lines())
	}
	w.offset += last
	return nil
}

// Cursor reads on through all the sections of a file.
type Cursor struct {
	*record.Reader // of the section at hand

	pull    func() (*record.Reader, bool)
	stop    func()
	failure error // once there are no more sections
}

// Open starts reading the file from the top. The caller must close the cursor.
func (f *File) Open(options record.Options) (*Cursor, error) {
	c := &Cursor{}
	c.pull, c.stop = iter.Pull(func(yield func(*record.Reader) bool) {
		c.failure = f.Sections(options, func(section *record.Reader) error {
			if !yield(section) {
				return io.EOF
			}
			return nil
		})
		if c.failure == nil {
			c.failure = io.EOF
		}
	})
	if c.Reader, _ = c.pull(); c.Reader == nil {
		return nil, c.failure
	}
	return c, nil
}

// Next returns io.EOF after the last record of the last section.
func (c *Cursor) Next() (*record.Record, error) {
	for c.failure == nil {
		if rec, err := c.Reader.Next(); !errors.Is(err, io.EOF) {
			return rec, record.Within(c.Section, err)
		}
		if section, more := c.pull(); more {
			c.Reader = section
		}
	}
	return nil, c.failure
}

// Close releases the cursor's streams and buffers.
func (c *Cursor) Close() { c.stop() }
