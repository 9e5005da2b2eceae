package xlsx

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/value"
)

const maxMerges = 2_000_000

var errManyMerges = overLimit("the sheet has more than the limit of 2,000,000 cells that are merged over rows")

// merge is a cell that spans rows. If it spans columns too, its value belongs to the first column.
type merge struct{ top, bottom, position int32 }

// merges fills the rows below the first of each merged cell.
type merges struct {
	ahead []merge     // those that start below the row at hand, in order of their top rows
	open  []openMerge // those that cover the row at hand
	// groups are the cells that span columns, as far down as a header may be.
	groups map[cellPlace]bool
}

type cellPlace struct {
	line     int64
	position int
}

type openMerge struct {
	merge
	cell value.Cell
}

// read takes a pass of its own, since a sheet lists its merged cells after its rows.
// It goes to the end of the part, and so verifies its checksum.
func (m *merges) read(part *xmlPart) error {
	if found, err := skipToMerges(part); !found {
		return err
	}
	m.groups = map[cellPlace]bool{}
	for part.nextTag() {
		if string(part.name) == "mergeCell" {
			m.add(part.attribute("ref"))
		}
		if len(m.ahead) > maxMerges {
			return errManyMerges
		}
	}
	// The sheet's last tag closes one that was skipped. XML that is really broken is met again after the rows.
	err := part.failure()
	isUnbalanced := errors.Is(err, errBrokenXML) || err == io.ErrUnexpectedEOF //nolint:errorlint // as the part sets it
	if err != nil && !isUnbalanced {
		return err
	}
	slices.SortStableFunc(m.ahead, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
	return part.window.Drain()
}

var mergesTag = regexp.MustCompile(`<([\w.-]{1,100}:)?mergeCells\b`)

// skipToMerges searches the raw text for the list of merged cells, which is many times faster than parsing up to there.
func skipToMerges(part *xmlPart) (found bool, err error) {
	const longestTag = 128
	for window := part.window; ; {
		data := window.Unread()
		if bytes.Contains(data, []byte("mergeCells")) {
			if at := mergesTag.FindIndex(data); at != nil {
				window.Advance(at[0], 0)
				return true, nil
			}
		}
		if window.AtEOF {
			return false, nil
		}
		window.Advance(max(len(data)-longestTag, 0), 0)
		if err := window.More(); err != nil {
			return false, err
		}
	}
}

// add takes a range such as A2:B3, and passes over one that is not valid.
func (m *merges) add(ref string) {
	first, last, _ := bytes.Cut([]byte(ref), []byte(":"))
	left, topRow, firstErr := splitCellName(first)
	right, bottomRow, lastErr := splitCellName(last)
	top, bottom := numberIn(topRow), numberIn(bottomRow)
	if firstErr != nil || lastErr != nil || left > record.MaxColumns {
		return
	}
	if top < bottom {
		m.ahead = append(m.ahead, merge{top: int32(top), bottom: int32(bottom), position: int32(left - 1)})
	}
	if left < right && 0 < top && top <= record.MaxTitleLines {
		m.groups[cellPlace{int64(top), left - 1}] = true
	}
}

// see moves on to a row, and keeps the values of the merged cells that start in it. It returns
// the size of the values that are merged down into it from above.
func (m *merges) see(line int64, cells []value.Cell) (size int) {
	m.open = slices.DeleteFunc(m.open, func(o openMerge) bool { return int64(o.bottom) < line })
	for _, o := range m.open {
		size += len(o.cell.Bytes)
	}
	for ; len(m.ahead) > 0 && int64(m.ahead[0].top) <= line; m.ahead = m.ahead[1:] {
		next := m.ahead[0]
		at := int(next.position)
		hasValue := int64(next.top) == line && at < len(cells) && cells[at].Kind != value.Null
		isTaken := func(o openMerge) bool { return o.position == next.position }
		if hasValue && !slices.ContainsFunc(m.open, isTaken) {
			m.open = append(m.open, openMerge{next, record.CloneCells(cells[at : at+1])[0]})
		}
	}
	return size
}

// fill gives a record the values that are merged down into it, but none of a title or the header.
// It returns their size.
func (m *merges) fill(r *record.Record) (size int) {
	for _, o := range m.open {
		at := int(o.position)
		if int64(o.top) > r.Header.Line && at < len(r.Cells) && r.Cells[at].Kind == value.Null {
			r.Cells[at] = o.cell
			r.Marks = append(r.Marks, record.Mark{Position: at, Kind: record.MergedDown})
			size += len(o.cell.Bytes)
		}
	}
	return size
}
