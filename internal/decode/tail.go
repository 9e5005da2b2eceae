package decode

import "github.com/orderly/orderly/internal/format/record"

// readTail looks at the footer's line, or at one after it.
func (d *decoder) readTail(line *record.TailLine) {
	if d.footerLine == 0 {
		d.footerLine = line.Line
	}
	if line.Record != nil {
		d.suspect(afterFooter, d.section, d.footerLine, line.Record)
	}
	if d.totals != nil {
		d.totals.lookIn(line)
	}
}
