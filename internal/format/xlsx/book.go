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
	maxSheetName = 1000 // bytes, of its name and its relationship's id together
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
	id     string // of the relationship that leads to its part
	part   string // the name of that part, or "" if it is missing
	hidden bool
}

func (p *parts) workbook() (*Workbook, error) {
	if !p.has("_rels/.rels") {
		return nil, errNoWorkbook
	}
	name, err := p.relatedPart("", "officeDocument")
	if err != nil {
		return nil, err
	}
	if name == "" {
		return nil, errNoWorkbook
	}
	book := &Workbook{parts: p, name: name}
	err = p.scanTags(name, func(tag *xmlPart) error {
		switch {
		case tag.is("workbook", "workbookPr"):
			flag := tag.attribute("date1904")
			book.from1904 = flag == "1" || strings.EqualFold(flag, "true")
		case tag.is("sheets", "sheet"):
			s := sheet{
				name:   tag.attribute("name"),
				id:     tag.attribute("id"),
				hidden: strings.HasSuffix(strings.ToLower(tag.attribute("state")), "hidden"), // or veryHidden
			}
			if len(book.sheets) == maxSheets || len(s.name)+len(s.id) > maxSheetName {
				return errManySheets
			}
			book.sheets = append(book.sheets, s)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(book.sheets) == 0 {
		return nil, errNoWorkbook
	}
	return book, book.resolveSheets()
}

// resolveSheets finds each sheet's part. No part goes to two sheets, or a small file could have it read any number of times.
func (b *Workbook) resolveSheets() error {
	byID := map[string]*sheet{}
	for i := range slices.Backward(b.sheets) { // of two sheets with one id, the first wins
		byID[b.sheets[i].id] = &b.sheets[i]
	}
	taken := map[string]bool{}
	return b.scanRelationships(b.name, func(relationship *xmlPart, target string) error {
		s := byID[relationship.attribute("Id")]
		if s == nil || s.part != "" {
			return nil
		}
		if name := archive.PartName(target); b.has(target) && !taken[name] {
			s.part = target
			taken[name] = true
		}
		return nil
	})
}

// shared returns the name of the part "styles" or "sharedStrings", or "" if there is none.
func (b *Workbook) shared(kind string) (string, error) {
	name, err := b.relatedPart(b.name, kind)
	for _, name := range []string{name, "xl/" + kind + ".xml"} { // some writers leave the relationship out
		if name != "" && b.has(name) {
			return name, err
		}
	}
	return "", err
}

// relatedPart returns the target of a part's first relationship whose type ends in kind, or "".
func (p *parts) relatedPart(from, kind string) (name string, err error) {
	found := errors.New("found")
	err = p.scanRelationships(from, func(relationship *xmlPart, target string) error {
		if !strings.HasSuffix(relationship.attribute("Type"), "/"+kind) {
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

// scanRelationships visits the relationships of a part, each with the name of the part that it leads to.
func (p *parts) scanRelationships(from string, visit func(relationship *xmlPart, target string) error) error {
	dir, base := path.Split(from)
	return p.scanTags(dir+"_rels/"+base+".rels", func(tag *xmlPart) error {
		if !tag.is("Relationships", "Relationship") {
			return nil
		}
		target, isAbsolute := strings.CutPrefix(tag.attribute("Target"), "/")
		if !isAbsolute {
			target = path.Join(dir, target)
		}
		return visit(tag, target)
	})
}
