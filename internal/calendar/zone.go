package calendar

import "time"

// period returns the offset of t's zone in seconds, and a later time before
// which the offset is sure not to change.
func period(t time.Time) (offset int64, end time.Time) {
	_, seconds := t.Zone()
	_, end = t.ZoneBounds()
	switch {
	case end.IsZero(): // the offset never changes again
		end = t.AddDate(1000, 0, 0)
	case !end.After(t): // package time ends a leap year a day early, once a zone follows a rule
		end = t.Add(24 * time.Hour)
	}
	return int64(seconds), end
}

// reached returns the first instant at which the clocks of zone show wall, which
// is given as if in UTC, or anything later. A time may come twice or not at all.
func reached(wall time.Time, zone *time.Location) time.Time {
	for t := wall.Add(-24 * time.Hour).In(zone); ; {
		offset, end := period(t)
		if first := time.Unix(max(t.Unix(), wall.Unix()-offset), 0); first.Before(end) {
			return first.In(zone)
		}
		t = end
	}
}

// SameClocks reports whether two zones agree on the time from 1900 to 2199.
func SameClocks(a, b *time.Location) bool {
	for t := Date(1900, 1, 1).Time(); t.Year() < 2200; {
		offsetA, endA := period(t.In(a))
		offsetB, endB := period(t.In(b))
		if offsetA != offsetB {
			return false
		}
		t = endA
		if endB.Before(endA) {
			t = endB
		}
	}
	return true
}
