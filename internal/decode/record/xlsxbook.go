package record

import (
	"encoding/xml"
	"errors"
	"path"
	"slices"
	"strings"
)

const (
	maxSheets    = 10_000
	maxSheetName = 1000 // bytes, of its name and the id of its link
)

var (
	errNoWorkbook = errorAt(0, "the file is an Office document, but has no workbook with sheets in it")
	errManySheets = overLimit("the workbook is beyond the limits of 10,000 sheets and 1,000 bytes for a sheet's name")
)

// workbook is what the main part of a workbook says.
type workbook struct {
	*archive
	name     string
	sheets   []sheet
	from1904 bool
	score    int // how well the header fits, in the sheet that was read last

	formats      numberFormats
	strings      *sharedStrings
	asideStrings sharedStrings // the same, with a limit of their own, for sheets that are only looked at
}

type sheet struct {
	name   string
	link   string // its id
	part   string // where that leads, or ""
	hidden bool
}

func (a *archive) workbook() (*workbook, error) {
	if !a.has("_rels/.rels") {
		return nil, errNoWorkbook
	}
	name, err := a.follow("", ofType("/officeDocument"))
	if err != nil {
		return nil, err
	} else if name == "" {
		return nil, errNoWorkbook
	}
	book := &workbook{archive: a, name: name}
	memory := meter{file: a.file}
	err = a.scanTags(name, func(part *xmlPart, tag xml.StartElement) error {
		switch {
		case part.in("workbook", "workbookPr"):
			flag := attribute(tag, "date1904")
			book.from1904 = flag == "1" || strings.EqualFold(flag, "true")
		case part.in("sheets", "sheet"):
			s := sheet{name: attribute(tag, "name"), link: attribute(tag, "id"), hidden: strings.HasSuffix(strings.ToLower(attribute(tag, "state")), "hidden")}
			if len(book.sheets) == maxSheets || len(s.name)+len(s.link) > maxSheetName {
				return errManySheets
			}
			book.sheets = append(book.sheets, s)
			return memory.reach(int64(len(book.sheets)) * maxSheetName)
		}
		return nil
	})
	if err != nil {
		return nil, err
	} else if len(book.sheets) == 0 {
		return nil, errNoWorkbook
	}
	return book, book.linkSheets()
}

// linkSheets gives no part to two sheets, which would have it read any number of times.
func (b *workbook) linkSheets() error {
	unlinked, taken := map[string]*sheet{}, map[string]bool{}
	for i := range slices.Backward(b.sheets) {
		unlinked[b.sheets[i].link] = &b.sheets[i]
	}
	return b.scanLinks(b.name, func(link xml.StartElement, target string) error {
		if s := unlinked[attribute(link, "Id")]; s != nil && s.part == "" && b.has(target) && !taken[partName(target)] {
			s.part, taken[partName(target)] = target, true
		}
		return nil
	})
}

func (b *workbook) openSheet(r *Reader, i int) (*sheetReader, error) {
	if b.sheets[i].part == "" {
		return nil, errors.New("the sheet, or the link to it, is missing")
	}
	part, err := b.open(b.sheets[i].part)
	if err != nil {
		return nil, err
	}
	r.closes(part)
	return &sheetReader{rows: sheetRows{part: part, strings: b.strings, formats: b.formats, memory: meter{file: b.file}}}, nil
}

// shared returns the name of the part "styles" or "sharedStrings", or "" if there is none.
func (b *workbook) shared(kind string) (string, error) {
	name, err := b.follow(b.name, ofType("/"+kind))
	for _, name := range []string{name, "xl/" + kind + ".xml"} { // some writers leave the link out
		if name != "" && b.has(name) {
			return name, err
		}
	}
	return "", err
}

func ofType(suffix string) func(xml.StartElement) bool {
	return func(link xml.StartElement) bool { return strings.HasSuffix(attribute(link, "Type"), suffix) }
}

// follow returns the part that the first wanted link of another leads to, or "".
func (a *archive) follow(from string, wanted func(link xml.StartElement) bool) (name string, err error) {
	found := errors.New("found")
	err = a.scanLinks(from, func(link xml.StartElement, target string) error {
		if !wanted(link) {
			return nil
		}
		name = target
		return found
	})
	if errors.Is(err, found) {
		return name, nil
	}
	return "", err
}

// scanLinks visits the links of a part, each with the part that it leads to.
func (a *archive) scanLinks(from string, visit func(link xml.StartElement, target string) error) error {
	dir, base := path.Split(from)
	return a.scanTags(dir+"_rels/"+base+".rels", func(part *xmlPart, link xml.StartElement) error {
		if !part.in("Relationship") {
			return nil
		}
		target, isAbsolute := strings.CutPrefix(attribute(link, "Target"), "/")
		if !isAbsolute {
			target = path.Join(dir, target)
		}
		return visit(link, target)
	})
}
