package offer

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/index"
	"github.com/orderly/orderly/loader/internal/runs"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// matchedDay has the stored row for each staged hash of one day.
type matchedDay struct {
	size       int // how many numbers the day has now
	files      []matchedFile
	duplicates [][]int32 // as index.Matcher gives them, in a table where files share no rows
}

type matchedFile struct {
	*stage.File
	packed []byte
}

// match is a hash without its digests, and with the number of its row.
type match struct {
	number, rows int32
	line         int64
	siblings     uint16

	added, sent, repeat, dropped, warned bool
}

// The fields of a packed match.
const (
	numberField = iota
	lineField
	flagsField
	rowsField
	siblingsField
)

// The bits of flagsField.
const (
	addedBit = iota
	sentBit
	repeatBit
	droppedBit
	warnedBit
)

var matchCounting = runs.Counting{numberField, lineField}

func recordOf(number int32, added bool, h *stage.RowHash) runs.Record {
	return runs.Record{
		numberField:   int64(number),
		lineField:     h.Line,
		flagsField:    runs.Flags(added, h.Sent, h.Repeat, h.Dropped, h.Warned),
		rowsField:     int64(h.Rows),
		siblingsField: int64(h.Siblings),
	}
}

func (f matchedFile) matches() iter.Seq[*match] {
	return func(yield func(*match) bool) {
		for r, count := range runs.Unpack(f.packed, matchCounting) {
			flags := r[flagsField]
			m := match{
				number:   int32(r[numberField]),
				line:     r[lineField],
				rows:     int32(r[rowsField]),
				siblings: uint16(r[siblingsField]),
				added:    runs.Flag(flags, addedBit),
				sent:     runs.Flag(flags, sentBit),
				repeat:   runs.Flag(flags, repeatBit),
				dropped:  runs.Flag(flags, droppedBit),
				warned:   runs.Flag(flags, warnedBit),
			}
			for range count {
				if !yield(&m) {
					return
				}
				m.number += min(m.number, 1) // zero does not count up
				m.line++
			}
		}
	}
}

// match finds or adds the stored row for each hash that the files have on a day. sent is how many of the hashes
// came with their values, and so how many rows may be new.
func (r *recorder) match(ctx context.Context, date calendar.Day, files []*stage.File, sent int) (matchedDay, error) {
	matched := matchedDay{size: r.Days.Size(date)}
	if len(files) == 0 {
		return matched, nil
	}
	if err := r.Staged.FetchHashes(ctx, date, files); err != nil {
		return matched, err
	}
	digests, err := index.LoadDigests(ctx, r.table, date, matched.size, sent+1)
	if err != nil {
		return matched, err
	}
	scopes, err := r.scopesOn(ctx, date)
	if err != nil {
		return matched, err
	}
	m := index.NewMatcher(digests, r.Days.Numbers(date), scopes, sent+1)
	files = slices.SortedStableFunc(slices.Values(files), func(a, b *stage.File) int { return cmp.Compare(r.sharingOf(a), r.sharingOf(b)) })
	anyApart := r.sharingOf(files[0]) == apart
	if anyApart {
		r.takeRowsOfOthers(m, date)
	}
	for i, file := range files {
		startsExport := i == 0 || !file.SameExport(files[i-1].File)
		switch sharing := r.sharingOf(file); {
		case sharing == borrows:
			m.ReleaseAll()
		case sharing == shares && startsExport && r.table.CountsDuplicates():
			if err := r.beginExport(ctx, m, date, file.Delivery); err != nil {
				return matched, err
			}
		}
		m.Scope = r.scopes[file.Mount]
		packed, err := r.matchFile(m, file, date)
		if err != nil {
			return matched, err
		}
		matched.files = append(matched.files, matchedFile{file, packed})
	}
	matched.size = len(digests.Rows)
	if anyApart {
		matched.duplicates = m.Duplicates()
	}
	if r.table.Auditing {
		return matched, nil
	}
	return matched, r.digests.Add(ctx, digests)
}

func (r *recorder) matchFile(m *index.Matcher, file *stage.File, date calendar.Day) ([]byte, error) {
	packer := runs.NewPacker(matchCounting, nil)
	takes := r.table.CountsDuplicates()
	for h := range r.Staged.Hashes(file, date) {
		number, added := m.Match(&h.Digest, &h.Inputs, takes)
		if added && !h.Sent {
			return nil, table.ErrStartOver
		}
		hasInputs := h.Sent && h.Inputs != index.Digest{}
		if hasInputs && h.Inputs != m.Digests.Inputs[number] {
			m.Digests.Set(number, &h.Digest, &h.Inputs)
		}
		record := recordOf(number, added, h)
		packer.Add(&record, 1)
	}
	return packer.Bytes(), nil
}
