package format

import (
	"errors"
	"io"

	"github.com/orderly/orderly/internal/format/archive"
	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/format/unpack"
	"github.com/orderly/orderly/internal/format/xlsx"
)

const (
	maxMembers  = 10_000  // that are read, in all of a file's archives
	maxUnloaded = 1 << 30 // bytes unpacked, of the members that are only looked at
	maxNesting  = 2       // archives within one another
)

var (
	errManyMembers = record.ErrorAt(0, "the zip archive has more than the limit of 10,000 members to read; split it, or set `member` under `read`")
	errDeepZip     = record.ErrorAt(0, "the zip archives are nested deeper than the limit of 2; send the inner ones by themselves")
)

// readZip reads a workbook as one, and any other zip file as an archive.
func (w *walk) readZip(in *input.Input, content input.Content, options record.Options) error {
	head, _ := input.Head(content.Reader) // it has been read before
	startsAsWorkbook := xlsx.Starts(head)
	z, err := archive.Open(in, content)
	switch {
	case err != nil && startsAsWorkbook:
		return xlsx.Corrupt(0, err)
	case err != nil:
		return archive.Corrupt(err)
	}
	if err := refuseForeignZip(z); err != nil {
		return err
	}
	if xlsx.IsWorkbook(z) {
		return w.readWorkbook(in, z, options)
	}
	return w.readArchive(in, z, options)
}

func (w *walk) readWorkbook(in *input.Input, z *archive.Zip, options record.Options) error {
	switch {
	case options.Each != "":
		return errNoArrays("is a workbook")
	case options.Format != "" && options.Format != "xlsx":
		return record.ErrorAt(0, "the file is an xlsx workbook, but `format` under `read` is %s; correct that, or leave the file out with `exclude`", options.Format)
	}
	book, err := xlsx.Open(in, z)
	if err != nil {
		return err
	}
	w.file.Sheets, w.file.HiddenSheets = book.Sheets()
	return book.Read(options, w.pass)
}

func (w *walk) readArchive(in *input.Input, z *archive.Zip, options record.Options) error {
	if in.Depth == maxNesting {
		return errDeepZip
	}
	choice, err := z.Choose(options, Known)
	if in.Depth == 0 {
		w.file.Members = choice.All
	}
	switch {
	case errors.Is(err, archive.ErrEmpty):
		return empty(options, err)
	case err != nil:
		return err
	}
	w.members += len(choice.Chosen)
	if w.members > maxMembers {
		return errManyMembers
	}
	if err := z.Admit(choice.Chosen); err != nil {
		return err
	}
	options.Member = "" // it names those of the outermost archive
	for i, m := range choice.Chosen {
		section := options.SectionName(in.Section, "member", i, m.Path)
		if err := w.readMember(in.File, m, section, options); err != nil {
			return record.Within(section, err)
		}
	}
	if options.Unloaded != nil {
		w.offerUnknown(in.File, choice, options)
	}
	return nil
}

// offerUnknown passes on the members that are left out for their extensions. They are numbered after the loaded ones.
func (w *walk) offerUnknown(outer *input.File, choice archive.Choice, options record.Options) {
	if w.unloaded == nil {
		offer := options.Unloaded
		visit := func(r *record.Reader) error { return offer(record.OtherMember, r) }
		w.unloaded = &walk{file: w.file, visit: visit, budget: input.Budget{Left: maxUnloaded}}
	}
	options.Tail = nil
	options.Unloaded = nil
	options.Notes = nil
	for i, m := range choice.Unknown {
		w.unloaded.members++
		if w.unloaded.members > maxMembers || w.unloaded.budget.Left <= 0 {
			return
		}
		section := options.SectionName(outer.Section, "member", len(choice.Chosen)+i, m.Path)
		_ = w.unloaded.readMember(outer, m, section, options) // the faults of a member that is not loaded do not matter
	}
}

func (w *walk) readMember(outer *input.File, m archive.Member, section string, options record.Options) error {
	if m.UncompressedSize64 == 0 {
		return empty(options, errEmpty)
	}
	stored, err := m.Open()
	if err != nil {
		return archive.Corrupt(err)
	}
	defer stored.Close()
	content := &unpack.Stream{In: &input.Input{File: outer, Budget: &w.budget}, Src: stored, Method: "zip"}
	packedSize := min(max(int64(m.CompressedSize64), 1), outer.Size)
	inner := outer.Member(m.Path, section, packedSize, content)
	defer inner.Close()
	if m.UncompressedSize64 <= input.SmallFile { // read it whole first, so that damage is reported as a bad checksum and not as bad content
		if _, err := inner.Keep(content); err != nil {
			return err
		}
	}
	if err := w.read(inner, options); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, content) // the checksum comes last
	return err
}
