// Package xlsx reads the sheets of Excel workbooks.
package xlsx

import (
	"archive/zip"
	"errors"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/orderly/orderly/internal/format/archive"
	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
)

const hiddenSheetsWarning = "the hidden sheets %s are left out; to load one, give its name in `sheet` under `read`"

// smallPart is the size up to which a part is verified before anything is read.
// Damage is then reported as a bad checksum, and not as bad content.
const smallPart = 1 << 20

// Open reads the list of sheets.
func Open(in *input.Input, z *archive.Zip) (*Workbook, error) {
	parts, err := openParts(in, z)
	if err == nil {
		err = parts.verify(func(part *zip.File) bool { return part.UncompressedSize64 <= smallPart })
	}
	if err != nil {
		return nil, Corrupt(0, err)
	}
	book, err := parts.workbook()
	if err != nil {
		return nil, Corrupt(0, err)
	}
	return book, nil
}

// Sheets returns the names of all the sheets, and of those that are hidden.
func (b *Workbook) Sheets() (all, hidden []string) {
	return b.names(func(int) bool { return true }), b.names(func(i int) bool { return b.sheets[i].hidden })
}

// Read gives visit a reader for each sheet that the options choose.
// It passes over the empty ones that a new workbook comes with, unless all are.
func (b *Workbook) Read(options record.Options, visit func(*record.Reader) error) error {
	chosen, err := b.choose(options)
	if err != nil {
		return err
	}
	if err := b.prepare(chosen); err != nil {
		return Corrupt(0, err)
	}
	empty := 0
	for _, i := range chosen {
		section := b.in.Section
		if len(chosen) > 1 {
			section = options.SectionName(section, "sheet", i, b.sheets[i].name)
		}
		err := b.readSheet(i, section, options, visit)
		if errors.Is(err, errNoCells) {
			empty++
			if empty < len(chosen) {
				continue
			}
		}
		if err != nil {
			return record.Within(section, err)
		}
		if options.Sheets == nil && options.Unloaded != nil {
			b.offerOthers(i, options)
		}
	}
	return nil
}

// prepare reads what the sheets share, and verifies the large parts. The chosen sheets are verified as they are read.
func (b *Workbook) prepare(chosen []int) (err error) {
	isChosen := map[*zip.File]bool{}
	for _, i := range chosen {
		isChosen[b.named(b.sheets[i].part)] = true
	}
	if err := b.verify(func(part *zip.File) bool { return part.UncompressedSize64 > smallPart && !isChosen[part] }); err != nil {
		return err
	}
	if b.formats, err = readNumberFormats(b); err != nil {
		return err
	}
	if b.strings, err = readSharedStrings(b); err != nil {
		return err
	}
	b.unloadedStrings = *b.strings
	return nil
}

func (b *Workbook) names(wanted func(i int) bool) (names []string) {
	for i, s := range b.sheets {
		if wanted(i) {
			names = append(names, s.name)
		}
	}
	return names
}

// choose returns the positions of the sheets to read, in order.
func (b *Workbook) choose(options record.Options) ([]int, error) {
	if options.Sheets == nil {
		return []int{max(slices.IndexFunc(b.sheets, func(s sheet) bool { return !s.hidden }), 0)}, nil
	}
	var chosen []int
	hidden := map[int]bool{} // the hidden sheets that a glob matches
	for _, wanted := range options.Sheets {
		if i := slices.IndexFunc(b.sheets, func(s sheet) bool { return strings.EqualFold(s.name, wanted) }); i >= 0 {
			chosen = append(chosen, i)
			continue
		}
		if !strings.ContainsAny(wanted, "*?[{") {
			return nil, b.errNoSheet(wanted)
		}
		for i, s := range b.sheets {
			matches, _ := doublestar.Match(strings.ToLower(wanted), strings.ToLower(s.name)) // a malformed glob matches none
			if matches && s.hidden {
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
	options.WarnOf(b.in.Section, hiddenSheetsWarning,
		b.names(func(i int) bool { return hidden[i] && !slices.Contains(chosen, i) }))
	return slices.Compact(chosen), nil
}

func (b *Workbook) errNoSheet(wanted string) error {
	all, _ := b.Sheets()
	return record.ErrorAt(0, "there is no sheet %q; set `sheet` under `read` to one of %s", wanted, record.Listed(all))
}

func (b *Workbook) readSheet(i int, section string, options record.Options, visit func(*record.Reader) error) error {
	name := b.sheets[i].part
	if name == "" {
		return Corrupt(0, errors.New("the sheet, or the link to it, is missing"))
	}
	s := &sheetReader{rows: sheetRows{strings: b.strings, formats: b.formats}}
	if err := b.read(name, s.merges.read); err != nil {
		return Corrupt(0, err)
	}
	return b.read(name, func(part *xmlPart) (err error) {
		s.rows.part = part
		if b.score, err = s.findHeader(options); err != nil {
			return b.advise(err, i, section, options)
		}
		return visit(s.reader(section, options))
	})
}

// advise adds a remedy by `sheet` to the failure to find a sheet's header.
func (b *Workbook) advise(err error, i int, section string, options record.Options) error {
	fault, isFault := errors.AsType[*record.Error](err)
	switch {
	case isFault && options.Sheets == nil && len(b.sheets) > 1:
		others := b.names(func(j int) bool { return j != i })
		return record.ErrorAt(fault.Line, "%s; for another sheet, set `sheet` under `read` to one of %s", fault.Reason, record.Listed(others))
	case isFault && section != b.in.Section && !errors.Is(err, errNoCells):
		return &record.Error{Line: fault.Line, Column: fault.Column, Reason: fault.Reason + "; if this sheet has no orders, leave it out of `sheet`"}
	}
	return err
}

// offerOthers passes on the visible sheets whose header fits as well as that of the loaded one, and warns of hidden ones.
func (b *Workbook) offerOthers(loaded int, options record.Options) {
	unloaded := options
	unloaded.Tail = nil
	unloaded.Notes = nil
	var hidden []string
	for i, other := range b.sheets {
		if i == loaded {
			continue
		}
		// The faults of a sheet that is not loaded do not matter.
		_ = b.read(other.part, func(part *xmlPart) error {
			s := &sheetReader{rows: sheetRows{part: part, strings: &b.unloadedStrings, formats: b.formats}}
			score, err := s.findHeader(unloaded)
			switch {
			case err != nil || score < b.score:
				return err
			case !other.hidden:
				return options.Unloaded(record.OtherSheet, s.reader(options.SectionName(b.in.Section, "sheet", i, other.name), unloaded))
			case !options.NoHeader:
				hidden = append(hidden, other.name)
			}
			return nil
		})
	}
	options.WarnOf(b.in.Section, hiddenSheetsWarning, hidden)
}
