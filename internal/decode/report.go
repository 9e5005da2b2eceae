package decode

import (
	"fmt"
	"maps"
	"slices"

	"github.com/orderly/orderly/internal/hold"
)

func (d *decoder) report() Report {
	report := Report{
		Unused:   d.unused,
		Added:    slices.Sorted(maps.Values(d.added)),
		Warnings: d.warnings(),
		Skipped:  d.notes.Skipped,
		Sections: d.sections,
		Ending:   d.notes.Ending,
	}
	for i := range d.columns {
		c := &d.columns[i]
		if c.lacking.count > 0 {
			report.Lacking = append(report.Lacking, c.Name)
		}
		if c.names != nil && !slices.Contains(d.allNull, i) {
			report.Filled = append(report.Filled, c.Name)
		}
	}
	for _, doubt := range []*hold.Doubt{d.leftOutDoubt(), d.currencies.doubt, d.cutDoubt()} {
		if doubt != nil {
			doubt.Evidence = storable(doubt.Evidence)
			report.Doubts = append(report.Doubts, *doubt)
		}
	}
	return report
}

// cutDoubt is about a last row that seems to be cut short, and loads only because of `short_rows`. It is nil without one.
func (d *decoder) cutDoubt() *hold.Doubt {
	if d.notes.CutLine == 0 {
		return nil
	}
	return &hold.Doubt{
		Kind:     hold.Cut,
		Evidence: fmt.Sprintf("its last line, %d, has no line end and fewer fields than any other row", d.notes.CutLine),
	}
}

// noteFilled looks only at the columns that have had no value so far, which are soon few or none.
func (d *decoder) noteFilled(row *Row) {
	for n := len(d.allNull) - 1; n >= 0; n-- {
		if row.Field(d.allNull[n]) != nil {
			d.allNull = slices.Delete(d.allNull, n, n+1)
		}
	}
}
