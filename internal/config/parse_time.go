package config

import (
	"errors"
	"time"
	_ "time/tzdata" // a slim container has no zone files

	"github.com/orderly/orderly/internal/calendar"
)

func parseTimezone(s setting) *time.Location {
	name := s.orDefault().text()
	zone, err := time.LoadLocation(name)
	// The machine's own zone would put one row in different days on different workers.
	if err != nil || name == "Local" || name == "localtime" {
		s.expected("an IANA time zone such as UTC or Asia/Tokyo")
	}
	return zone
}

func parseSweep(s setting) string {
	spec := s.orDefault().text()
	s.checkSchedule(spec, `a cron expression of five fields, such as "0 2 * * *"`)
	return spec
}

func parseFilesDue(s setting, zone *time.Location) *FilesDue {
	if !s.present() {
		return nil
	}
	due := &FilesDue{Spelled: s.text()}
	if due.Spelled == Never {
		return due
	}
	if _, err := ParseDuration(due.Spelled); err == nil {
		due.Within = parseLongerThanZero(s)
		return due
	}
	s.checkSchedule(due.Spelled, `a duration such as 26h, a cron expression of five fields such as "0 6 * * 1-5", or never`)
	due.Deadlines, _ = calendar.ParseSchedule(due.Spelled, zone) // it has just been checked
	return due
}

func (s setting) checkSchedule(spec, expected string) {
	schedule, err := calendar.ParseSchedule(spec, time.UTC)
	switch {
	case errors.Is(err, calendar.ErrOwnZone):
		s.failf("runs in the table's `timezone`, and takes no zone of its own")
	case err != nil:
		s.expected(expected)
	case schedule.Next(time.Now()).IsZero():
		s.failf("%s names a date that never comes", s.written())
	}
}

func parseLateAfter(s setting) *time.Duration {
	if !s.present() {
		return nil
	}
	return new(s.duration())
}

func parseLongerThanZero(s setting) time.Duration {
	duration := s.duration()
	if s.present() && duration == 0 {
		s.expected("longer than zero")
	}
	return duration
}

func (t *Table) parseHistory(s setting, declared relations) {
	if !s.present() {
		return
	}
	if s.text() == "forever" {
		t.History = Forever
	} else {
		if _, err := ParseDuration(s.text()); err != nil {
			s.expected("a duration such as 90d, or forever")
		}
		t.History = parseLongerThanZero(s)
	}
	// The history's view takes a name that no table or summary may have too.
	s.name = t.HistoryView().Table
	declared.declare(s, t.Name.Schema)
}
