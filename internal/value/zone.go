package value

import (
	"math"
	"time"
)

// zone converts between instants and the wall clock of the table's time zone.
type zone struct {
	location *time.Location
	// The period that was looked up last: from and to are seconds on the wall clock, which is then offset seconds ahead of UTC.
	from, to, offset int64
}

func (z *zone) wallClock(instant int64) int64 {
	_, offset := time.UnixMicro(instant).In(z.location).Zone()
	return instant + int64(offset)*microsPerSecond
}

// instant follows PostgreSQL where clocks change: a time that was skipped has
// the offset from before, and one that came twice has the offset from after.
func (z *zone) instant(wall int64) int64 {
	if second := floorDiv(wall, microsPerSecond); second < z.from || second >= z.to {
		z.seek(second)
	}
	return wall - z.offset*microsPerSecond
}

// seek finds the period of one offset that a second on the wall clock lies in.
func (z *zone) seek(wall int64) {
	for t := time.Unix(wall-secondsPerDay, 0).In(z.location); ; {
		_, offset := t.Zone()
		start, end := t.ZoneBounds()
		z.offset = int64(offset)
		z.from = start.Unix() + z.offset
		z.to = math.MaxInt64
		if end.IsZero() {
			return
		}
		if !end.After(t) { // ZoneBounds falls short on the last day of a leap year
			end = t.Add(time.Hour)
		}
		_, next := end.Zone()
		z.to = end.Unix() + int64(next)
		if wall < z.to {
			return
		}
		t = end
	}
}

// certainZones are the abbreviations, with their hours east, that mean one thing
// in practice. CST, IST and BST do not.
var certainZones = map[string]int{
	"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4,
	"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3,
	"HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}

// offsetNamed looks an abbreviation up, first among those that the zone itself
// uses around that second.
func (z *zone) offsetNamed(abbreviation string, second int64) (int, bool) {
	for _, days := range [...]int64{0, -120, 120} {
		if name, offset := time.Unix(second+days*secondsPerDay, 0).In(z.location).Zone(); name == abbreviation {
			return offset, true
		}
	}
	hours, ok := certainZones[abbreviation]
	return hours * 3600, ok
}
