package record

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// cellType is what a sheet says about a cell besides its text.
type cellType struct {
	kind                  string // the t attribute
	style                 int
	hasFormula, hasResult bool
}

// cellTypes streams the types of a sheet's cells. Excelize streams only their
// texts, in which the number 1.234 and the words "1.234" look alike; asked for
// types, it holds the whole sheet in memory. It also takes broken XML for the
// end of the sheet.
type cellTypes struct {
	decoder *xml.Decoder
	line    int64
	row     map[int]cellType // by column, from 0
}

func newCellTypes(sheet io.Reader) *cellTypes {
	return &cellTypes{decoder: xml.NewDecoder(sheet), row: map[int]cellType{}}
}

// nextRow returns io.EOF at the end of the sheet.
func (t *cellTypes) nextRow() (line int64, row map[int]cellType, err error) {
	clear(t.row)
	for column := -1; ; {
		token, err := t.decoder.Token()
		if errors.Is(err, io.EOF) {
			return 0, nil, io.EOF
		} else if err != nil {
			return 0, nil, corruptWorkbook(t.line, err)
		}
		if end, ok := token.(xml.EndElement); ok && end.Name.Local == "row" {
			return t.line, t.row, nil
		}
		switch element, _ := token.(xml.StartElement); element.Name.Local {
		case "row":
			t.line++
			if n, _ := strconv.ParseInt(attribute(element, "r"), 10, 32); n > 0 {
				t.line = n
			}
		case "c":
			column++
			if n, _, err := excelize.CellNameToCoordinates(attribute(element, "r")); err == nil {
				column = n - 1
			}
			style, _ := strconv.Atoi(attribute(element, "s"))
			t.row[column] = cellType{kind: attribute(element, "t"), style: style}
		case "f", "v":
			cell := t.row[column]
			cell.hasFormula, cell.hasResult = cell.hasFormula || element.Name.Local == "f", element.Name.Local == "v"
			t.row[column] = cell
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// relationship links one part of a workbook to another.
type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// openSheetPart follows the archive's links to the XML of the named sheet.
func openSheetPart(archive *zip.Reader, name string) (fs.File, error) {
	bookPart, err := follow(archive, "", func(r relationship) bool { return strings.HasSuffix(r.Type, "/officeDocument") })
	if err != nil {
		return nil, err
	}
	book, err := parsePart[struct {
		Sheets []struct {
			Name string `xml:"name,attr"`
			ID   string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}](archive, bookPart)
	if err != nil {
		return nil, err
	}
	ids := map[string]string{}
	for _, sheet := range book.Sheets {
		ids[sheet.Name] = sheet.ID
	}
	sheetPart, err := follow(archive, bookPart, func(r relationship) bool { return r.ID == ids[name] })
	if err != nil {
		return nil, err
	}
	return openPart(archive, sheetPart)
}

func follow(archive *zip.Reader, from string, wanted func(relationship) bool) (string, error) {
	dir, base := path.Split(from)
	rels, err := parsePart[struct {
		Links []relationship `xml:"Relationship"`
	}](archive, dir+"_rels/"+base+".rels")
	if err != nil {
		return "", err
	}
	for _, link := range rels.Links {
		if !wanted(link) {
			continue
		}
		if target, isAbsolute := strings.CutPrefix(link.Target, "/"); isAbsolute {
			return target, nil
		}
		return path.Join(dir, link.Target), nil
	}
	return "", errors.New("the link to the sheet is missing")
}

func parsePart[T any](archive *zip.Reader, name string) (parsed T, err error) {
	part, err := openPart(archive, name)
	if err != nil {
		return parsed, err
	}
	err = xml.NewDecoder(part).Decode(&parsed)
	return parsed, errors.Join(err, part.Close())
}

func openPart(archive *zip.Reader, name string) (fs.File, error) {
	part, err := archive.Open(name)
	if err != nil { // not wrapped: a PathError would pass for a fault of the disk
		return nil, errors.New("it lacks the part " + name)
	}
	return part, nil
}
