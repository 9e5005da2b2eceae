package decode

import (
	"slices"

	"github.com/orderly/orderly/internal/format/record"
)

// isMergedDown reports whether a field only shows the value of a row above.
func isMergedDown(rec *record.Record, position int) bool {
	return hasMark(rec, position, record.MergedDown)
}

func hasMark(rec *record.Record, position int, kind record.MarkKind) bool {
	return slices.ContainsFunc(rec.Marks, func(m record.Mark) bool { return m.Position == position && m.Kind == kind })
}
