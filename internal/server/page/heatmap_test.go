package page

import (
	"testing"
	"time"

	"github.com/orderly/orderly/internal/status"
)

func TestHeatMapShowsTheYearThatMatters(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC) // a Tuesday
	for name, c := range map[string]struct {
		days []string
		last string
		gaps int
	}{
		"never loaded":       {nil, "2026-03-10", 0},
		"today is not a gap": {[]string{"2026-03-07", "2026-03-09"}, "2026-03-10", 1},
		"export stopped":     {[]string{"2026-03-01"}, "2026-03-10", 8},
		"a mistyped year":    {[]string{"2026-03-09", "2062-03-09"}, "2026-03-10", 0},
		"an old archive":     {[]string{"2011-12-01", "2011-12-09"}, "2011-12-09", 7},
	} {
		report := status.Report{Zone: time.UTC}
		for _, day := range c.days {
			report.Days = append(report.Days, status.Day{Day: day, Rows: 5})
		}
		m := newHeatMap(report, now)
		if m.Last.String() != c.last || m.Gaps != c.gaps || m.First.Time().Weekday() != time.Monday {
			t.Errorf("%s: %s to %s with %d gaps", name, m.First, m.Last, m.Gaps)
		}
	}
}
