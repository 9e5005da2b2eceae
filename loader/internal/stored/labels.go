package stored

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/loader/internal/table"
)

// The table has no column for a row's number, so its rows are matched with
// their numbers by label. Where an overwritten file's lines have shifted, or a
// record gives several rows, they share a label. Those are told apart by their digests.

// Labels finds the rows of one day that have some labels.
type Labels struct {
	alone  map[Place]int32
	shared map[table.TID]int32
}

// NoNumber is what a row has that was put into the table, or changed there, by hand.
const NoNumber int32 = -1

// Number returns the number of a row of the table, or NoNumber.
func (l Labels) Number(label Place, tid table.TID) int32 {
	if number, ok := l.shared[tid]; ok {
		return number
	}
	if number, ok := l.alone[label]; ok {
		return number
	}
	return NoNumber
}

// Shared returns where in the table the rows are that share their label.
func (l Labels) Shared() map[int32]table.TID {
	tids := make(map[int32]table.TID, len(l.shared))
	for tid, number := range l.shared {
		tids[number] = tid
	}
	return tids
}

// Shares reports whether one of the labels that were looked for is that of several rows.
func (l Labels) Shares(label Place) bool {
	_, alone := l.alone[label]
	return !alone
}

// Find looks for the shown rows that have the labels. month is the relation that has the day.
func (d *Days) Find(ctx context.Context, day *Day, month string, labels []Place) (Labels, error) {
	const several = NoNumber - 1
	found := Labels{alone: make(map[Place]int32, len(labels))}
	for _, label := range labels {
		found.alone[label] = NoNumber
	}
	var sharing []int32
	for i := range day.Rows {
		if row := &day.Rows[i]; row.Where == Shown {
			switch first, wanted := found.alone[row.Label]; {
			case !wanted:
			case first == NoNumber:
				found.alone[row.Label] = int32(i)
			case first == several:
				sharing = append(sharing, int32(i))
			default:
				sharing, found.alone[row.Label] = append(sharing, first, int32(i)), several
			}
		}
	}
	if len(sharing) == 0 {
		return found, nil
	}
	maps.DeleteFunc(found.alone, func(_ Place, number int32) bool { return number == several })
	var err error
	found.shared, err = d.tellApart(ctx, day, month, sharing)
	return found, err
}

// sharers are the rows of a day that share a label, in the order of label and digest.
type sharers struct {
	rows    []Row
	digests []Digest
	numbers []int32
	taken   []int32 // at the first of identical rows, how many of them were found
}

func (s *sharers) compare(number int32, label Place, digest *Digest) int {
	if own := s.rows[number].Label; own != label {
		return cmp.Or(cmp.Compare(own.File, label.File), cmp.Compare(own.Line, label.Line))
	}
	return bytes.Compare(s.digests[number][:], digest[:])
}

// take returns such a row that was not found before, or NoNumber.
func (s *sharers) take(label Place, digest Digest) int32 {
	first := sort.Search(len(s.numbers), func(i int) bool { return s.compare(s.numbers[i], label, &digest) >= 0 })
	if first == len(s.numbers) {
		return NoNumber
	}
	next := first + int(s.taken[first])
	if next == len(s.numbers) || s.compare(s.numbers[first], label, &digest) != 0 || s.compare(s.numbers[next], label, &digest) != 0 {
		return NoNumber
	}
	s.taken[first]++
	return s.numbers[next]
}

// leftOver returns the rows that were not found, by label.
func (s *sharers) leftOver() map[Place][]int32 {
	left, foundUpTo := map[Place][]int32{}, 0
	for i, number := range s.numbers {
		if foundUpTo = max(foundUpTo, i+int(s.taken[i])); i >= foundUpTo {
			left[s.rows[number].Label] = append(left[s.rows[number].Label], number)
		}
	}
	for _, numbers := range left {
		slices.Sort(numbers)
	}
	return left
}

func (d *Days) tellApart(ctx context.Context, day *Day, month string, sharing []int32) (map[table.TID]int32, error) {
	digests, err := d.LoadDigests(ctx, []calendar.Day{day.Date})
	if err != nil {
		return nil, err
	}
	s := &sharers{rows: day.Rows, digests: digests[day.Date], numbers: sharing, taken: make([]int32, len(sharing))}
	slices.SortFunc(sharing, func(a, b int32) int { return cmp.Or(s.compare(a, s.rows[b].Label, &s.digests[b]), cmp.Compare(a, b)) })
	var files, lines []int64
	for i, number := range sharing {
		if label := s.rows[number].Label; i == 0 || label != s.rows[sharing[i-1]].Label {
			files, lines = append(files, label.File), append(lines, label.Line)
		}
	}

	type found struct {
		label Place
		tid   table.TID
	}
	var changed []found
	numbers := make(map[table.TID]int32, len(sharing))
	digester, columns := NewDigester(d.table.Config), len(d.table.Config.Columns)
	err = d.table.On(month).Query(ctx, "rows with labels", func(f table.Fields) {
		label, tid := Place{f.Int8(columns), f.Int8(columns + 1)}, f.TID(columns+2)
		number := s.take(label, digester.Of(f))
		if number == NoNumber { // a rebuild may come before the upgrade
			number = s.take(label, digester.InFormat2(f, label.File))
		}
		if number == NoNumber {
			changed = append(changed, found{label, tid})
		} else {
			numbers[tid] = number
		}
	}, day.Date, slices.Compact(slices.Clone(files)), files, lines)
	// A row that was changed by hand is the one that is left over.
	left := s.leftOver()
	for _, row := range changed {
		if some := left[row.label]; len(some) > 0 {
			numbers[row.tid], left[row.label] = some[0], some[1:]
		}
	}
	return numbers, err
}
