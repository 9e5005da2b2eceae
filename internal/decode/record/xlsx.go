package record

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/orderly/orderly/internal/decode/value"
)

var errHugeWorkbook = errorAt(0, "the workbook is larger than the limit of 1 GiB unpacked")

// sheetReader reads one sheet of a workbook.
type sheetReader struct {
	file    *File
	rows    *excelize.Rows
	types   *cellTypes
	formats numberFormats
	footer  *regexp.Regexp
	record  Record
}

func (f *File) startWorkbook(r *Reader, src io.Reader, options Options) (err error) {
	defer shield("xlsx", &err)
	content, archive, err := loadArchive(src)
	if err != nil {
		return err
	}
	book, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{RawCellValue: true, UnzipSizeLimit: maxWorkbook})
	if err != nil {
		return corruptWorkbook(0, f.noteDiskFault(err))
	}
	r.closes(book)
	f.Sheets = book.GetSheetList()
	sheet := slices.IndexFunc(f.Sheets, func(name string) bool { return options.Sheet == "" || strings.EqualFold(name, options.Sheet) })
	if len(f.Sheets) == 0 {
		return errorAt(0, "the file is a zip archive but not a workbook; unpack it, or use gzip")
	} else if sheet < 0 {
		return errorAt(0, "there is no sheet %q; set `sheet` under `read` to one of %q", options.Sheet, f.Sheets)
	}
	s := &sheetReader{file: f}
	if err := s.open(r, book, archive, f.Sheets[sheet]); err != nil {
		return corruptWorkbook(0, f.noteDiskFault(err))
	}
	err = s.findHeader(options)
	if fault, ok := errors.AsType[*Error](err); ok && options.Sheet == "" && len(f.Sheets) > 1 {
		return errorAt(fault.Line, "%s; for another sheet, set `sheet` under `read` to one of %q", fault.Reason, f.Sheets[1:])
	}
	s.footer, r.Header, r.Next = options.Footer, s.record.Header, s.next
	return err
}

func loadArchive(src io.Reader) ([]byte, *zip.Reader, error) {
	content, err := io.ReadAll(io.LimitReader(src, maxWorkbook+1))
	if err != nil {
		return nil, nil, err
	}
	if len(content) > maxWorkbook {
		return nil, nil, errHugeWorkbook
	}
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, nil, corruptWorkbook(0, err)
	}
	left := uint64(maxWorkbook)
	for _, part := range archive.File {
		if part.UncompressedSize64 > left {
			return nil, nil, errHugeWorkbook
		}
		left -= part.UncompressedSize64
	}
	return content, archive, checkParts(archive)
}

// checkParts verifies the checksums, which excelize lets pass.
func checkParts(archive *zip.Reader) error {
	for _, part := range archive.File {
		content, err := part.Open()
		if err == nil {
			_, err = io.Copy(io.Discard, content)
			err = errors.Join(err, content.Close())
		}
		if err != nil {
			return corruptWorkbook(0, err)
		}
	}
	return nil
}

func corruptWorkbook(line int64, err error) error {
	return errorAt(line, "the xlsx file is truncated or corrupt: %v", err)
}

func (s *sheetReader) open(r *Reader, book *excelize.File, archive *zip.Reader, sheet string) (err error) {
	if s.formats, err = newNumberFormats(book); err != nil {
		return err
	}
	part, err := openSheetPart(archive, sheet)
	if err != nil {
		return err
	}
	r.closes(part)
	s.types = newCellTypes(part)
	if s.rows, err = book.Rows(sheet); err == nil {
		r.closes(s.rows)
	}
	return err
}

func (s *sheetReader) findHeader(options Options) error {
	if options.NoHeader {
		s.record.Header = positionalHeader(options.Names)
		return nil
	}
	search := headerSearch{match: options.Match}
	for s.record.Line < maxTitleLines {
		if err := s.nextRow(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if search.offer(s.record.Line, 0, s.record.Cells) {
			s.record.Header = search.found
			return nil
		}
	}
	return search.failure()
}

func (s *sheetReader) next() (_ *Record, err error) {
	defer shield("xlsx", &err)
	if err := s.nextRow(); err != nil {
		return nil, err
	}
	r := &s.record
	if s.footer != nil && s.footer.MatchString(joinCells(r.Cells)) {
		return nil, io.EOF
	}
	r.Width = len(r.Header.Names)
	if r.Ragged = len(withoutTrailingBlanks(r.Cells)) > r.Width; !r.Ragged {
		r.Cells = append(r.Cells, make([]value.Cell, r.Width)...)[:r.Width]
	}
	return r, nil
}

func joinCells(cells []value.Cell) string {
	texts := make([]string, len(cells))
	for i := range cells {
		texts[i] = cells[i].String()
	}
	return strings.Join(texts, ",")
}

// nextRow reads the next row that is not empty.
func (s *sheetReader) nextRow() error {
	for r := &s.record; ; {
		line, types, err := s.types.nextRow()
		if err != nil {
			return err
		}
		texts, err := s.textsAt(line)
		if err != nil {
			return corruptWorkbook(line, s.file.noteDiskFault(err))
		}
		if len(texts) > maxColumns {
			return errorAt(line, tooWide)
		}
		r.Cells = r.Cells[:0]
		size := 0
		for i, text := range texts {
			r.Cells, size = append(r.Cells, s.formats.cell(text, types[i])), size+len(text)
		}
		if size > maxRecord {
			return errorAt(line, tooLong)
		}
		if !isEmptyRow(r.Cells) {
			return nil
		}
	}
}

// textsAt steps excelize, which also visits the rows that a sheet omits, to a row.
func (s *sheetReader) textsAt(line int64) (texts []string, err error) {
	if line <= s.record.Line {
		return nil, errors.New("its rows are out of order")
	}
	for ; s.record.Line < line && err == nil; s.record.Line++ {
		if !s.rows.Next() {
			return nil, errors.Join(s.rows.Error(), io.ErrUnexpectedEOF)
		}
		texts, err = s.rows.Columns(excelize.Options{RawCellValue: true})
	}
	return texts, err
}
