package xlsx

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/orderly/orderly/internal/format/archive"
	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/format/text"
)

var (
	errHugeWorkbook  = overLimit("the workbook is larger than the limit of 1 GiB unpacked")
	errDenseWorkbook = overLimit("the workbook unpacks to more than the limit of 64 MiB and 200 times its size")

	usualFirstPart   = regexp.MustCompile(`^(\[content_types\]\.xml|_rels/|docprops/|xl/(_rels/|worksheets/|theme/|\w+\.xml))`)
	declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([^"']*)`)
)

func overLimit(what string) *record.Error {
	return record.ErrorAt(0, "%s; save the sheet of orders by itself, or as CSV", what)
}

// Corrupt words an error as the rejection of a workbook, unless it is one already.
func Corrupt(line int64, err error) error { return record.Corrupt("xlsx file", line, "", err) }

// Starts reports whether a zip file starts as a workbook does. That is all there is to go by if it is cut short.
func Starts(head []byte) bool {
	const firstName = 30 // where the name of the first member starts
	return usualFirstPart.MatchString(archive.PartName(string(head[min(firstName, len(head)):])))
}

// IsWorkbook tells a workbook from an archive.
func IsWorkbook(z *archive.Zip) bool {
	return slices.ContainsFunc(z.File, func(member *zip.File) bool {
		name := archive.PartName(member.Name)
		return name == "_rels/.rels" || name == "xl/workbook.xml" || name == "xl/worksheets/sheet1.xml"
	})
}

// parts are the members of a workbook's zip file.
type parts struct {
	in     *input.Input
	all    []*zip.File
	byName map[string]*zip.File // by archive.PartName
}

func openParts(in *input.Input, z *archive.Zip) (*parts, error) {
	p := &parts{in: in, all: z.File, byName: map[string]*zip.File{}}
	var unpacked uint64
	for _, part := range z.File {
		if err := archive.CheckMethod(part); err != nil {
			return nil, err
		}
		p.byName[archive.PartName(part.Name)] = part
		// Parts may overlap, so their packed sizes need not add up to the file's.
		unpacked += min(max(part.UncompressedSize64, part.CompressedSize64), archive.MaxUnpacked+1)
	}
	switch size := max(int64(unpacked), z.Size); {
	case size > archive.MaxUnpacked:
		return nil, errHugeWorkbook
	case size > archive.Limit(in):
		return nil, errDenseWorkbook
	}
	if err := in.Unpacked(int64(unpacked)); err != nil {
		return nil, err
	}
	return p, z.Fetch()
}

// verify checks the checksums of some parts, so that damage shows even in those that are not read.
func (p *parts) verify(wanted func(*zip.File) bool) error {
	for _, part := range p.all {
		if !wanted(part) {
			continue
		}
		content, err := part.Open()
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, cancellable{content, p.in})
		if err := errors.Join(err, content.Close()); err != nil {
			return err
		}
	}
	return nil
}

// cancellable stops reading a part once the context is done, since a small part can take long to unpack.
type cancellable struct {
	io.Reader
	in *input.Input
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.in.Cancelled(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}

func (p *parts) named(name string) *zip.File { return p.byName[archive.PartName(name)] }

func (p *parts) has(name string) bool { return p.named(name) != nil }

// read gives use a part, which is open until it returns.
func (p *parts) read(name string, use func(*xmlPart) error) error {
	if !p.has(name) {
		return errors.New("it lacks the part " + name[:min(len(name), maxTagName)])
	}
	content, err := p.named(name).Open()
	if err != nil {
		return err
	}
	defer content.Close()
	in := &input.Input{File: p.in.File, Budget: p.in.Budget}
	defer in.Release()
	src, err := inUTF8(in.Buffer(cancellable{content, in}))
	if err != nil {
		return err
	}
	return use(&xmlPart{window: text.NewWindow(in, src)})
}

// inUTF8 heeds the encoding that a part declares.
func inUTF8(src *bufio.Reader) (io.Reader, error) {
	head, err := input.Head(src)
	declared := declaredEncoding.FindSubmatch(head)
	if declared == nil || bytes.EqualFold(declared[1], []byte("utf-8")) {
		return src, err
	}
	encoding, err := htmlindex.Get(string(declared[1]))
	if err != nil {
		return nil, errors.New("its encoding is unknown")
	}
	return encoding.NewDecoder().Reader(src), nil
}

// scanTags visits every start tag of a part.
func (p *parts) scanTags(name string, visit func(*xmlPart) error) error {
	return p.read(name, func(part *xmlPart) error {
		for part.nextTag() {
			if err := visit(part); err != nil {
				return err
			}
		}
		return part.failure()
	})
}
