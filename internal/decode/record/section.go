package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
)

// A section is a run of records with a header and a footer of its own: a sheet,
// a member of an archive, or else the whole file.

// walk is one pass through the sections of a file.
type walk struct {
	visit   func(*Reader) error
	offset  int64 // the lines of the sections so far
	left    int64 // the bytes that may yet be unpacked
	members int   // so far
	aside   *walk // through the members that are not loaded, once there are any
}

// Sections gives visit a reader for each section in turn, which it must read to
// its end or else return an error. An *Error comes back with its Section.
func (f *File) Sections(options Options, visit func(*Reader) error) error {
	return f.read(&walk{visit: visit, left: maxUnpacked}, options)
}

func (f *File) read(w *walk, options Options) error {
	r := &Reader{Section: f.section, walk: w}
	defer r.Close()
	switch err := f.start(r, options); {
	case options.MayBeEmpty && isEmptiness(err):
		return nil
	case err != nil:
		return err
	case r.sections != nil:
		return r.sections()
	}
	return r.pass()
}

// pass hands over the reader of one section, and counts its lines.
func (r *Reader) pass() error {
	w := r.walk
	if r.Section == "" {
		return w.visit(r)
	}
	next, last := r.Next, int64(0)
	r.Offset, r.Next = w.offset, func() (*Record, error) {
		rec, err := next()
		if err == nil {
			rec.Offset, last = r.Offset, rec.Line
		}
		return rec, err
	}
	if err := w.visit(r); err != nil {
		return err
	}
	if r.lines != nil {
		last = max(last, r.lines())
	}
	w.offset += last
	return nil
}

// Open starts reading the file from the top, and on through all its sections.
// The reader's fields are those of the section at hand. The caller must close it.
func (f *File) Open(options Options) (*Reader, error) {
	var failure error
	pull, stop := iter.Pull(func(yield func(*Reader) bool) {
		failure = f.Sections(options, func(section *Reader) error {
			if !yield(section) {
				return io.EOF
			}
			return nil
		})
	})
	section, more := pull()
	if !more {
		return nil, failure
	}
	r := &Reader{Header: section.Header, ArrayPath: section.ArrayPath, Section: section.Section}
	r.onClose(stop)
	r.Next = func() (*Record, error) {
		for ; more; section, more = pull() {
			r.Header, r.ArrayPath, r.Section, r.Offset = section.Header, section.ArrayPath, section.Section, section.Offset
			if rec, err := section.Next(); !errors.Is(err, io.EOF) {
				return rec, within(section.Section, err)
			}
		}
		if failure != nil {
			return nil, failure
		}
		return nil, io.EOF
	}
	return r, nil
}

// inner names the sheet or member of the file that is at position i.
func (f *File) inner(kind string, i int, name string, options Options) string {
	section := fmt.Sprintf("%s %.200q", kind, name)
	if options.Private {
		section = fmt.Sprintf("%s %d", kind, i+1)
	}
	if f.section == "" {
		return section
	}
	return f.section + ", " + section
}

// within says in which section a fault lies, unless it names one further in.
func within(section string, err error) error {
	fault, ok := errors.AsType[*Error](err)
	if !ok || fault.Section != "" {
		return err
	}
	placed := *fault
	placed.Section = section
	return &placed
}

// maxNamed is how many sheets or members a message names.
const maxNamed = 50

// listed names sheets or members in a message.
func listed(names []string) string {
	if len(names) > maxNamed {
		return fmt.Sprintf("%.200q and %d more", names[:maxNamed], len(names)-maxNamed)
	}
	return fmt.Sprintf("%.200q", names)
}

// warnOf passes on a warning about some sheets or members, which take the place of its one verb.
func (f *File) warnOf(options Options, format string, names []string) {
	switch {
	case options.Notes == nil || len(names) == 0:
	case options.Private:
		options.Notes.Warn(f.section, fmt.Sprintf(format, fmt.Sprintf("(%d of them)", len(names))))
	default:
		options.Notes.Warn(f.section, fmt.Sprintf(format, listed(names)))
	}
}

// maxWarnings bounds those of an archive with thousands of members.
const maxWarnings = 20

// Warn adds a warning about a section.
func (n *Notes) Warn(section, warning string) {
	if section != "" {
		warning = section + ": " + warning
	}
	if len(n.Warnings) < maxWarnings {
		n.Warnings = append(n.Warnings, warning)
	} else if len(n.Warnings) == maxWarnings {
		n.Warnings = append(n.Warnings, "later sheets or members have warnings too")
	}
}

// lineCounter counts all the lines of a text, so that no setting that leaves
// some out moves the next section's, by which its repairs are found.
type lineCounter struct {
	io.Reader
	ended int64
	open  bool // the last line has no end yet
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if text := bytes.TrimRight(p[:n], "\x00"); len(text) > 0 { // as UTF-16 ends a line
		c.ended, c.open = c.ended+int64(bytes.Count(text, []byte("\n"))), text[len(text)-1] != '\n'
	}
	return n, err
}

func (c *lineCounter) lines() int64 {
	if c.open {
		return c.ended + 1
	}
	return c.ended
}
