package infer

import (
	"bytes"
	"fmt"

	"github.com/orderly/orderly/internal/value"
)

// likeliestZones are for the abbreviations that the loader takes only from a `timezone` that uses them.
var likeliestZones = map[string]string{"CST": "America/Chicago", "BST": "Europe/London", "IST": "Asia/Kolkata"}

// inKnownZone returns a time in such a zone as one in UTC, so that its field is still seen to hold times.
func (f *field) inKnownZone(cell *value.Cell, text []byte) *value.Cell {
	space := len(text) - len(" CST")
	if space < 0 || text[space] != ' ' || likeliestZones[string(text[space+1:])] == "" || !value.IsDate(text) {
		return cell
	}
	f.zone = string(text[space+1:])
	return new(value.TextCell(append(bytes.Clone(text[:space]), " UTC"...)))
}

func (p *plan) suggestZone(fields []*field) {
	for i, f := range fields {
		if f.zone != "" && p.table.Columns[i].Type.IsTime() {
			p.suggestedZone, p.hints["timezone"] = likeliestZones[f.zone], fmt.Sprintf("or another zone that has %s", f.zone)
			p.doubt("%s has times in %s, which has several meanings; decide on `timezone`", f.label, f.zone)
			return
		}
	}
}
