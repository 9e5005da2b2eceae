package ingest

import (
	"context"
	"fmt"
	"maps"

	"github.com/orderly/orderly/internal/calendar"
	"github.com/orderly/orderly/internal/hold"
	"github.com/orderly/orderly/loader"
)

// doubtOverlaps raises hold.Overlap for an export that repeats rows of another, in a table where they would
// count twice.
func (j *judgement) doubtOverlaps(ctx context.Context, evidence loader.Evidence) error {
	if len(evidence.Overlaps) == 0 {
		return nil
	}
	var others []int64
	for _, overlap := range evidence.Overlaps {
		others = append(others, overlap.With)
	}
	exports, err := j.book.Exports(ctx, j.tx, others)
	if err != nil {
		return err
	}
	for _, a := range j.arrivals {
		if a.accepts(hold.Overlap) {
			continue
		}
		var rows, shared, with int64
		read := filter(a.parts, (*file).loading)
		days := map[calendar.Day]int64{}
		for _, f := range read {
			rows += f.tally.Good()
			maps.Copy(days, f.tally.Days)
			if overlap, found := evidence.Overlaps[f.id()]; found {
				shared += overlap.Rows
				with = overlap.With
			}
		}
		// Two sales may well look the same. So under a tenth of the rows is
		// telling only if some column is unique, as an order number is.
		isTelling := shared > 0 && 10*shared >= rows
		if shared > 0 && !isTelling {
			if isTelling, err = j.stage.HasUniqueColumn(ctx, collect(read, (*file).id), calendar.Days(days)); err != nil {
				return err
			}
		}
		if !isTelling {
			continue
		}
		answer := "if exports repeat orders, set `key`, `replaces: days` or `replaces: table`, and run `" + hold.Command("reingest --rebuild", j.cfg.Argument()) +
			"`; if it is a copy, name it in `exclude`"
		if other := exports[with]; other.Missing && !other.InParts {
			answer += fmt.Sprintf("; if it takes the place of the other, which is gone, run `%s`", hold.Command("purge", j.cfg.Argument(), other.Name))
		}
		j.raise(a, hold.Doubt{
			Kind:     hold.Overlap,
			Evidence: fmt.Sprintf("%d of its %d rows would be in the table twice, as %s has them too", shared, rows, exports[with].Name),
			Answer:   answer,
		})
	}
	return nil
}
