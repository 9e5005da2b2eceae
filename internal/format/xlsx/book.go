package xlsx

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/format/archive"
	"github.com/orderly/orderly/internal/format/record"
)

const (
	maxSheets    = 10_000
	maxSheetName = 1000 // bytes, of its name and the id of its link
)

var (
	errNoWorkbook = record.ErrorAt(0, "the file is an Office document, but has no workbook with sheets in it")
	errManySheets = overLimit("the workbook is beyond the limits of 10,000 sheets and 1,000 bytes for a sheet's name")
)

// Workbook is what the main part of a workbook says.
type Workbook struct {
	*parts
	name     string
	sheets   []sheet
	from1904 bool
	score    int // how well the header fits, in the sheet that was read last

	formats         numberFormats
	strings         *sharedStrings
	unloadedStrings sharedStrings // the same, with a limit of their own, for sheets that are only looked at
}

type sheet struct {
	name   string
	link   string // its id
	part   string // where that leads, or ""
	hidden bool
}

func (p *parts) workbook() (*Workbook, error) {
	if !p.has("_rels/.rels") {
		return nil, errNoWorkbook
	}
	name, err := p.relatedPart("", ofType("/officeDocument"))
	if err != nil {
		return nil, err
	} else if name == "" {
		return nil, errNoWorkbook
	}
	book := &Workbook{parts: p, name: name}
	err = p.scanTags(name, func(tag *xmlPart) error {
		switch {
		case tag.is("workbook", "workbookPr"):
			flag := tag.attribute("date1904")
			book.from1904 = flag == "1" || strings.EqualFold(flag, "true")
		case tag.is("sheets", "sheet"):
			s := sheet{name: tag.attribute("name"), link: tag.attribute("id"), hidden: strings.HasSuffix(strings.ToLower(tag.attribute("state")), "hidden")}
			if len(book.sheets) == maxSheets || len(s.name)+len(s.link) > maxSheetName {
				return errManySheets
			}
			book.sheets = append(book.sheets, s)
		}
		return nil
	})
	if err != nil {
		return nil, err
	} else if len(book.sheets) == 0 {
		return nil, errNoWorkbook
	}
	return book, book.resolveSheets()
}

// resolveSheets gives no part to two sheets, which would have it read any number of times.
func (b *Workbook) resolveSheets() error {
	byID, taken := map[string]*sheet{}, map[string]bool{}
	for i := range slices.Backward(b.sheets) {
		byID[b.sheets[i].link] = &b.sheets[i]
	}
	return b.scanRelationships(b.name, func(link *xmlPart, target string) error {
		if s := byID[link.attribute("Id")]; s != nil && s.part == "" && b.has(target) && !taken[archive.PartName(target)] {
			s.part, taken[archive.PartName(target)] = target, true
		}
		return nil
	})
}

// shared returns the name of the part "styles" or "sharedStrings", or "" if there is none.
func (b *Workbook) shared(kind string) (string, error) {
	name, err := b.relatedPart(b.name, ofType("/"+kind))
	for _, name := range []string{name, "xl/" + kind + ".xml"} { // some writers leave the link out
		if name != "" && b.has(name) {
			return name, err
		}
	}
	return "", err
}

func ofType(suffix string) func(*xmlPart) bool {
	return func(link *xmlPart) bool { return strings.HasSuffix(link.attribute("Type"), suffix) }
}

// relatedPart returns the part that the first wanted link of another leads to, or "".
func (p *parts) relatedPart(from string, wanted func(link *xmlPart) bool) (name string, err error) {
	found := errors.New("found")
	err = p.scanRelationships(from, func(link *xmlPart, target string) error {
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

// scanRelationships visits the links of a part, each with the part that it leads to.
func (p *parts) scanRelationships(from string, visit func(link *xmlPart, target string) error) error {
	dir, base := path.Split(from)
	return p.scanTags(dir+"_rels/"+base+".rels", func(link *xmlPart) error {
		if !link.is("Relationships", "Relationship") {
			return nil
		}
		target, isAbsolute := strings.CutPrefix(link.attribute("Target"), "/")
		if !isAbsolute {
			target = path.Join(dir, target)
		}
		return visit(link, target)
	})
}
