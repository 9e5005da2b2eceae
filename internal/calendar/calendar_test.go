package calendar

import (
	"testing"
	"time"
)

func TestDaysStartWhereTheWallClockSays(t *testing.T) {
	for _, c := range []struct{ zone, day, start string }{
		{"UTC", "1900-01-01", "1900-01-01T00:00:00Z"},
		{"Asia/Tokyo", "2026-04-01", "2026-03-31T15:00:00Z"},
		{"America/Sao_Paulo", "2018-11-04", "2018-11-04T03:00:00Z"}, // midnight was skipped
		{"America/Havana", "2020-11-01", "2020-11-01T04:00:00Z"},    // midnight came twice
		{"America/St_Johns", "2009-11-01", "2009-11-01T02:30:00Z"},  // and then it was October again
		{"Europe/Berlin", "2199-01-01", "2198-12-31T23:00:00Z"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		day, err := Parse(c.day)
		if err != nil {
			t.Fatal(err)
		}
		start := day.Start(zone)
		if got := start.UTC().Format(time.RFC3339); got != c.start {
			t.Errorf("%s in %s starts at %s, want %s", day, zone, got, c.start)
		}
		for offset, want := range map[time.Duration]Day{-time.Microsecond: day - 1, 0: day, 30 * time.Minute: day} {
			if got := Of(start.Add(offset), zone); got != want {
				t.Errorf("%s after the start of %s in %s is %s, want %s", offset, day, zone, got, want)
			}
		}
	}
}

func TestEveryDayAgreesWithPackageTime(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	for day := Date(1900, 1, 1); day <= Date(2199, 12, 31); day++ {
		year, month, date := day.Time().Date()
		if day.Month() != Date(year, month, 1) || day.NextMonth() != Date(year, month+1, 1) {
			t.Fatalf("%s is in the month from %s to %s", day, day.Month(), day.NextMonth())
		}
		if got, want := day.Start(zone), time.Date(year, month, date, 0, 0, 0, 0, zone); !got.Equal(want) {
			t.Fatalf("%s starts at %s, want %s", day, got, want)
		}
	}
}
