package carry

import (
	"cmp"
	"context"
	"slices"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/loader/internal/stage"
	"github.com/orderly/orderly/loader/internal/table"
)

// pageBytes is about how much of a file is fetched at a time.
const pageBytes = 512 << 10

// The fields that the rows of a page have before their values.
const (
	positionField = iota // in the page, from 1
	droppedField
	erasedField
	emptyField
	ownFields
)

// member is a line of a file, and the stored row that it has.
type member struct {
	line   uint32
	day    calendar.Day
	number int32
}

// membersOf returns the members of a file, in the order of their lines.
func (s *Spool) membersOf(id int64) (members []member) {
	for date, m := range s.Files[id].memberships {
		for number, place := range m.Rows(len(s.days[date])) {
			members = append(members, member{uint32(place.Line), date, number})
		}
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.day, b.day)) })
	return members
}

// Read visits a file's rows, for the batch that has the temp output. The
// goroutines that decode files may all call it.
func (s *Spool) Read(ctx context.Context, o *stage.Output, id int64, file decode.File, visit func(*decode.Row) error) error {
	members := s.membersOf(id)
	source := s.Table.SourceOf(file.Path)
	hadEach := s.layout.Readings()[source.Mount].Each
	return s.Carrying.Read(ctx, file, o.Table.Config.Added(), func(take func(*decode.StoredRow) error) error {
		var last int64
		for left := members; len(left) > 0; {
			page, rows, err := s.fetchPage(o, left)
			if err != nil {
				return err
			}
			for _, f := range rows {
				position := f.Int8(positionField) - 1
				line := int64(page[position].line)
				if reason := whyNotCarried(hadEach, source.Read.Each != "", line == last); reason != "" {
					return &decode.Rejection{Path: file.Path, Line: line, Reason: reason}
				}
				last = line
				row := decode.StoredRow{
					Line:    line,
					Fields:  f[ownFields:],
					Dropped: f.Bool(droppedField),
					Erased:  f.Bool(erasedField),
					Empty:   hadEach && f.Bool(emptyField),
				}
				if err := take(&row); err != nil {
					return err
				}
			}
			left = left[len(page):]
		}
		return nil
	}, visit)
}

// fetchPage returns the first few members, and their rows.
func (s *Spool) fetchPage(o *stage.Output, members []member) (page []member, rows []table.Fields, err error) {
	var days []calendar.Day
	var numbers []int32
	var bytes int
	for _, m := range members {
		if bytes >= pageBytes {
			break
		}
		days = append(days, m.day)
		numbers = append(numbers, m.number)
		bytes += int(s.days[m.day][m.number].bytes)
	}
	err = o.Query("page of the spool", s.parts(), func(f table.Fields) { rows = append(rows, f.Clone()) }, days, numbers)
	return members[:len(days)], rows, err
}

// whyNotCarried says why a row cannot be carried, whatever its values, or returns "".
func whyNotCarried(hadEach, each, sharesLine bool) string {
	switch {
	case each && !hadEach:
		return "`each` was added, and the record's elements were not stored"
	case !each && hadEach:
		return "`each` was removed, and only the record's elements were stored"
	case !each && sharesLine:
		return "the table has a second row for this line, which was put there by hand: delete it"
	}
	return ""
}
