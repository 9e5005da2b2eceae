package xlsx

import (
	"errors"
	"io"
	"slices"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

// errNoCells is the failure to find a header in a sheet that is quite empty.
var errNoCells = record.ErrorAt(0, "there is no header: the sheet is empty")

// findHeader consumes the rows up to and including the header, and returns how well that fits.
func (s *sheetReader) findHeader(options record.Options) (score int, err error) {
	defer record.RecoverPanic("xlsx", &err)
	if options.NoHeader {
		s.record.Header = record.PositionalHeader(options.Names)
		return 0, nil
	}
	s.RowFilter = record.NewRowFilter(options, nil)
	search := record.HeaderSearch{Match: options.Match}
	var joined []value.Cell // the names that the row at hand makes with those above, if it may continue them
	mayGoOn := func() bool { return search.Found == nil || joined != nil && search.Found.Line == s.record.Line }
	for mayGoOn() && s.record.Line < record.MaxTitleLines {
		err := s.nextRow()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return 0, err
		}
		line := s.record.Line
		own := record.CloneCells(s.record.Cells)
		names := own
		if joined != nil {
			names = joined
		}
		// The two rows come first, so that they win if they fit as well as the upper one.
		joined = s.joinWithNext(names)
		if joined != nil {
			search.Offer(line+1, "", joined)
		}
		search.Offer(line, "", own)
		if search.Found == nil {
			s.keepAbove(line, own)
		}
	}
	switch {
	case search.Found != nil:
		s.record.Header = search.Found
		s.isPeeked = s.isPeeked && s.record.Line > search.Found.Line
		return search.Score, nil
	case s.record.Line == 0:
		return 0, errNoCells
	}
	return 0, search.Failure()
}

// joinWithNext is for a header of several rows, in which a name either spans the rows or
// stands under the heading of a group. If the row at hand, which has those names, has such
// merged cells, it peeks at the next. It returns the names of both together, or else nil.
func (s *sheetReader) joinWithNext(names []value.Cell) []value.Cell {
	line := s.record.Line
	isGroup := func(position int) bool { return s.merges.groups[cellPlace{line, position}] }
	values := 0
	hasGroup := false
	for i := range names {
		if !names[i].IsBlank() {
			values++
			hasGroup = hasGroup || isGroup(i)
		}
	}
	spansRows := slices.ContainsFunc(s.merges.open, func(o openMerge) bool { return int64(o.bottom) > line })
	isTitle := values == 1 && hasGroup
	mayContinue := hasGroup || spansRows
	if isTitle || !mayContinue {
		return nil
	}
	if s.nextRow() != nil { // its next call returns the error again
		return nil
	}
	s.isPeeked = true
	isNoName := func(c value.Cell) bool { return !c.IsBlank() && (!c.IsText() || value.IsDate(c.Bytes)) }
	if s.record.Line != line+1 || slices.ContainsFunc(s.record.Cells, isNoName) {
		return nil
	}
	joined := record.CloneCells(s.record.Cells)
	joined = append(joined, make([]value.Cell, max(len(names)-len(joined), 0))...)
	for i := range names {
		if joined[i].IsBlank() {
			joined[i] = names[i]
		}
	}
	return joined
}

// keepAbove keeps a row that is not the header.
func (s *sheetReader) keepAbove(line int64, cells []value.Cell) {
	text := joinCells(cells)
	size := len(text) + record.CellSize*len(cells)
	if s.MatchesSkip([]byte(text)) || s.aboveSize+size > record.MaxAbove {
		return
	}
	s.aboveSize += size
	s.above = append(s.above, &record.Record{Line: line, Cells: cells})
}

// recordsAbove returns the rows above the header that have no value beyond its last name.
func (s *sheetReader) recordsAbove() (records []*record.Record) {
	for _, rec := range s.above {
		rec.Header = s.record.Header
		rec.Cells = record.WithoutTrailingBlanks(rec.Cells)
		if len(rec.Cells) <= len(rec.Header.Names) {
			records = append(records, rec)
		}
	}
	return records
}
