package record

import (
	"errors"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// errNoCells is the failure to find a header in a sheet that is quite empty.
var errNoCells = errorAt(0, "there is no header: the sheet is empty")

const hiddenSheetsWarning = "the hidden sheets %s are left out; to load one, give its name in `sheet` under `read`"

func (f *File) startWorkbook(r *Reader, z *zipFile, options Options) (err error) {
	defer shield("xlsx", &err)
	switch {
	case options.Each != "":
		return errNoArrays("is a workbook")
	case options.Format != "" && options.Format != "xlsx":
		return errorAt(0, "the file is an xlsx workbook, but `format` under `read` is %s", options.Format)
	}
	archive, err := f.openArchive(r, z)
	if err != nil {
		return corruptWorkbook(0, err)
	}
	book, err := archive.workbook()
	if err != nil {
		return corruptWorkbook(0, err)
	}
	f.root.Sheets = book.names(func(int) bool { return true })
	f.root.HiddenSheets = book.names(func(i int) bool { return book.sheets[i].hidden })
	chosen, err := book.choose(options)
	if err != nil {
		return err
	}
	if book.formats, err = readNumberFormats(book); err != nil {
		return corruptWorkbook(0, err)
	}
	if book.strings, err = f.readSharedStrings(r, book); err != nil {
		return corruptWorkbook(0, err)
	}
	book.asideStrings = *book.strings
	r.sections = func() error { return book.readSheets(r.walk, chosen, options) }
	return nil
}

func (b *workbook) names(wanted func(i int) bool) (names []string) {
	for i, s := range b.sheets {
		if wanted(i) {
			names = append(names, s.name)
		}
	}
	return names
}

// choose returns the positions of the sheets to read, in order.
func (b *workbook) choose(options Options) ([]int, error) {
	if options.Sheets == nil {
		return []int{max(slices.IndexFunc(b.sheets, func(s sheet) bool { return !s.hidden }), 0)}, nil
	}
	var chosen []int
	hidden := map[int]bool{} // and matched by a glob
	for _, wanted := range options.Sheets {
		if i := slices.IndexFunc(b.sheets, func(s sheet) bool { return strings.EqualFold(s.name, wanted) }); i >= 0 {
			chosen = append(chosen, i)
			continue
		} else if !strings.ContainsAny(wanted, "*?[{") {
			return nil, b.errNoSheet(wanted)
		}
		for i, s := range b.sheets {
			if matches, _ := doublestar.Match(strings.ToLower(wanted), strings.ToLower(s.name)); matches && s.hidden { // a malformed glob matches none
				hidden[i] = true
			} else if matches {
				chosen = append(chosen, i)
			}
		}
	}
	if chosen == nil {
		return nil, b.errNoSheet(options.Sheets[0])
	}
	slices.Sort(chosen)
	b.file.warnOf(options, hiddenSheetsWarning,
		b.names(func(i int) bool { return hidden[i] && !slices.Contains(chosen, i) }))
	return slices.Compact(chosen), nil
}

func (b *workbook) errNoSheet(wanted string) error {
	return errorAt(0, "there is no sheet %q; set `sheet` under `read` to one of %s", wanted, listed(b.file.root.Sheets))
}

// readSheets passes over the empty sheets that a new workbook comes with, unless all are.
func (b *workbook) readSheets(w *walk, chosen []int, options Options) error {
	empty := 0
	for _, i := range chosen {
		r := &Reader{Section: b.file.section, walk: w}
		if len(chosen) > 1 {
			r.Section = b.file.inner("sheet", i, b.sheets[i].name, options)
		}
		err := b.startSheet(r, i, options)
		if err == nil {
			err = r.pass()
		}
		r.Close()
		if err == nil && options.Sheets == nil && options.Aside != nil {
			b.offerOthers(i, options)
		}
		if errors.Is(err, errNoCells) {
			if empty++; empty < len(chosen) {
				continue
			}
		}
		if err != nil {
			return within(r.Section, err)
		}
	}
	return nil
}

func (b *workbook) startSheet(r *Reader, i int, options Options) (err error) {
	defer shield("xlsx", &err)
	s, err := b.openSheet(r, i)
	if err != nil {
		return corruptWorkbook(0, err)
	}
	if s.merges, err = b.readMerges(i); err != nil {
		return corruptWorkbook(0, err)
	}
	score, err := s.findHeader(options)
	fault, isFault := errors.AsType[*Error](err)
	switch {
	case isFault && options.Sheets == nil && len(b.sheets) > 1:
		return errorAt(fault.Line, "%s; for another sheet, set `sheet` under `read` to one of %s", fault.Reason, listed(b.names(func(j int) bool { return j != i })))
	case isFault && r.Section != b.file.section && !errors.Is(err, errNoCells):
		return &Error{Line: fault.Line, Column: fault.Column, Reason: fault.Reason + "; if this sheet has no orders, leave it out of `sheet`"}
	case err != nil:
		return err
	}
	b.score = score
	s.serve(r, options)
	return nil
}

// serve has a reader give the rows below the header.
func (s *sheetReader) serve(r *Reader, options Options) {
	s.footer, s.tail, s.sieve = options.Footer, options.Tail, newSieve(options, s.record.Header)
	r.Header, r.Next, r.lines = s.record.Header, s.next, s.lines
	r.Above = s.recordsAbove()
}

// offerOthers passes on the visible sheets that have the header of the one that is loaded, and warns of hidden ones.
func (b *workbook) offerOthers(loaded int, options Options) {
	var hidden []string
	for i, other := range b.sheets {
		if i == loaded {
			continue
		}
		r := &Reader{Section: b.file.inner("sheet", i, other.name, options)}
		switch {
		case !b.startOther(r, i, options):
		case !other.hidden:
			_ = options.Aside(OtherSheet, r) // the faults of a sheet that is not loaded do not matter
		case !options.NoHeader:
			hidden = append(hidden, other.name)
		}
		r.Close()
	}
	b.file.warnOf(options, hiddenSheetsWarning, hidden)
}

// startOther reports whether a sheet that is not loaded has a header that fits as well as the loaded one's.
func (b *workbook) startOther(r *Reader, i int, options Options) bool {
	defer shield("xlsx", new(error))
	s, err := b.openSheet(r, i)
	if err != nil {
		return false
	}
	options.Tail, options.Notes = nil, nil
	s.rows.strings = &b.asideStrings
	score, err := s.findHeader(options)
	if err != nil || score < b.score {
		return false
	}
	s.serve(r, options)
	return true
}
