// Package index is the record of which rows are stored, and which files contain them.
//
// Each distinct row is stored once: in the table if it wins, and among the superseded rows
// if not. In either it has its origin, the _file_id and _line at which it was read,
// and that never changes. The stored rows of a day are numbered. For each there is a
// Digest, by which it is known when it comes again, and a Row. For each file and day
// there is a Membership: the numbers of the rows that it contains, and their lines.
//
// With `each`, the rows of one record share their origin. Those of them that have the
// same day, and are all dropped or all not, count as one stored row, and change together.
package index

import (
	"math"

	"github.com/orderly/orderly/internal/calendar"
)

// MaxLine is the greatest line that a file may have.
const MaxLine = math.MaxUint32

// IsLine reports whether a file can have such a line.
func IsLine(line int64) bool { return 0 < line && line <= MaxLine }

// NoNumber is what a row has that was put into the table by hand.
const NoNumber int32 = -1

// Place is a line of a file. The zero value is none.
type Place struct{ File, Line int64 }

// Row is what is known of one stored row. Its Day has its origin and its best source.
type Row struct {
	origin, best spot

	Size    int32 // one, or with `each` how many rows it stands for; zero if the number is free
	Visible int32 // how many of those the table has; the rest are superseded
	// Siblings is, with many rows per key, how many rows its order has. It is zero if that is not known.
	Siblings uint16

	Dropped    bool // a drop rule hides it
	Passed     bool // no present rule has anything to say of it
	Replaced   bool // the owner of its day does not contain it
	Orphaned   bool // no file contains it any more, so the batch is about to remove it unless it is Remembered
	Remembered bool // it is orphaned, but a former content has it
	Edit       Edit
}

// Edit says whether a stored row is as orderly wrote it. One that is not is written again when a file contains it.
type Edit uint8

// These are stored, so they must never change.
const (
	Untouched Edit = iota
	Edited         // it is missing or has other values, and that needs attention
	GivenUp        // it is missing, and the user has accepted that
	Excused        // it has other values, which are taken as they are
)

// Superseded returns how many of its rows are not in the table.
func (r *Row) Superseded() int32 { return r.Size - r.Visible }

// MayBeVisible reports whether the table has the row, unless it loses to another with its key.
func (r *Row) MayBeVisible() bool { return !r.Orphaned && !r.Dropped && !r.Replaced }

// spot is a Place in half the bytes, since a day may have millions of rows.
type spot struct {
	file uint32 // in Day.files
	line uint32
}

// Day is the stored rows of one day, by number.
type Day struct {
	Date calendar.Day
	Rows []Row

	files     []int64 // the first is none
	positions map[int64]uint32
	recent    [2]uint32 // the two files that were last looked up
}

// NewDay returns a day without rows.
func NewDay(date calendar.Day) *Day {
	return &Day{Date: date, files: []int64{0}, positions: map[int64]uint32{0: 0}}
}

// Origin returns a row's _file_id and _line.
func (d *Day) Origin(row *Row) Place { return Place{d.files[row.origin.file], int64(row.origin.line)} }

// Best returns a row's best source: the greatest file and line that contain it.
// That of an orphaned row is the last that it had.
func (d *Day) Best(row *Row) Place { return Place{d.files[row.best.file], int64(row.best.line)} }

// SetOrigin gives a row that is about to be written its _file_id and _line.
func (d *Day) SetOrigin(row *Row, origin Place) { row.origin = d.spotOf(origin) }

// SetBest gives a row a best source, so that it is not orphaned.
func (d *Day) SetBest(row *Row, best Place) {
	row.best = d.spotOf(best)
	row.Orphaned = false
}

func (d *Day) spotOf(p Place) spot {
	for _, position := range d.recent {
		if d.files[position] == p.File {
			return spot{position, uint32(p.Line)}
		}
	}
	position, known := d.positions[p.File]
	if !known {
		position = uint32(len(d.files))
		d.positions[p.File] = position
		d.files = append(d.files, p.File)
	}
	d.recent = [2]uint32{position, d.recent[0]}
	return spot{position, uint32(p.Line)}
}

// Visible returns how many rows the table should have on the day.
func (d *Day) Visible() (rows int64) {
	for i := range d.Rows {
		rows += int64(d.Rows[i].Visible)
	}
	return rows
}

// IsIn reports whether the row should be found among the visible rows or, for false, among the superseded ones.
// With `each`, parts of one stored row may be in both.
func (r *Row) IsIn(visible bool) bool {
	if visible {
		return r.Visible > 0
	}
	return r.Superseded() > 0
}
