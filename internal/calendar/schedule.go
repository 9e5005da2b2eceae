package calendar

import (
	"errors"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// everyHour is the set of hours, a bit for each, of a cron expression that has * for them.
const everyHour = 1<<24 - 1

// ErrOwnZone is a cron expression that names a time zone.
var ErrOwnZone = errors.New("a schedule takes no zone of its own")

// Schedule is a cron expression on the clocks of a zone.
//
// A time of day is due once a day, even when the clocks change. If they skip
// it, it is due as they go forward; if they repeat it, only the first time. A
// schedule for every hour names no time of day, so it keeps its usual interval.
type Schedule struct {
	cron cron.Schedule
	zone *time.Location
}

// ParseSchedule reads five cron fields, or a shorthand such as @daily or @every 1h.
func ParseSchedule(spec string, zone *time.Location) (Schedule, error) {
	if strings.Contains(spec, "TZ=") {
		return Schedule{}, ErrOwnZone
	}
	parsed, err := cron.ParseStandard(spec)
	return Schedule{parsed, zone}, err
}

// Next returns, in UTC, the first time that is due after t, or zero if none is
// within five years. Callers agree on it whenever they ask, even for "@every 1h".
func (s Schedule) Next(t time.Time) time.Time {
	if every, ok := s.cron.(cron.ConstantDelaySchedule); ok {
		return t.Truncate(every.Delay).Add(every.Delay).UTC()
	}
	if spec, ok := s.cron.(*cron.SpecSchedule); ok && spec.Hour&everyHour == everyHour {
		return s.nextAtPace(t)
	}
	offset, _ := period(t.In(s.zone))
	for wall := s.cron.Next(wallClock(t, offset)); !wall.IsZero(); wall = s.cron.Next(wall) {
		if due := reached(wall, s.zone); due.After(t) {
			return due.UTC()
		}
	}
	return time.Time{}
}

// nextAtPace returns the next instant at which the clocks show a time that matches,
// even if they have shown it before. It tries one period of the zone after another.
func (s Schedule) nextAtPace(t time.Time) time.Time {
	periodStart := t
	for {
		offset, end := period(periodStart.In(s.zone))
		wall := s.cron.Next(wallClock(t, offset))
		if wall.IsZero() {
			return wall
		}
		if due := time.Unix(wall.Unix()-offset, 0); due.Before(end) {
			return due.UTC()
		}
		periodStart = end
		t = end.Add(-time.Second) // so that the new period's first instant can be due
	}
}

// wallClock spells t in UTC as clocks with that offset show it, so that cron
// never meets a change of the clocks.
func wallClock(t time.Time, offset int64) time.Time {
	return time.Unix(t.Unix()+offset, 0).UTC()
}
