package infer

import (
	"bytes"

	"github.com/orderly/orderly/internal/value"
)

// likeliestZones are for the abbreviations that the loader takes only from a `timezone` that uses them.
var likeliestZones = map[string]string{"CST": "America/Chicago", "BST": "Europe/London", "IST": "Asia/Kolkata"}

// inKnownZone respells a time in one of likeliestZones as one in UTC, so that its field is still seen to have times.
// It returns any other cell as it is.
func (f *field) inKnownZone(cell *value.Cell, text []byte) *value.Cell {
	space := len(text) - len(" CST")
	if space < 0 || text[space] != ' ' {
		return cell
	}
	zone := string(text[space+1:])
	if likeliestZones[zone] == "" || !value.IsDate(text) {
		return cell
	}
	f.zone = zone
	return new(value.TextCell(append(bytes.Clone(text[:space]), " UTC"...)))
}

func (p *plan) suggestZone(fields []*field) {
	for i, f := range fields {
		if f.zone != "" && p.table.Columns[i].Type.IsTime() {
			p.suggestedZone = likeliestZones[f.zone]
			p.decide("timezone", "or another zone that has "+f.zone)
			p.doubt("%s has times in %s, which has several meanings; decide on `timezone`", f.label, f.zone)
			return
		}
	}
}
