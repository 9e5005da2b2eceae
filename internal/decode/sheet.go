package decode

import (
	"fmt"
	"slices"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode/record"
	"github.com/orderly/orderly/internal/decode/value"
)

// sheetNotes is what the marked cells of a workbook have shown about a column.
type sheetNotes struct {
	errorValues sightings
	firstError  string
}

// noteErrorValue counts a cell such as #N/A that a text column takes as its value.
func (d *decoder) noteErrorValue(c *column, rec *record.Record, position int, cell *value.Cell) {
	isTaken := c.Type.Kind == config.Text && !d.isNull(c, cell)
	if !isTaken || !hasMark(rec, position, record.ErrorValue) {
		return
	}
	c.errorValues.add(d.section, rec.Line)
	if c.errorValues.count == 1 && !d.private {
		c.firstError = " " + Shown(storable(cell.String()))
	}
}

// isMergedDown reports whether a field only shows the value of a row above.
func isMergedDown(rec *record.Record, position int) bool {
	return hasMark(rec, position, record.MergedDown)
}

func hasMark(rec *record.Record, position int, kind record.MarkKind) bool {
	return slices.ContainsFunc(rec.Marks, func(m record.Mark) bool { return m.Position == position && m.Kind == kind })
}

func (c *column) sheetWarnings() []string {
	if c.errorValues.count == 0 {
		return nil
	}
	return []string{fmt.Sprintf(
		"column %s has a spreadsheet's error value%s as its text (%s); to load null, list it in `nulls` under `read`", c.Name, c.firstError, c.errorValues)}
}
