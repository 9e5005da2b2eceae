package index

import (
	"iter"

	"github.com/orderly/orderly/loader/internal/runs"
)

// pageRows is how many rows a page describes. A small load rewrites only the pages that it changes.
const pageRows = 2048

func pagesFor(rows int) int { return (rows + pageRows - 1) / pageRows }

func onPage[T any](rows []T, page int) []T {
	start := min(page*pageRows, len(rows))
	end := min(start+pageRows, len(rows))
	return rows[start:end]
}

// The fields of a packed row. They are stored, so they must never change.
const (
	flagsField = iota
	originFileField
	originLineField
	bestFileField
	bestLineField
	siblingsField
	moreRowsField       // how many it stands for beyond the first
	alsoSupersededField // how many are superseded, if some are visible
)

// The bits of flagsField. A free number has neither of the first two.
const (
	visibleBit = iota
	supersededBit
	droppedBit
	passedBit
	replacedBit
	orphanedBit
	rememberedBit
	editShift // the rest are its Edit
)

var rowCounting = runs.Counting{originLineField, bestLineField}

// advance makes r the row that comes so many after it in its run. A line that is zero stays so.
func (r *Row) advance(steps int) {
	r.origin.line += min(r.origin.line, 1) * uint32(steps)
	r.best.line += min(r.best.line, 1) * uint32(steps)
}

// follows reports whether r goes on with the run of the row before it.
func (r *Row) follows(before *Row) bool {
	return r.origin.follows(before.origin) && r.best.follows(before.best) && r.hasStateOf(before)
}

func (r *Row) hasStateOf(other *Row) bool {
	sameCounts := r.Size == other.Size && r.Visible == other.Visible && r.Siblings == other.Siblings
	sameVerdict := r.Dropped == other.Dropped && r.Passed == other.Passed
	sameStanding := r.Replaced == other.Replaced && r.Orphaned == other.Orphaned && r.Remembered == other.Remembered
	return sameCounts && sameVerdict && sameStanding && r.Edit == other.Edit
}

func (s spot) follows(before spot) bool {
	return s.file == before.file && s.line == before.line+min(before.line, 1)
}

func (d *Day) packPage(prefix []byte, page int) []byte {
	packer := runs.NewPacker(rowCounting, prefix)
	for rows := onPage(d.Rows, page); len(rows) > 0; {
		count := 1
		for count < len(rows) && rows[count].follows(&rows[count-1]) {
			count++
		}
		record := d.recordOf(&rows[0])
		packer.Add(&record, count)
		rows = rows[count:]
	}
	return packer.Bytes()
}

func (d *Day) recordOf(row *Row) (r runs.Record) {
	isVisible := row.Visible > 0
	isSuperseded := row.Visible == 0 && row.Size > 0
	origin, best := d.Origin(row), d.Best(row)
	r[flagsField] = runs.Flags(isVisible, isSuperseded, row.Dropped, row.Passed, row.Replaced, row.Orphaned, row.Remembered) | int64(row.Edit)<<editShift
	r[originFileField], r[originLineField] = origin.File, origin.Line
	r[bestFileField], r[bestLineField] = best.File, best.Line
	r[siblingsField] = int64(row.Siblings)
	r[moreRowsField] = int64(max(row.Size-1, 0))
	if isVisible {
		r[alsoSupersededField] = int64(row.Superseded())
	}
	return r
}

// unpackPage fills rows from a packed page. Unless the page was written under the same rules, no row counts as
// Passed.
func (d *Day) unpackPage(rows []Row, packed []byte, sameRules bool) {
	for r, count := range pageRuns(packed) {
		row := d.rowOf(r)
		row.Passed = row.Passed && sameRules
		count = min(count, len(rows))
		for i := range rows[:count] {
			rows[i] = row
			rows[i].advance(i)
		}
		rows = rows[count:]
	}
	clear(rows)
}

func (d *Day) rowOf(r *runs.Record) Row {
	flags := r[flagsField]
	if !isStored(r) {
		return Row{}
	}
	row := Row{
		origin:     d.spotOf(Place{r[originFileField], r[originLineField]}),
		best:       d.spotOf(Place{r[bestFileField], r[bestLineField]}),
		Size:       int32(r[moreRowsField] + 1),
		Siblings:   uint16(r[siblingsField]),
		Dropped:    runs.Flag(flags, droppedBit),
		Passed:     runs.Flag(flags, passedBit),
		Replaced:   runs.Flag(flags, replacedBit),
		Orphaned:   runs.Flag(flags, orphanedBit),
		Remembered: runs.Flag(flags, rememberedBit),
		Edit:       Edit(flags >> editShift),
	}
	if runs.Flag(flags, visibleBit) {
		row.Visible = row.Size - int32(r[alsoSupersededField])
	}
	return row
}

func isStored(r *runs.Record) bool {
	return runs.Flag(r[flagsField], visibleBit) || runs.Flag(r[flagsField], supersededBit)
}

// pageRuns yields no more rows than a page has, even if it is damaged.
func pageRuns(packed []byte) iter.Seq2[*runs.Record, int] {
	return func(yield func(*runs.Record, int) bool) {
		left := pageRows
		for r, count := range runs.Unpack(packed, rowCounting) {
			if !yield(r, min(count, left)) || count >= left {
				return
			}
			left -= count
		}
	}
}
